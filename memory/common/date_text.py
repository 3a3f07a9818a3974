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


def stated_start(fact: FactVersion) -> Instant | None:
    """Returns the fact's start, or None if it has none or it is only the time when an episode mentioned the fact."""
    if fact.start_precision:
        return None if fact.start_precision is DatePrecision.SAID else fact.valid_at
    implied = all(claim.start is None for claim in fact.claims) and any(
        claim.implied_start == fact.start for claim in fact.claims
    )
    return None if implied else fact.valid_at


def is_event(fact: FactVersion) -> bool:
    """Tells whether the fact was stated for exactly one day, month or year."""
    if fact.valid_at is None or fact.start_precision in (None, DatePrecision.SAID) or fact.end != fact.stated_end:
        return False
    return fact.end == parse_moment(date_text(fact.start, fact.start_precision)).period_end


def validity_text(fact: FactVersion) -> str:
    """Says when the fact holds: "from 2018 until 2021-03", "in 2018", "as of 2024-05-02", or "" with no dates."""
    if not fact.holds:
        return "retracted" if fact.retracted else "never held"
    parts = []
    if fact.valid_at is not None:
        start, is_said = date_text(fact.start, fact.start_precision), fact.start_precision is DatePrecision.SAID
        if is_event(fact):
            return f"{'on' if fact.start_precision is DatePrecision.DAY else 'in'} {start}"
        parts.append(f"{'as of' if is_said else 'from'} {start}")
    if fact.invalid_at is not None:
        end = date_text(fact.invalid_at, fact.end_precision)
        # "As of today until today" would read as if it had never held.
        parts = [*(part for part in parts if part != f"as of {end}"), f"until {end}"]
    return " ".join(parts)
