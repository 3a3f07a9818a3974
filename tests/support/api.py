"""The `api` fixture: runs GraphQL against the schema in process."""

import json
from contextlib import aclosing, asynccontextmanager
from functools import cache

import pytest

from memory.common.access import OPEN, Grant, Role
from schema.context import Context


class ApiError(Exception):
    """`errors` are as a client would get them."""

    def __init__(self, errors):
        super().__init__(json.dumps([error.formatted for error in errors]))
        self.errors = [error.formatted for error in errors]
        self.message = errors[0].message
        self.extensions = errors[0].extensions or {}
        self.code = self.extensions.get("code")
        self.__cause__ = errors[0].original_error


@cache
def shared_schema():
    # Imported late, so that tests of the lower layers do not pay for it.
    from resolvers.root import build_schema

    return build_schema()


class Api:
    """Variables are keyword arguments: `await api("query($g: String!) {...}", g="north")`."""

    def __init__(self, memory, grant=OPEN, schema=None):
        self.memory = memory
        self.grant = grant
        self.schema = schema or shared_schema()

    def acting_as(self, role=Role.READ, groups=None, **rest):
        """The same API under another grant: a `Grant`, None for no credential, or a role and groups."""
        grant = role
        if isinstance(role, Role):
            grant = Grant(role, None if groups is None else frozenset(groups), **rest)
        return Api(self.memory, grant, self.schema)

    async def execute(self, query, /, **variables):
        """The whole result, with `data` and `errors`."""
        return await self.schema.execute(query, variables, Context(self.memory, self.grant))

    async def __call__(self, query, /, **variables):
        """The data; any error raises `ApiError`."""
        return _data(await self.execute(query, **variables))

    async def one(self, query, /, **variables):
        """The value of the only root field."""
        (value,) = (await self(query, **variables)).values()
        return value

    async def error(self, query, /, **variables):
        """The `ApiError` of an operation that must fail."""
        result = await self.execute(query, **variables)
        assert result.errors, f"No error, and the data is {result.data}"
        return ApiError(result.errors)

    @asynccontextmanager
    async def subscribe(self, query, /, **variables):
        """An async iterator of each event's only root field. The subscription starts at the first `anext`."""
        results = await self.schema.subscribe(query, variables, Context(self.memory, self.grant))

        async def events():
            async for result in results:
                (value,) = _data(result).values()
                yield value

        async with aclosing(results), aclosing(events()) as stream:
            yield stream

    async def upsert(self, group_id, *triples):
        """Stores triples, each a TripleInput or `(subject, relation, object[, {more fields}])`. Gives the facts."""
        items = [_triple(*triple) if isinstance(triple, tuple) else triple for triple in triples]
        query = """mutation($g: String!, $items: [TripleInput!]!) {
            upsertTriples(groupId: $g, triples: $items) { edges { id uuid sourceNodeUuid targetNodeUuid createdAt } }
        }"""
        return (await self.one(query, g=group_id, items=items))["edges"]


def _triple(subject, relation, target, more=None):
    return {"subject": subject, "relation": relation, "object": target, **(more or {})}


def _data(result):
    if result.errors:
        raise ApiError(result.errors)
    return json.loads(json.dumps(result.data))


@pytest.fixture
def api(memory):
    return Api(memory)
