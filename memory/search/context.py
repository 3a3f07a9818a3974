"""Formats search hits as dated text for a prompt."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from memory.common.times import format_instant
from store.instants import Instant
from store.records import Community, Entity, Episode, FactVersion

_SUMMARY_CHARS = 500


def fact_line(fact: FactVersion) -> str:
    if not fact.holds:
        return f"{fact.sentence} ({'retracted' if fact.retracted else 'never held'})"
    ends = (("from", fact.valid_at), ("until", fact.invalid_at))
    dates = " ".join(f"{word} {_date(at)}" for word, at in ends if at is not None)
    return f"{fact.sentence} ({dates})" if dates else fact.sentence


def episode_line(episode: Episode, excerpt: str) -> str:
    speaker = "" if not episode.speaker or excerpt.lstrip().startswith(episode.speaker) else f"{episode.speaker}: "
    return f"[{_date(episode.valid_at)}] {speaker}{excerpt}"


def node_line(node: Entity | Community) -> str:
    labels = f" ({', '.join(node.labels)})" if isinstance(node, Entity) and node.labels else ""
    return f"{node.name}{labels}: {_truncate(node.summary, _SUMMARY_CHARS)}" if node.summary else f"{node.name}{labels}"


def fit_sections(sections: Mapping[str, Sequence[str]], max_chars: int) -> str:
    """Joins the sections into at most `max_chars`. They take turns to add their next line, if all of it fits."""
    # Each hit is flattened to one line, so that no stored text can pass for a heading or for another hit.
    by_section = [[(heading, f"- {' '.join(line.split())}") for line in lines] for heading, lines in sections.items()]
    interleaved = [pair for turn in zip_longest(*by_section) for pair in turn if pair]
    kept: dict[str, list[str]] = {heading: [] for heading in sections}
    chars_left = max_chars + len("\n\n")
    for heading, line in interleaved:
        cost = len(f"\n{line}" if kept[heading] else f"\n\n{heading}:\n{line}")
        if cost <= chars_left:
            kept[heading].append(line)
            chars_left -= cost
    text = "\n\n".join("\n".join((f"{heading}:", *lines)) for heading, lines in kept.items() if lines)
    return text or (_truncate(interleaved[0][1], max_chars) if interleaved and max_chars else "")


def _date(at: Instant) -> str:
    return format_instant(at).removesuffix("T00:00:00Z")


def _truncate(text: str, max_chars: int) -> str:
    return text if len(text) <= max_chars else f"{text[: max_chars - 1]}…"
