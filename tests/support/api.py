"""The `api` fixture: runs GraphQL in process, through the server's own `Runner` and with its default limits."""

import asyncio
import json
from contextlib import aclosing, asynccontextmanager
from copy import copy
from functools import cache
from unittest.mock import patch

import msgspec
import pytest

from memory.common.access import OPEN, Grant, Role
from memory.common.concurrency import in_background
from memory.engines.registry import choose_engine
from memory.loops.service import Loops
from resolvers.root import build_schema
from server.errors import failure
from server.logs import Trace, current_trace
from server.operations.documents import Documents
from server.operations.request import GraphQLRequest
from server.operations.runner import Runner
from server.options import Settings

shared_schema = cache(build_schema)
# Tests send the same documents over and over, and a server validates each only once.
_shared_documents = cache(Documents)


class ApiError(Exception):
    """`errors` are as a client gets them."""

    def __init__(self, errors):
        super().__init__(json.dumps(errors))
        self.errors = errors
        self.message = errors[0]["message"]
        self.extensions = errors[0]["extensions"]
        self.code = self.extensions["code"]


class Api:
    """Variables are keyword arguments: `await api("query($g: String!) {...}", g="north")`."""

    def __init__(self, memory, schema=None, loops=None):
        self.memory = memory
        self.loops = loops or Loops(memory, choose_engine(memory.options))
        self.grant = OPEN
        with patch("server.operations.runner.Documents", _shared_documents):
            self._runner = Runner(schema or shared_schema(), self.loops, Settings(memory=memory.options))

    @asynccontextmanager
    async def working(self):
        """Runs a server's background work, for an Api on a memory of the test's own."""
        async with self.memory.working(), self.loops.working():
            yield self

    def acting_as(self, role=Role.READ, groups=None, **rest):
        """The same API under another grant: a `Grant`, None for no credential, or a role and groups."""
        other = copy(self)
        other.grant = role
        if isinstance(role, Role):
            other.grant = Grant(role, None if groups is None else frozenset(groups), **rest)
        return other

    async def execute(self, query, /, **variables):
        """The whole reply, with `data` and `errors`."""
        try:
            return _as_received(await self._runner.execute(await self._prepare(query, variables)))
        except Exception as error:
            return _as_received(failure(error))

    async def __call__(self, query, /, **variables):
        """The data; any error raises `ApiError`."""
        return _data(await self.execute(query, **variables))

    async def one(self, query, /, **variables):
        """The value of the only root field."""
        (value,) = (await self(query, **variables)).values()
        return value

    async def error(self, query, /, **variables):
        """The `ApiError` of an operation that must fail."""
        reply = await self.execute(query, **variables)
        assert "errors" in reply, f"No error, and the data is {reply['data']}"
        return ApiError(reply["errors"])

    @asynccontextmanager
    async def subscribe(self, query, /, **variables):
        """An async iterator of each event's only root field. The subscription starts at the first `anext`."""
        replies = asyncio.Queue()

        async def emit(reply):
            # As with a slow client, the next event is not made until this one has been taken.
            replies.put_nowait(reply)
            await replies.join()

        async def stream():
            try:
                await self._runner.stream(await self._prepare(query, variables), emit)
            except Exception as error:
                await emit(failure(error))
            replies.put_nowait(None)

        async def events():
            async with in_background(stream()):
                while reply := await replies.get():
                    (value,) = _data(_as_received(reply)).values()
                    yield value
                    replies.task_done()

        async with aclosing(events()) as received:
            yield received

    async def _prepare(self, query, variables):
        current_trace.set(Trace())
        request = GraphQLRequest(query, variables=variables)
        return await self._runner.prepare(request, self.grant, len(query) + len(json.dumps(variables)))

    async def upsert(self, group_id, *triples):
        """Stores triples, each a TripleInput or `(subject, relation, object[, {more fields}])`. Gives the facts."""
        items = [_triple(*triple) if isinstance(triple, tuple) else triple for triple in triples]
        query = """mutation($g: String!, $items: [TripleInput!]!) {
            upsertTriples(groupId: $g, triples: $items) { edges { id uuid sourceNodeUuid targetNodeUuid createdAt } }
        }"""
        return (await self.one(query, g=group_id, items=items))["edges"]


def _triple(subject, relation, target, more=None):
    return {"subject": subject, "relation": relation, "object": target, **(more or {})}


def _as_received(reply):
    return json.loads(msgspec.json.encode(reply))


def _data(reply):
    if "errors" in reply:
        raise ApiError(reply["errors"])
    return reply["data"]


@pytest.fixture
def api(memory, loops):
    return Api(memory, loops=loops)
