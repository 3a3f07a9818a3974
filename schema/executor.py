"""The executor: graphql-core's, with shortcuts that change no result. It leans on that library's internals."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from graphql import (
    GraphQLObjectType,
    GraphQLOutputType,
    OperationType,
    get_named_type,
    get_nullable_type,
    is_leaf_type,
)
from graphql.execution.collect_fields import FieldDetailsList, GroupedFieldSet
from graphql.pyutils import Path, RefMap
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext
from strawberry.utils.await_maybe import await_maybe

from schema.columns import Column, Read, Table, shortcut
from schema.fields import Reference


class Executor(StrawberryGraphQLCoreExecutionContext):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Middleware must see every field.
        self._takes_shortcuts = not (self.middleware_manager and self.middleware_manager.middlewares)
        # The selection is kept beside its plan, so that its id is not reused.
        self._plans: dict[int, tuple[FieldDetailsList, Sequence[Column] | None]] = {}

    def build_per_event_executor(self, payload: Any) -> Any:
        """Each event has selections of its own, so caches that events shared would grow without end."""
        executor: Any = super().build_per_event_executor(payload)
        executor._plans, executor._relevant_sub_fields, executor._stream_usages = {}, {}, RefMap()
        return executor

    def execute_root_grouped_field_set(
        self, root_type: GraphQLObjectType, root_value: Any, grouped_field_set: GroupedFieldSet, *rest: Any
    ) -> Any:
        """A `changeCursor` is read before the other fields. Read after them, it could skip a change that they lack."""
        run = super().execute_root_grouped_field_set
        cursors = {key: field for key, field in grouped_field_set.items() if self._reads_change_cursor(field)}
        if len(cursors) in (0, len(grouped_field_set)):
            return run(root_type, root_value, grouped_field_set, *rest)

        async def in_turn() -> dict[str, Any]:
            data: dict[str, Any] = dict.fromkeys(grouped_field_set)
            for fields in (cursors, {key: field for key, field in grouped_field_set.items() if key not in cursors}):
                data |= await await_maybe(run(root_type, root_value, fields, *rest))
            return data

        return in_turn()

    def execute_field(
        self,
        parent_type: GraphQLObjectType,
        source: Any,
        field_details_list: FieldDetailsList,
        path: Path,
        position_context: Any,
    ) -> Any:
        # A root field is never skipped past, since its resolver checks the grant.
        if path.prev and self._takes_shortcuts and (read := _leaf(parent_type, field_details_list[0].node.name.value)):
            with suppress(Exception):
                if (value := read(source)) is not None:
                    return value
        return super().execute_field(parent_type, source, field_details_list, path, position_context)

    def complete_iterable_value(
        self,
        item_type: GraphQLOutputType,
        field_details_list: FieldDetailsList,
        info: Any,
        path: Path,
        items: Iterable[Any],
        position_context: Any,
    ) -> Any:
        stock = partial(
            super().complete_iterable_value, item_type, field_details_list, info, path, items, position_context
        )
        if self._takes_shortcuts and isinstance(items, list | tuple):
            with suppress(Exception):
                if (plan := self._plan(item_type, field_details_list)) is not None:
                    table = Table(info)
                    rows = table.complete(item_type, plan, items)
                    return self._followed(table, rows, stock) if table.unfollowed else rows
        return stock()

    async def _followed(self, table: Table, rows: list[Any], stock: Callable[[], Awaitable[Any] | Any]) -> Any:
        with suppress(Exception):
            await table.follow_references(self.context_value.reader)
            return rows
        return await await_maybe(stock())

    def _plan(self, kind: GraphQLOutputType, selection: FieldDetailsList) -> Sequence[Column] | None:
        """None if any field under it needs its resolver run."""
        if id(selection) not in self._plans:
            self._plans[id(selection)] = selection, self._new_plan(kind, selection)
        return self._plans[id(selection)][1]

    def _new_plan(self, kind: GraphQLOutputType, selection: FieldDetailsList) -> Sequence[Column] | None:
        named = get_named_type(kind)
        if not isinstance(named, GraphQLObjectType):
            return () if is_leaf_type(named) else None
        columns = []
        for key, field in self.collect_subfields(named, selection)[0].items():
            found = shortcut(named, field[0].node.name.value)
            if found is None or (below := self._plan(found[0], field)) is None:
                return None
            columns.append(Column(key, *found, below))
        return columns

    def _reads_change_cursor(self, field: FieldDetailsList) -> bool:
        if self.operation.operation is not OperationType.QUERY or field[0].node.name.value != "group":
            return False
        group = self.schema.type_map["Group"]
        assert isinstance(group, GraphQLObjectType)
        selected = self.collect_subfields(group, field)[0].values()
        return any(details[0].node.name.value == "changeCursor" for details in selected)


@lru_cache(maxsize=4096)
def _leaf(parent: GraphQLObjectType, name: str) -> Read | None:
    """Gives a scalar field's finished value, or None to leave it to the stock executor."""
    found = shortcut(parent, name)
    if found is None:
        return None
    kind, read = found
    leaf: Any = get_nullable_type(kind)
    if isinstance(read, Reference) or not is_leaf_type(leaf):
        return None
    return lambda source: None if (value := read(source)) is None else Executor.complete_leaf_value(leaf, value)
