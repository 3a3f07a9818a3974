"""Separates reasoning from the answer, where a server leaves both in one text: `<think>reasoning</think>answer`."""

from memory.engines.llm.chat_model import ReplyListener

_OPENING = "<think>"
_CLOSING = "</think>"


class ThinkTagSplitter:
    """Passes a streamed text on without its tags, wherever the stream happens to split them."""

    def __init__(self, listener: ReplyListener) -> None:
        self._listener = listener
        self._answer = ""
        # Not passed on yet, since it may be the start of a tag.
        self._held = ""
        self._at_start = True
        # Some chat templates write the opening tag themselves. A lone closing tag counts only at the start of a
        # line, where a quotation inside JSON cannot put it.
        self._awaited: str | None = f"\n{_CLOSING}"

    def add(self, part: str) -> None:
        text, self._held = self._held + part, ""
        if self._at_start:
            if _OPENING.startswith(text.lstrip()) and text.lstrip() != _OPENING:
                self._held = text
                return
            self._at_start = False
            if text.lstrip().startswith(_OPENING):
                text, self._awaited = text.lstrip().removeprefix(_OPENING), _CLOSING
        if self._awaited and self._awaited in text:
            thought, _, text = text.partition(self._awaited)
            self._listener.add_text(thought)
            self._end_thought()
        if tag := self._awaited:
            self._held = next((tag[:size] for size in range(len(tag) - 1, 0, -1) if text.endswith(tag[:size])), "")
        self._pass_on(text.removesuffix(self._held))

    def finish(self) -> str:
        """Gives the answer, which is empty if the reasoning never ended."""
        self._pass_on(self._held)
        if self._awaited == _CLOSING:
            self._end_thought()
        return self._answer

    def _pass_on(self, text: str) -> None:
        if text:
            self._answer += text
            self._listener.add_text(text)

    def _end_thought(self) -> None:
        self._listener.end_thought()
        self._answer, self._awaited = "", None
