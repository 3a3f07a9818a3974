"""Spreads a large result over many turns of the event loop, so that other requests are answered in between."""

import asyncio
from collections import deque
from collections.abc import Callable, Sized
from functools import partial
from typing import Any

from strawberry.utils.await_maybe import await_maybe

from schema.context import Context
from schema.executor import Executor
from schema.newcomers import is_any_new
from store.pieces.containers import joined

_ITEMS_A_TURN = 2000
# An item whose fields need their resolvers counts as this many plain ones.
_RESOLVED_WEIGHT = 8
# The same for a field that takes arguments, such as a page inside each item of a page.
_ARGUED_WEIGHT = 30
_SHORT_LIST = 50
# Long enough for the loop to go round several times, which a small request needs.
_PAUSE_SECONDS = 0.003
# So that a large result still gets on while other requests never stop coming.
_MOST_EXTRA_PAUSES = 4


class _Turns:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._extra_pauses = 0
        self._items = 0
        self._coming: deque[asyncio.Event] = deque()

    def take(self, items: int) -> asyncio.Event | None:
        """Gives the turn in which to complete that many items, or None if it is this one."""
        if self._items > _ITEMS_A_TURN:
            self._items = 0
            self._coming.append(asyncio.Event())
            if len(self._coming) == 1:
                self._pause()
        self._items += items
        return self._coming[-1] if self._coming else None

    def _pause(self) -> None:
        asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._begin)

    def _gives_way(self) -> bool:
        """A small request goes to a thread and back several times, and would wait for a turn's work each time."""
        self._extra_pauses += 1
        return self._extra_pauses <= _MOST_EXTRA_PAUSES and is_any_new(besides=self._context)

    def _begin(self) -> None:
        # Otherwise each turn's reads would take a thread of their own, and their results could all come at once.
        if self._context.is_reading() or self._gives_way():
            self._pause()
            return
        self._extra_pauses = 0
        self._coming.popleft().set()
        if self._coming:
            # The pause starts after the turn's work.
            asyncio.get_running_loop().call_soon(self._pause)


class PacedExecutor(Executor):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._turns = _Turns(self.context_value)

    def execute_field(self, parent_type: Any, source: Any, field_details_list: Any, path: Any, position: Any) -> Any:
        if path.prev and field_details_list[0].node.arguments and (turn := self._turns.take(_ARGUED_WEIGHT)):
            return _in_turn(
                turn, partial(super().execute_field, parent_type, source, field_details_list, path, position)
            )
        return super().execute_field(parent_type, source, field_details_list, path, position)

    def complete_iterable_value(
        self, item_type: Any, field_details_list: Any, info: Any, path: Any, items: Any, position_context: Any
    ) -> Any:
        complete = partial(
            super().complete_iterable_value, item_type, field_details_list, info, path, items, position_context
        )
        count = len(items) if isinstance(items, Sized) else 0
        # Introspection has thousands of short lists, and a task for each would cost more than the list.
        if not count or (count < _SHORT_LIST and info.parent_type.name.startswith("__")):
            return complete()
        is_plain = self._takes_shortcuts and self._plans.get(id(field_details_list), (None, ()))[1] is not None
        weight = _ITEMS_A_TURN if info.parent_type.name == "__Schema" else 1 if is_plain else _RESOLVED_WEIGHT
        turn = self._turns.take(count * weight)
        if turn is None:
            return complete()
        return _in_turn(turn, complete) if count < _SHORT_LIST else _list_in_turn(turn, complete)


async def _in_turn(turn: asyncio.Event, complete: Callable[[], Any]) -> Any:
    await turn.wait()
    return await await_maybe(complete())


async def _list_in_turn(turn: asyncio.Event, complete: Callable[[], Any]) -> Any:
    """The result is large, so it is freed a piece at a time too."""
    return joined([], await _in_turn(turn, complete))
