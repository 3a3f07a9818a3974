"""Puts what was found into a few sentences."""

from collections.abc import Sequence

from memory.local.ask.narrowing import Found
from memory.local.ask.phrasing import Asks
from memory.loops.findings import clipped
from memory.times import DAY
from store.instants import Instant, to_datetime
from store.records import AnyFact, Entity

_NAMES_TOLD = 10
_FACTS_TOLD = 6
_SENTENCE_CHARS = 300


def ranked(found: Sequence[Found], now: Instant) -> list[list[Found]]:
    """By entity: those that still hold first, then the surest, those with most paths, and the latest."""
    by_entity: dict[str, list[Found]] = {}
    # A marriage that is stored from both sides is one way, not two.
    for one in {_way(one): one for one in found}.values():
        by_entity.setdefault(one.entity.uuid, []).append(one)

    def rank(ones: list[Found]) -> tuple[bool, float, int, Instant, str]:
        last = max((one.path.facts[-1] for one in ones), key=lambda fact: fact.start)
        entity = ones[0].entity
        return last.end <= now, -max(one.path.score for one in ones), -len(ones), -last.start, entity.name

    return sorted(by_entity.values(), key=rank)


def _way(found: Found) -> tuple[str | Instant, ...]:
    return (*(entity.uuid for entity in found.path.entities), *(fact.start for fact in found.path.facts))


def reply(asks: Asks, entities: Sequence[Entity], facts: Sequence[AnyFact], more: bool, now: Instant) -> str:
    """`more` says that the entities are not all."""
    names = listed([entity.name for entity in entities], more)
    if asks is Asks.WHETHER:
        lead = "Yes"
    elif asks is Asks.HOW_MANY:
        lead = f"{'At least ' * more}{len(entities):,}: {names}"
    else:
        lead = names
    return f"{lead.removesuffix('.')}. {told(facts, now)}"


def listed(names: Sequence[str], more: bool = False) -> str:
    shown, hidden = list(names[:_NAMES_TOLD]), len(names) - _NAMES_TOLD
    if more or hidden > 0:
        shown.append("more" if more else f"{hidden:,} more")
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else shown[0]


def told(facts: Sequence[AnyFact], now: Instant) -> str:
    return " ".join(dict.fromkeys(_sentence(fact, now) for fact in facts[:_FACTS_TOLD]))


def _sentence(fact: AnyFact, now: Instant) -> str:
    text, span = clipped(fact.sentence, _SENTENCE_CHARS, one_line=True), dates(fact, now)
    return f"{text.rstrip('.。') if fact.worded or not span else text}{f' ({span})' if span else ''}."


def dates(fact: AnyFact, now: Instant) -> str:
    start, end = fact.valid_at, fact.invalid_at
    if start is None:
        return "" if end is None else f"until {date(end)}"
    if end is None:
        return f"{'since' if start <= now else 'from'} {date(start)}"
    if date(start) == date(end - 1, like=start):
        return f"{'on' if end - start <= DAY else 'in'} {date(start)}"
    return f"from {date(start)} until {date(end)}"


def date(instant: Instant, like: Instant | None = None) -> str:
    """The first instant of a year or a month is told as that year or month, which is how it was most likely given."""
    moment, model = to_datetime(instant), instant if like is None else like
    if model % DAY or to_datetime(model).day > 1:
        return day(instant)
    return f"{moment:%B} {moment.year}" if to_datetime(model).month > 1 else str(moment.year)


def day(instant: Instant) -> str:
    moment = to_datetime(instant)
    return f"{moment.day} {moment:%B} {moment.year}"
