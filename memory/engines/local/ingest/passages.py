"""Defines a passage, which is a stretch of one speaker's prose, and splits a text into them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from memory.engines.local.ingest.frames import MASK, Frame, Voice, asks_for_text, find_frames, masked
from memory.engines.local.ingest.turns import Turn, find_turns

_RUN = regex.compile(f"({MASK}++)|[^{MASK}]++")


class Passage(NamedTuple):
    speaker: str | None
    text: str
    # Where each of its characters is in the episode's content, and then where it ends.
    offsets: Sequence[int]


class Speech(NamedTuple):
    passage: Passage
    # False of what is quoted, forwarded, supposed or given as an example.
    is_asserted: bool
    # The date that its turn is marked with, as written.
    date: str | None


def passage_of(content: str, start: int, end: int) -> Passage:
    return Passage(None, content[start:end], range(start, end + 1))


def split_speech(whole: Passage, is_chat: bool = False) -> Iterator[Speech]:
    """Splits a passage wherever its speaker changes, or stops or starts asserting it."""
    text = masked(whole.text)
    for turn, (voice, start, end) in _voices(text, find_turns(text, whole.speaker, is_chat)):
        for run in _RUN.finditer(text, start, end):
            first, last = run.span()
            speaker = turn.speaker if voice is Voice.OWN and not run[1] else None
            passage = Passage(speaker, whole.text[first:last], whole.offsets[first : last + 1])
            yield Speech(passage, voice is not Voice.SHOWN and not run[1], turn.date)


def _voices(text: str, turns: list[Turn]) -> Iterator[tuple[Turn, Frame]]:
    """Yields every part of each turn. A frame may govern later turns: those of a dialogue that it shows, or a reply."""
    present: set[str | None] = set()
    has_roles = shows_turns = shows_reply = False
    for turn in turns:
        shows_turns &= turn.label not in present and not (turn.is_role and has_roles)
        if shows_turns or (shows_reply and turn.is_machine):
            yield turn, Frame(Voice.SHOWN, turn.start, turn.end)
            shows_turns, shows_reply = True, False
            continue
        present.add(turn.label)
        has_roles |= turn.is_role
        position, shows_reply = turn.start, asks_for_text(text[turn.start : turn.end])
        for frame in find_frames(text, turn.start, turn.end):
            yield from ((turn, Frame(Voice.OWN, position, frame.start)), (turn, frame))
            position = frame.end
            if frame.voice is Voice.SHOWN and frame.end == turn.end:
                shown = text[frame.start : frame.end].rstrip()
                shows_turns = turn.label is None or turn.is_role or not shown or shown.endswith(":")
                shows_reply = True
        yield turn, Frame(Voice.OWN, position, turn.end)
