"""The executor: graphql-core's, with shortcuts that change no result. It leans on that library's internals."""

import logging
import weakref
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

from graphql import (
    GraphQLError,
    GraphQLObjectType,
    GraphQLOutputType,
    get_named_type,
    get_nullable_type,
    is_leaf_type,
)
from graphql.execution.collect_fields import FieldDetailsList
from graphql.pyutils import Path, RefMap
from strawberry.utils.await_maybe import await_maybe

from memory.common.errors import EverwasError
from schema.columns import Column, Irregular, Read, Table, shortcut
from schema.fields import Reference
from schema.vanishing import OmittingExecutor
from store.protocol import StoreUnavailable

log = logging.getLogger(__name__)
# These are no fault of a shortcut: the stock executor meets the same thing, and reports or handles it.
_LEFT_TO_STOCK = (Irregular, GraphQLError, EverwasError, StoreUnavailable)


class Executor(OmittingExecutor):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The stock helpers refer back to the executor, which would keep the request in memory until a collection.
        weak, helpers = weakref.proxy(self), self.async_helpers
        self.async_helpers = type(helpers)(
            gather=partial(Executor.gather_async_work, weak), track=partial(Executor.track_async_work, weak)
        )
        self._takes_shortcuts = True
        # The selection is kept beside its plan, so that its id is not reused.
        self._plans: dict[int, tuple[FieldDetailsList, Sequence[Column] | None]] = {}

    def build_per_event_executor(self, payload: Any) -> Any:
        """Each event has selections of its own, so caches that events shared would grow without end."""
        executor: Any = super().build_per_event_executor(payload)
        executor._plans, executor._relevant_sub_fields, executor._stream_usages = {}, {}, RefMap()
        return executor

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
            try:
                if (value := read(source)) is not None:
                    return value
            except Exception as error:
                self._shortcut_failed(error)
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
            try:
                if (plan := self._plan(item_type, field_details_list)) is not None:
                    table = Table(info)
                    rows = table.complete(item_type, plan, items)
                    return self._with_references(table, rows, stock) if table.unfollowed else rows
            except Exception as error:
                self._shortcut_failed(error)
        return stock()

    async def _with_references(self, table: Table, rows: list[Any], stock: Callable[[], Awaitable[Any] | Any]) -> Any:
        try:
            await table.follow_references(self.context_value.reader)
        except Exception as error:
            self._shortcut_failed(error)
            return await await_maybe(stock())
        return rows

    def _shortcut_failed(self, error: Exception) -> None:
        """The stock executor then does the work again, and puts any error at its proper path."""
        if self._takes_shortcuts and not isinstance(error, _LEFT_TO_STOCK):
            log.error("A shortcut of the executor failed, and the operation goes on without any.", exc_info=error)
            self._takes_shortcuts = False

    def _plan(self, kind: GraphQLOutputType, selection: FieldDetailsList) -> Sequence[Column] | None:
        """Gives the columns that fill a selection, or None if any field under it needs its resolver run."""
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
