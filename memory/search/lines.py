"""Writes records as lines for a prompt. `own_context` recognises these forms, so the two change together."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from datetime import timedelta, timezone
from typing import NamedTuple

from memory.common.blanking import with_short_blanks
from memory.common.date_text import date_text, validity_text
from memory.common.names import fold
from store.instants import SECOND, Instant, to_datetime
from store.records import AnyFact, Community, Entity, Episode, EpisodeSource

# A line gives the dates of up to this many facts that say the same.
MOST_DATES = 3
_SUMMARY_CHARS = 500
_NAME_CHARS = 80


class Line(NamedTuple):
    # It has no line break, so that no stored text can pass for a heading or for another line.
    text: str
    # Lines with equal keys say the same.
    key: Hashable
    facts: Sequence[AnyFact] = ()
    # A section's lines are shown in this order, and equal ones as they were ranked.
    place: tuple[int, ...] = ()
    # False if its end says that it is not current, and so must not be cut off.
    may_be_cut: bool = True

    def is_pinned_to(self, subjects: Collection[str]) -> bool:
        return any(fact.pinned and fact.source in subjects for fact in self.facts)


def fact_lines(facts: Iterable[AnyFact], at: Instant) -> list[Line]:
    """Gives a line for each fact, but only one for those that differ in nothing but their dates at the moment `at`."""
    alike: dict[tuple[str, str], list[AnyFact]] = {}
    for fact in facts:
        alike.setdefault((fold(fact.sentence).rstrip(".。"), _standing(fact, at)), []).append(fact)
    return [_fact_line(same, key) for key, same in alike.items()]


def episode_line(episode: Episode, words: str, starts_episode: bool, is_marked: bool) -> Line:
    words = with_short_blanks(one_line(words))
    if episode.speaker and not words.startswith(speaker := one_line(episode.speaker)):
        words = f"{speaker}: {words}"
    has_own_name = not episode.content.lstrip().startswith(episode.name.removesuffix("…"))
    is_named = episode.source_type is not EpisodeSource.MESSAGE and (has_own_name or not starts_episode)
    name = f'In "{short_name(episode.name)}": ' if is_named else ""
    place = episode.valid_at, episode.arrival
    return Line(f"[{said_at_text(episode)}] {name}{words}", fold(words), place=place, may_be_cut=not is_marked)


def node_line(node: Entity | Community, summary: str) -> Line:
    labels = f" ({', '.join(node.labels)})" if isinstance(node, Entity) and node.labels else ""
    text = one_line(f"{node.name}{labels}: {truncated(summary, _SUMMARY_CHARS)}" if summary else f"{node.name}{labels}")
    return Line(text, fold(text))


def one_line(text: str) -> str:
    return " ".join(text.split())


def short_name(name: str) -> str:
    return truncated(one_line(name), _NAME_CHARS)


def truncated(text: str, max_chars: int) -> str:
    return text if len(text) <= max_chars else f"{text[: max_chars - 1]}…"[:max_chars]


def _standing(fact: AnyFact, at: Instant) -> str:
    """Says why the fact is not current, since a model may not know today's date."""
    if not fact.holds:
        return validity_text(fact)
    return "ended" if fact.end <= at else "not yet" if fact.start > at else ""


def _fact_line(facts: Sequence[AnyFact], key: tuple[str, str]) -> Line:
    standing = key[1]
    by_start = sorted(facts, key=lambda fact: fact.start)
    dates = [text for text in dict.fromkeys(map(validity_text, by_start)) if text and text != standing]
    if len(dates) > MOST_DATES:
        dates = ["…", *dates[-MOST_DATES:]]
    note = ": ".join(filter(None, (standing, "; ".join(dates)))) or "undated"
    return Line(f"{one_line(facts[0].sentence)} ({note})", key, facts, may_be_cut=not standing)


def said_at_text(episode: Episode) -> str:
    """Gives the time as its sender saw it, since "today" in its words counts from there."""
    at = episode.valid_at - episode.valid_at % SECOND
    if not episode.utc_offset:
        return date_text(at)
    try:
        return to_datetime(at).astimezone(timezone(timedelta(seconds=episode.utc_offset))).isoformat()
    except OverflowError:
        return date_text(at)
