"""Parses and validates each document once, and remembers persisted queries."""

import asyncio
import hashlib
from collections import OrderedDict
from typing import Generic, TypeVar

from graphql import DocumentNode, GraphQLSchema

from memory.common.errors import BadInput, EverwasError
from server.errors import BadRequest
from server.operations.compiling import compile_document
from server.operations.request import GraphQLRequest
from server.options import RequestLimits

T = TypeVar("T")
# A parsed document takes about a hundred times the memory of its text.
_CACHED_CHARS = 500_000
_LONGEST_KEPT = 50_000


class PersistedQueryNotFound(EverwasError):
    """Clients know it by this code and message, and answer it with the whole query."""

    CODE = "PERSISTED_QUERY_NOT_FOUND"


class _Recent(Generic[T]):
    """Forgets the least recently used values when their weights pass the budget."""

    def __init__(self, budget: int) -> None:
        self._room = budget
        self._entries: OrderedDict[str, tuple[T, int]] = OrderedDict()

    def get(self, key: str) -> T | None:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key: str, value: T, weight: int = 1) -> None:
        if key not in self._entries:
            self._entries[key] = (value, weight)
            self._room -= weight
        while self._room < 0:
            self._room += self._entries.popitem(last=False)[1][1]


class Documents:
    def __init__(self, schema: GraphQLSchema, limits: RequestLimits) -> None:
        self._schema = schema
        self._limits = limits
        self._valid: _Recent[DocumentNode] = _Recent(_CACHED_CHARS)
        self._persisted: _Recent[str] = _Recent(limits.max_persisted_queries)

    def known(self, request: GraphQLRequest) -> DocumentNode | None:
        return self._valid.get(self._text(request))

    async def get(self, request: GraphQLRequest) -> DocumentNode:
        query = self._text(request)
        if (document := self._valid.get(query)) is None:
            # Even a short document can take a long time to validate.
            document = await asyncio.to_thread(compile_document, query, self._schema, self._limits)
            if len(query) <= _LONGEST_KEPT:
                self._valid.put(query, document, len(query))
        return document

    def _text(self, request: GraphQLRequest) -> str:
        persisted = request.extensions.persisted_query if request.extensions else None
        if persisted is None:
            if request.query is None:
                raise BadRequest(
                    400, BadInput('The request has no query. Send one such as {"query": "{ __typename }"}.')
                )
            return request.query
        digest = persisted.sha256_hash.lower()
        if request.query is None:
            if (query := self._persisted.get(digest)) is None:
                raise PersistedQueryNotFound("PersistedQueryNotFound")
            return query
        if hashlib.sha256(request.query.encode()).hexdigest() != digest:
            raise BadRequest(
                400, BadInput("sha256Hash is not the SHA-256 of the query. Hash the text exactly as sent.")
            )
        if len(request.query) <= _LONGEST_KEPT:
            self._persisted.put(digest, request.query)
        return request.query
