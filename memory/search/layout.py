"""Fits a profile and a search's lines into a number of characters."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from memory.common.errors import BadInput
from memory.search.lines import Line, truncated
from store.records import AnyFact

PROFILE_CHARS = 2000
# Where even the pinned facts overflow, they leave the hits a third of the characters beyond these.
_PINNED_ALONE_CHARS = 500


class Context(NamedTuple):
    text: str
    # The facts that the text shows, in its order and with its sentences.
    facts: Sequence[AnyFact] = ()


@dataclass(frozen=True, slots=True)
class Profile:
    """The candidates for a profile, best first."""

    heading: str = ""
    pinned: Sequence[Line] = ()
    others: Sequence[Line] = ()
    # Pinned facts that were not read, because they could not have fitted.
    unread_pinned: int = 0
    # The uuids of the entities that it describes.
    subjects: frozenset[str] = frozenset()


def check_max_chars(max_chars: int) -> None:
    if max_chars < 0:
        raise BadInput(f"maxChars is {max_chars}. Give a number that is 0 or more.")


def profile_limit(max_chars: int) -> int:
    """Gives the most that a profile may take beside hits, unless its pinned facts need more."""
    return min(max_chars, max(PROFILE_CHARS, max_chars // 4))


def fit(profile: Profile, sections: Mapping[str, Sequence[Line]], max_chars: int) -> Context:
    """Gives whole lines, and none twice.

    Pinned facts come first, and the rest of the profile fills up a quarter. The sections then take turns to add their
    next line, and the profile may have what they leave.
    """
    by_section = ([(heading, line) for line in lines] for heading, lines in sections.items())
    hits = [pair for turn in zip_longest(*by_section) for pair in turn if pair]
    page = _Page()
    heading, has_all_pinned = _add_pinned(page, profile, [line for _, line in hits], max_chars)
    others = profile.others if has_all_pinned else ()
    page.add_all(heading, others[:1], max_chars // 2 if hits else max_chars)
    page.add_all(heading, others, max_chars // 4 if hits else max_chars)
    profile_chars = page.chars
    for section, line in hits:
        page.add(section, line, max_chars)
    page.add_all(heading, others, min(max_chars, page.chars - profile_chars + profile_limit(max_chars)))
    if page.chars:
        return page.finished([heading, *sections])
    for line in (*(line for _, line in hits), *others):
        if line.may_be_cut and max_chars:
            return Context(truncated(f"- {line.text}", max_chars), line.facts)
    return Context("")


class _Page:
    def __init__(self) -> None:
        self.chars = 0
        self._sections: dict[str, list[Line]] = {}
        self._keys: set[Hashable] = set()
        self._facts: set[str] = set()

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, heading: str, line: Line, limit: int) -> None:
        """Adds the line if it is new, and the page then has no more than `limit` characters."""
        cost = len("\n- ") + len(line.text)
        if heading not in self._sections:
            cost += (len("\n\n") if self.chars else 0) + (len(f"{heading}:") if heading else -len("\n"))
        if self.chars + cost > limit or line.key in self._keys:
            return
        uuids = {fact.fact_uuid for fact in line.facts}
        if not uuids or not uuids <= self._facts:
            self._sections.setdefault(heading, []).append(line)
            self._keys.add(line.key)
            self._facts |= uuids
            self.chars += cost

    def add_all(self, heading: str, lines: Iterable[Line], limit: int) -> None:
        for line in lines:
            self.add(heading, line, limit)

    def finished(self, headings: Iterable[str]) -> Context:
        parts: list[str] = []
        facts: dict[str, AnyFact] = {}
        for heading in filter(self._sections.__contains__, headings):
            lines = sorted(self._sections[heading], key=lambda line: line.place)
            parts.append("\n".join([f"{heading}:"] * bool(heading) + [f"- {line.text}" for line in lines]))
            facts |= {fact.fact_uuid: fact for line in lines for fact in line.facts}
        return Context("\n\n".join(parts), list(facts.values()))


def _add_pinned(page: _Page, profile: Profile, hits: Sequence[Line], max_chars: int) -> tuple[str, bool]:
    """Gives the heading that the profile got, which is none where a fact needs the room, and whether all fitted."""
    for heading in (profile.heading, ""):
        if not profile.unread_pinned and _fitting(heading, profile.pinned, max_chars) == len(profile.pinned):
            page.add_all(heading, profile.pinned, max_chars)
            return heading, True
    total = len(profile.pinned) + profile.unread_pinned
    lines = [*(line for line in hits if line.is_pinned_to(profile.subjects)), *profile.pinned]
    limit = max_chars - (max(max_chars - _PINNED_ALONE_CHARS, 0) // 3 if hits else 0)
    room = limit - len(f"\n- {_overflow(total)}")
    heading = profile.heading if _fitting(profile.heading, lines, room) else ""
    page.add_all(heading, lines, room)
    if limit > len("- "):
        notice = truncated(_overflow(max(total - len(page), 1)), limit - len("- "))
        page.add(heading, Line(notice, notice), limit)
    return heading, False


def _fitting(heading: str, lines: Iterable[Line], limit: int) -> int:
    trial = _Page()
    trial.add_all(heading, lines, limit)
    return len(trial)


def _overflow(count: int) -> str:
    return f"({count:,} pinned {'fact' if count == 1 else 'facts'} not shown)"
