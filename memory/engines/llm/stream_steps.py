"""Turns a reply into steps and deltas while it streams, and takes the citations out of its text."""

import re

from anthropic.lib.streaming import ParsedMessageStreamEvent

from memory.loops.evidence import HANDLE
from memory.loops.steps import StepLog
from store.jobs import StepKind

NO_EVIDENCE = "none"
_CITATION = re.compile(rf"\s*\[({HANDLE.pattern}(?:[,; ]+{HANDLE.pattern})*|{NO_EVIDENCE})\]")
# What may yet turn out to be a citation, or the white space at the very end.
_UNDECIDED = re.compile(r"\s*(?:\[(?:[NFE0-9,; ]*|n(?:o(?:ne?)?)?))?\Z")


class Narrator:
    """The deltas that it sends for a step add up to exactly that step's text."""

    def __init__(self, log: StepLog) -> None:
        self._log = log
        self._sent = ""
        self._held = ""
        self._cited: list[str] = []
        self._is_thinking = False

    def hear(self, event: "ParsedMessageStreamEvent[None]") -> None:
        if event.type == "content_block_start":
            is_text = event.content_block.type == "text"
            # Whether text is a thought or the answer shows only in what follows it.
            if self._is_thinking or not is_text:
                self.close_thought()
            self._is_thinking = not is_text
            if event.content_block.type == "text":
                self._add(event.content_block.text)
        elif event.type == "thinking":
            self._add(event.thinking)
        elif event.type == "text":
            self._add(event.text)
        elif event.type == "content_block_stop" and self._is_thinking:
            self.close_thought()

    def close_thought(self) -> None:
        text, _ = self.take()
        if text:
            self._log.add(StepKind.THOUGHT, text)

    def take(self) -> tuple[str, list[str]]:
        """The text since the last step, for the caller to make the next step of, and what it cited."""
        self._send(self._held.rstrip())
        taken = self._sent, self._cited
        self._sent, self._held, self._cited = "", "", []
        return taken

    def _add(self, part: str) -> None:
        text = self._held + part
        self._cited += (handle for found in _CITATION.findall(text) for handle in re.split("[,; ]+", found))
        text = _CITATION.sub("", text)
        undecided = _UNDECIDED.search(text)
        assert undecided
        self._held = undecided[0]
        self._send(text[: undecided.start()])

    def _send(self, text: str) -> None:
        text = text if self._sent else text.lstrip()
        self._sent += text
        self._log.write(text)
