"""What a view does, and what more it takes for one to be saved."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

from memory.views.feed import Position, Touched
from memory.views.parts import Mapped, Parts
from store.bookkeeping import Group
from store.protocol import GraphStore
from store.records import Named


class View(Protocol):
    @classmethod
    async def load(cls, store: GraphStore, group: Group) -> Self: ...

    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None:
        """Applies the changes, some of which it may have seen already. Nobody reads the view meanwhile."""

    @property
    def size_bytes(self) -> int: ...


class SavedView(ABC):
    """A view that is kept in a file, under the name of its class, once it has enough records."""

    # The kind of record that it follows.
    KIND: ClassVar[type[Named]]
    BY_NAME: ClassVar[dict[str, type["SavedView"]]] = {}

    def __init_subclass__(cls) -> None:
        cls.BY_NAME[cls.__name__] = cls

    @classmethod
    @abstractmethod
    async def load(cls, store: GraphStore, group: Group) -> Self: ...

    @classmethod
    @abstractmethod
    def restore(cls, group: Group, saved: Mapped) -> Self:
        """Makes the view from the arrays of a snapshot, without copying the large ones."""

    @abstractmethod
    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None: ...

    @abstractmethod
    def snapshot(self) -> Parts:
        """Gives what is live, and nothing of a record that was deleted or of a text that was replaced.

        The view stands still only during this call. It copies what a catch-up may change, and defers all other work.
        """

    @property
    @abstractmethod
    def size_bytes(self) -> int: ...

    @property
    @abstractmethod
    def record_count(self) -> int:
        """About how many records it would take to build the view."""


@dataclass(frozen=True, slots=True)
class Loaded:
    view: Any
    position: Position
    # The id of the file that the view maps, if it was restored.
    file_id: str | None = None
