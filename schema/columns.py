"""Completes a list of objects a field at a time, for selections that only read attributes and follow uuids.

It only reads, and it reports nothing: at anything out of the ordinary it raises, and the stock executor starts over.
"""

import asyncio
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, islice
from operator import attrgetter
from typing import Any, NamedTuple, cast

from graphql import GraphQLList, GraphQLNonNull, GraphQLObjectType, GraphQLOutputType, GraphQLString, Undefined
from strawberry.schema.schema_converter import GraphQLCoreConverter
from strawberry.types.field import StrawberryField

from memory.read.reader import Reader
from schema.fields import Reference

Read = Callable[[Any], Any]
Row = dict[str, Any]
_NO_VALUE = frozenset({type(None), type(Undefined)})


class Irregular(Exception):
    """A value that the stock executor may have to report an error for."""


class Column(NamedTuple):
    """One selected field. `plan` is the selection under it, which is empty for a scalar."""

    key: str
    type: GraphQLOutputType
    read: Read | Reference
    plan: Sequence["Column"]


@lru_cache(maxsize=4096)
def shortcut(parent: GraphQLObjectType, name: str) -> tuple[GraphQLOutputType, Read | Reference] | None:
    """The field's type, and how to get its value from the parent object alone, if that can be done."""
    if name == "__typename":
        return GraphQLNonNull(GraphQLString), lambda _: parent.name
    declared = parent.fields.get(name)
    field: StrawberryField | None = declared and declared.extensions.get(GraphQLCoreConverter.DEFINITION_BACKREF)
    if declared is None or field is None or field.extensions or field.arguments:
        return None
    if reference := field.metadata.get(Reference):
        return declared.type, reference
    if (resolver := field.base_resolver) is None:
        return declared.type, attrgetter(field.python_name)
    return None if resolver.is_async or resolver.info_parameter else (declared.type, cast(Read, resolver.wrapped_func))


class Table:
    """The completion of one list. Fields that follow a uuid stay null until `follow_references` has run."""

    def __init__(self, info: Any) -> None:
        self._info = info
        self.unfollowed: list[tuple[Column, Reference, Sequence[Any], list[Row]]] = []

    def complete(self, kind: Any, plan: Sequence[Column], values: Sequence[Any]) -> list[Any]:
        present = [value for value in values if value is not None]
        if isinstance(kind, GraphQLNonNull):
            if len(present) < len(values):
                raise Irregular
            kind = kind.of_type
        if isinstance(kind, GraphQLObjectType):
            done: list[Any] = self._objects(kind, plan, present)
        elif isinstance(kind, GraphQLList):
            done = self._lists(kind, plan, present)
        else:
            done = list(map(kind.coerce_output_value, present))
            if not _NO_VALUE.isdisjoint(map(type, done)):
                raise Irregular
        if len(present) == len(values):
            return done
        following = iter(done)
        return [None if value is None else next(following) for value in values]

    async def follow_references(self, reader: Reader) -> None:
        """Loads the records that columns refer to, in one read for each level of nesting."""
        while level := self.unfollowed:
            self.unfollowed = []
            uuids = [list(map(attrgetter(reference.attribute), holders)) for _, reference, holders, _ in level]
            found = await asyncio.gather(
                *(
                    reader.get(reference.kind, set(wanted) - {None})
                    for (_, reference, _, _), wanted in zip(level, uuids, strict=True)
                )
            )
            for (column, _, _, rows), wanted, records in zip(level, uuids, found, strict=True):
                if not records.keys() >= set(wanted) - {None}:
                    # It was merged or deleted since its holder was read, which the field's resolver deals with.
                    raise Irregular
                values = [None if uuid is None else records[uuid] for uuid in wanted]
                for row, value in zip(rows, self.complete(column.type, column.plan, values), strict=True):
                    row[column.key] = value

    def _objects(self, kind: GraphQLObjectType, plan: Sequence[Column], sources: Sequence[Any]) -> list[Row]:
        if kind.is_type_of and not all(kind.is_type_of(source, self._info) is True for source in sources):
            raise Irregular
        rows: list[Row] = [{} for _ in sources]
        for column in plan if sources else ():
            key = column.key
            if isinstance(column.read, Reference):
                self.unfollowed.append((column, column.read, sources, rows))
                values = [None] * len(rows)
            else:
                values = self.complete(column.type, column.plan, list(map(column.read, sources)))
            for row, value in zip(rows, values, strict=True):
                row[key] = value
        return rows

    def _lists(self, kind: GraphQLList[Any], plan: Sequence[Column], lists: Sequence[Any]) -> list[list[Any]]:
        if not all(isinstance(items, list | tuple) for items in lists):
            raise Irregular
        done = iter(self.complete(kind.of_type, plan, list(chain.from_iterable(lists))))
        return [list(islice(done, len(items))) for items in lists]
