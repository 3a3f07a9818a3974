"""Ranks the answers that were found, and writes them and their facts as sentences."""

import re
from collections.abc import Sequence

from memory.common.date_text import stated_start
from memory.common.names import default_sentence, fold
from memory.common.times import DAY
from memory.common.values import stand_in
from memory.engines.local.ask.filter_paths import AnswerPath
from memory.engines.local.ask.parse_question import Asks
from memory.engines.local.ask.question_words import Category, is_plural
from memory.engines.local.ask.readings import Reading
from memory.engines.local.ask.relation_words import Phase
from memory.engines.local.ask.timing import question_now
from memory.loops.findings import clipped
from memory.loops.run import Run
from store.instants import Instant, to_datetime
from store.records import AnyFact, DatePrecision

MOST_ENTITIES = 50
_MOST_NAMES = 10
_MOST_FACTS = 6
_SENTENCE_CHARS = 300
_YEAR = re.compile(r"\d{4}")


def rank_answers(found: Sequence[AnswerPath], now: Instant) -> list[list[AnswerPath]]:
    """Groups paths by answer entity. Those that still hold come first, then by score, number of paths and recency."""
    by_entity: dict[str, list[AnswerPath]] = {}
    # A marriage that is stored in both directions counts as one path.
    for one in {_path_key(one): one for one in found}.values():
        by_entity.setdefault(one.entity.name_key if one.entity.is_value else one.entity.uuid, []).append(one)

    def rank(paths: list[AnswerPath]) -> tuple[bool, float, int, Instant, str]:
        last = max((one.path.facts[-1] for one in paths), key=lambda fact: fact.start)
        entity = paths[0].entity
        return last.end <= now, -max(one.path.score for one in paths), -len(paths), -last.start, entity.name

    return sorted(by_entity.values(), key=rank)


def _path_key(found: AnswerPath) -> tuple[str | Instant, ...]:
    return (*(entity.uuid for entity in found.path.entities), *(fact.start for fact in found.path.facts))


def short_answer(reading: Reading, answers: Sequence[Sequence[AnswerPath]], more: bool, now: Instant) -> str:
    """Writes the answer that comes before its supporting facts. `more` says that the list was cut short."""
    asks, names = reading.question.asks, join_names([paths[0].entity.name for paths in answers], more)
    if asks is Asks.WHETHER:
        value = answers[0][0].path.facts[-1].value
        denied = (value is not None and value.boolean is False) != reading.legs[-1].relation.is_negative
        return "No." if denied else "Yes."
    # "Three kids" is one value, and has its own count.
    is_counted = any(one.entity.is_value and is_plural(one.entity.name_key.split()[-1]) for one, *_ in answers)
    if asks is Asks.HOW_MANY and reading.legs[-1].end.category is not Category.NUMBER and not is_counted:
        return f"{'At least ' * more}{len(answers):,}: {names.removesuffix('.')}."
    if wants_a_date(reading):
        when = asked_date(reading, answers[0][0], now)
        return f"{when[0].upper()}{when[1:]}."
    return f"{names.removesuffix('.')}."


def wants_a_date(reading: Reading) -> bool:
    """Whether the question asks for the date of a fact, and not for an entity that is a date."""
    return reading.question.asks is Asks.WHEN and reading.legs[-1].end.category is not Category.TIME


def asked_date(reading: Reading, found: AnswerPath, now: Instant) -> str:
    """Formats the date or period that the question asks for, or returns "" if the fact lacks it."""
    fact, phase = found.path.facts[-1], reading.phases[-1]
    moment = fact.invalid_at if phase is Phase.ENDS else stated_start(fact)
    precision = fact.end_precision if phase is Phase.ENDS else fact.start_precision
    if moment is None:
        return ""
    return (
        format_period(fact, now)
        if phase is Phase.HOLDS and not reading.legs[-1].relation.lasting
        else format_date(moment, precision)
    )


def join_names(names: Sequence[str], more: bool = False) -> str:
    shown, hidden = list(names[:_MOST_NAMES]), len(names) - _MOST_NAMES
    if more or hidden > 0:
        shown.append("more" if more else f"{hidden:,} more")
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else shown[0]


def fact_sentences(run: Run, facts: Sequence[AnyFact]) -> str:
    """Writes the first few facts as sentences with their dates. The run must already have shown them."""
    return " ".join(dict.fromkeys(_fact_sentence(run, fact) for fact in facts[:_MOST_FACTS]))


def _fact_sentence(run: Run, fact: AnyFact) -> str:
    text, span = fact.sentence.rstrip(".。") if fact.worded else fact.sentence, format_period(fact, question_now(run))
    text = run.evidence.sentences.get(fact.fact_uuid, text)
    source = run.evidence.entities.find(fact.source)
    target = stand_in(fact) if fact.value else run.evidence.entities.find(fact.target)
    # "She lives there" says nothing away from its episode. A sentence need not spell out true or false.
    named = (source,) if fact.value and fact.value.boolean is not None else (source, target)
    if source and target and not all(end and fold(end.name).split()[0] in fold(text) for end in named):
        text = default_sentence(source.name, fact.name, target.name)
    # A sentence cannot have told of an end that came after it.
    said_already = fact.worded and fact.end == fact.stated_end and all(year in text for year in _YEAR.findall(span))
    return f"{clipped(text, _SENTENCE_CHARS, one_line=True)}{'' if said_already or not span else f' ({span})'}."


def format_period(fact: AnyFact, now: Instant) -> str:
    start, end = stated_start(fact), fact.invalid_at
    until = "" if end is None else f"until {format_date(end, fact.end_precision)}"
    if start is None:
        return until if fact.valid_at is None else f"as of {format_day(fact.start)} {until}".rstrip()
    precision = fact.start_precision or _likely_precision(start)
    first = format_date(start, precision)
    if end is None:
        return f"{'since' if start <= now else 'from'} {first}"
    if first == format_date(end - 1, precision) and fact.end == fact.stated_end:
        return f"{'on' if end - start <= DAY else 'in'} {first}"
    return f"from {first} {until}"


def format_date(instant: Instant, precision: DatePrecision | None) -> str:
    moment = to_datetime(instant)
    match precision or _likely_precision(instant):
        case DatePrecision.YEAR:
            return str(moment.year)
        case DatePrecision.MONTH:
            return f"{moment:%B} {moment.year}"
    return format_day(instant)


def _likely_precision(instant: Instant) -> DatePrecision:
    """Format 1 kept no precision. The first instant of a year or month was most likely given as just that."""
    moment = to_datetime(instant)
    if instant % DAY or moment.day > 1:
        return DatePrecision.DAY
    return DatePrecision.MONTH if moment.month > 1 else DatePrecision.YEAR


def format_day(instant: Instant) -> str:
    moment = to_datetime(instant)
    return f"{moment.day} {moment:%B} {moment.year}"
