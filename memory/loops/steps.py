"""The stream of steps that a run leaves, the same on every engine."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from store.jobs import Step, StepKind
from store.records import Value


class TextDelta(Value, frozen=True, kw_only=True):
    """Part of the text of the step that will have this index."""

    index: int
    text: str


class StepLog:
    def __init__(self, listener: Callable[[Step | TextDelta], None]) -> None:
        self.steps: list[Step] = []
        self._listener = listener
        self._started = time.monotonic()

    def make(self, kind: StepKind, text: str, nodes: Iterable[str] = (), edges: Iterable[str] = ()) -> Step:
        """Builds the step that would come next, without adding it."""
        return Step(
            index=len(self.steps),
            kind=kind,
            text=text,
            node_uuids=tuple(dict.fromkeys(nodes)),
            edge_uuids=tuple(dict.fromkeys(edges)),
            elapsed_ms=round((time.monotonic() - self._started) * 1000),
        )

    def add(
        self,
        kind: StepKind,
        text: str,
        tool: str | None = None,
        arguments: Any = None,
        nodes: Iterable[str] = (),
        edges: Iterable[str] = (),
    ) -> None:
        step = replace(self.make(kind, text, nodes, edges), tool=tool, arguments=arguments)
        self.steps.append(step)
        self._listener(step)

    def write(self, text: str) -> None:
        """Announces more of the next step's text."""
        if text:
            self._listener(TextDelta(index=len(self.steps), text=text))
