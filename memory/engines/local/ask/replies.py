"""Puts what was found into a few sentences."""

import re
from collections.abc import Sequence

from memory.common.names import default_sentence, fold
from memory.common.times import DAY
from memory.engines.local.ask.following import present_of
from memory.engines.local.ask.narrowing import Found
from memory.engines.local.ask.parse_question import Asks
from memory.engines.local.ask.question_words import Sort
from memory.engines.local.ask.relation_words import Phase
from memory.engines.local.ask.score_paths import Reading
from memory.engines.local.ask.timing import stated_start
from memory.loops.findings import clipped
from memory.loops.run import Run
from store.instants import Instant, to_datetime
from store.records import AnyFact

_NAMES_TOLD = 10
_FACTS_TOLD = 6
_SENTENCE_CHARS = 300
_YEAR = re.compile(r"\d{4}")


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


def lead(reading: Reading, answers: Sequence[Sequence[Found]], more: bool, now: Instant) -> str:
    """The answer itself, before the facts behind it. `more` says that there are other entities too."""
    asks, names = reading.phrasing.asks, listed([ones[0].entity.name for ones in answers], more)
    if asks is Asks.WHETHER:
        return "Yes."
    if asks is Asks.HOW_MANY and reading.legs[-1].end.sort is not Sort.NUMBER:
        return f"{'At least ' * more}{len(answers):,}: {names.removesuffix('.')}."
    if wants_a_date(reading):
        when = asked_date(reading, answers[0][0], now)
        return f"{when[0].upper()}{when[1:]}."
    return f"{names.removesuffix('.')}."


def wants_a_date(reading: Reading) -> bool:
    """Of a fact, as opposed to an entity that is a date."""
    return reading.phrasing.asks is Asks.WHEN and reading.legs[-1].end.sort is not Sort.TIME


def asked_date(reading: Reading, found: Found, now: Instant) -> str:
    """Empty if the fact lacks it."""
    fact, phase = found.path.facts[-1], reading.phases[-1]
    moment = fact.invalid_at if phase is Phase.ENDS else stated_start(fact)
    if moment is None:
        return ""
    return dates(fact, now) if phase is Phase.HOLDS and not reading.legs[-1].relation.lasting else date(moment)


def listed(names: Sequence[str], more: bool = False) -> str:
    shown, hidden = list(names[:_NAMES_TOLD]), len(names) - _NAMES_TOLD
    if more or hidden > 0:
        shown.append("more" if more else f"{hidden:,} more")
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else shown[0]


def told(run: Run, facts: Sequence[AnyFact]) -> str:
    """The facts must have been shown in the run."""
    return " ".join(dict.fromkeys(_sentence(run, fact) for fact in facts[:_FACTS_TOLD]))


def _sentence(run: Run, fact: AnyFact) -> str:
    text, span = fact.sentence.rstrip(".。") if fact.worded else fact.sentence, dates(fact, present_of(run))
    source, target = map(run.evidence.entities.find, (fact.source, fact.target))
    # "She lives there" says nothing away from its episode.
    if source and target and not all(fold(end.name).split()[0] in fold(text) for end in (source, target)):
        text = default_sentence(source.name, fact.name, target.name)
    said_already = fact.worded and all(year in text for year in _YEAR.findall(span))
    return f"{clipped(text, _SENTENCE_CHARS, one_line=True)}{'' if said_already or not span else f' ({span})'}."


def dates(fact: AnyFact, now: Instant) -> str:
    start, end = stated_start(fact), fact.invalid_at
    if start is None:
        if end is not None:
            return f"until {date(end)}"
        return "" if fact.valid_at is None else f"as of {day(fact.valid_at)}"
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
