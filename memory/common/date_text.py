"""Writes a fact's dates for people and models, no more exactly than they are known."""

from functools import lru_cache

from memory.common.times import format_instant, parse_moment
from store.instants import Instant
from store.records import DatePrecision, FactVersion

_CHARS = {DatePrecision.YEAR: 4, DatePrecision.MONTH: 7, DatePrecision.DAY: 10, DatePrecision.SAID: 10}


@lru_cache(maxsize=8192)
def date_text(at: Instant, precision: DatePrecision | None = None) -> str:
    """Gives "2018", "2018-03", "2018-03-15", or a whole time if it is known to the instant and is not midnight."""
    text = format_instant(at).removesuffix("T00:00:00Z")
    return text[: _CHARS.get(precision)] if precision else text


def validity_text(fact: FactVersion) -> str:
    """Says when the fact holds: "from 2018 until 2021-03", "in 2018", "as of 2024-05-02", or "" with no dates."""
    if not fact.holds:
        return "retracted" if fact.retracted else "never held"
    parts = []
    if fact.valid_at is not None:
        start, is_said = date_text(fact.start, fact.start_precision), fact.start_precision is DatePrecision.SAID
        has_stated_ends = not is_said and fact.start_precision and fact.invalid_at == fact.stated_end
        if has_stated_ends and fact.end == parse_moment(start).period_end:
            return f"{'on' if fact.start_precision is DatePrecision.DAY else 'in'} {start}"
        parts.append(f"{'as of' if is_said else 'from'} {start}")
    if fact.invalid_at is not None:
        end = date_text(fact.invalid_at, fact.end_precision)
        # "As of today until today" would read as if it had never held.
        parts = [*(part for part in parts if part != f"as of {end}"), f"until {end}"]
    return " ".join(parts)
