"""What a tool found or wrote, and its text in a step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from memory.common.times import format_instant
from store.instants import Instant
from store.records import AnyFact, Entity, Episode

_LISTED = 5
_LINE_CHARS = 160
_SOURCES_A_FACT = 3


@dataclass(frozen=True, slots=True)
class Findings:
    """The result of one tool call. Each list is best first, and a fact's uuid is its `fact_uuid`."""

    entities: Sequence[Entity] = ()
    facts: Sequence[AnyFact] = ()
    episodes: Sequence[Episode] = ()
    # Each is the uuids of some of `facts`, in walking order.
    paths: Sequence[Sequence[str]] = ()
    # The part of each episode that matched, by its uuid.
    excerpts: Mapping[str, str] = field(default_factory=dict)
    # Counts, sums or rows: evidence that is no record.
    figures: Mapping[str, Any] = field(default_factory=dict)
    # More would have been found with a higher limit.
    is_partial: bool = False
    # Leads the step's text, in place of the numbers found.
    note: str = ""

    @property
    def node_uuids(self) -> list[str]:
        ends = [end for fact in self.facts for end in (fact.source, fact.target)]
        episodes = [*(episode.uuid for episode in self.episodes), *sources_of(self.facts)]
        return [*(entity.uuid for entity in self.entities), *ends, *episodes]

    @property
    def edge_uuids(self) -> list[str]:
        return [fact.fact_uuid for fact in self.facts]

    def as_text(self) -> str:
        lines = [f"{fact.sentence}{_span(fact)}" for fact in self.facts[:_LISTED]]
        if self.entities and not self.facts:
            lines.append(", ".join(entity.name for entity in self.entities[: 2 * _LISTED]))
        for episode in self.episodes[:_LISTED]:
            lines.append(f"{short_time(episode.valid_at)}: {self.excerpts.get(episode.uuid, episode.content)}")
        lines += (f"{name}: {value}" for name, value in self.figures.items())
        return "\n".join([self.note or self._tally(), *(clipped(line, _LINE_CHARS, one_line=True) for line in lines)])

    def _tally(self) -> str:
        counts = [
            counted(len(found), *nouns)
            for found, *nouns in (
                (self.paths, "path", "paths"),
                (self.facts, "fact", "facts"),
                (self.entities, "entity", "entities"),
                (self.episodes, "episode", "episodes"),
            )
            if found
        ]
        listed = ", ".join(counts) or ("these figures" if self.figures else "nothing")
        return f"Found {listed}, and there are more." if self.is_partial else f"Found {listed}."


def sources_of(facts: Sequence[AnyFact]) -> list[str]:
    """Gives the first few source episodes of each fact, which go with it wherever it is shown or cited."""
    return [uuid for fact in facts for uuid in fact.episode_uuids[:_SOURCES_A_FACT]]


def counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def clipped(text: str, most: int, one_line: bool = False) -> str:
    short = text if len(text) <= most else f"{text[:most]}…"
    return " ".join(short.split()) if one_line else short


def short_time(instant: Instant) -> str:
    return format_instant(instant).removesuffix("T00:00:00Z")


def _span(fact: AnyFact) -> str:
    if fact.retracted:
        return " (retracted)"
    ends = (("from", fact.valid_at), ("until", fact.invalid_at))
    span = " ".join(f"{word} {short_time(at)}" for word, at in ends if at is not None)
    return f" ({span})" if span else ""
