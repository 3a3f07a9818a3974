"""What a tool found or wrote, and its text in a step."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from memory.common.date_text import date_text, validity_text
from memory.common.own_context import without_own_context
from memory.embedding.passages import EpisodePassage, is_document, whole
from memory.paths import Path
from memory.read.marks import Marks
from memory.search.lines import whereabouts
from store.instants import Instant
from store.records import AnyFact, Entity, Episode, TextSpan

_LISTED = 5
_LINE_CHARS = 160
SOURCES_A_FACT = 3
_EPISODE_CHARS = 1500


@dataclass(frozen=True, slots=True)
class Findings:
    """The result of one tool call. Each list is best first, and a fact's uuid is its `fact_uuid`."""

    entities: Sequence[Entity] = ()
    facts: Sequence[AnyFact] = ()
    episodes: Sequence[Episode] = ()
    # Their facts are among `facts`.
    paths: Sequence[Path] = ()
    # The parts of the episodes that matched. An episode that has none here counts whole.
    passages: Sequence[EpisodePassage] = ()
    # What is no longer true in each episode, by its uuid.
    marks: Mapping[str, Marks] = field(default_factory=dict)
    # Counts, sums or rows: evidence that is no record.
    figures: Mapping[str, Any] = field(default_factory=dict)
    # More would have been found with a higher limit.
    is_partial: bool = False
    # The uuids of records that a search ranked first, although they are not close to the query.
    weak: Collection[str] = frozenset()
    # The uuids of those `facts` that lie outside the time asked about.
    at_other_times: Collection[str] = frozenset()
    # How many more facts, episodes or paths another time would give, by those nouns.
    more_at_other_times: Mapping[str, int] = field(default_factory=dict)
    # How each fact changed, by its uuid.
    changes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # A model is shown this much of each episode.
    episode_chars: int = _EPISODE_CHARS
    # Leads the step's text, in place of the numbers found.
    note: str = ""

    @property
    def node_uuids(self) -> list[str]:
        ends = [end for fact in self.facts for end in fact.entity_ends]
        episodes = [*(episode.uuid for episode in self.episodes), *sources_of(self.facts)]
        return [*(entity.uuid for entity in self.entities), *ends, *episodes]

    @property
    def edge_uuids(self) -> list[str]:
        return [fact.fact_uuid for fact in self.facts]

    @property
    def parts(self) -> list[EpisodePassage]:
        """The passages, and then all of each episode that has none among them."""
        covered = {part.episode.uuid for part in self.passages}
        return [*self.passages, *(EpisodePassage(one, whole(one)) for one in self.episodes if one.uuid not in covered)]

    @property
    def shown(self) -> list[EpisodePassage]:
        """The parts that a model sees: all of a short episode that has no pages, or else the start of each passage."""
        shown: dict[tuple[str, int], EpisodePassage] = {}
        for episode, passage in self.parts:
            if len(episode.content) <= self.episode_chars and passage.page is None:
                seen = whole(episode)
            else:
                seen = passage._replace(end=min(passage.end, passage.start + self.episode_chars))
            shown.setdefault((episode.uuid, seen.start), EpisodePassage(episode, seen))
        return list(shown.values())

    def marks_on(self, episode: Episode) -> Marks:
        return self.marks.get(episode.uuid) or Marks(episode)

    def place_of(self, part: EpisodePassage) -> str:
        """Gives the words that follow a date and say where a document's passage is."""
        where = is_document(part.episode) and whereabouts(part, self.marks_on(part.episode))
        return f", in {where}" if where else ""

    def quote(self, episode: Episode, most: int, span: TextSpan) -> str:
        """Gives up to `most` characters of that part of the episode, and then adds their marks, so that none is cut.

        An earlier context that the episode repeats is left out, since it has no marks.
        """
        marks = self.marks_on(episode)
        texts: list[str] = []
        for first, last in without_own_context(episode.content, *span):
            if last - first > most:
                return " … ".join((*texts, f"{marks.text(first, first + most)}…"))
            texts.append(marks.text(first, last))
            most -= last - first
        return " … ".join(texts)

    def as_text(self, sentences: Mapping[str, str] | None = None) -> str:
        """`sentences` replace those of some facts, by `fact_uuid`."""
        lines = []
        for fact in self.facts[:_LISTED]:
            sentence = clipped((sentences or {}).get(fact.fact_uuid, fact.sentence), _LINE_CHARS)
            lines.append(f"{sentence} ({dates})" if (dates := validity_text(fact)) else sentence)
        if self.entities and not self.facts:
            lines.append(clipped(", ".join(entity.name for entity in self.entities[: 2 * _LISTED]), _LINE_CHARS))
        for part in self.parts[:_LISTED]:
            words = self.quote(part.episode, _LINE_CHARS, part.passage.span)
            lines.append(f"{short_time(part.episode.valid_at)}{self.place_of(part)}: {words}")
        lines += (clipped(f"{name}: {value}", _LINE_CHARS) for name, value in self.figures.items())
        return "\n".join([self.note or self._tally(), *(" ".join(line.split()) for line in lines)])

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
        if self.weak and len(self.weak) == len(self.facts) + len(self.entities) + len(self.episodes):
            return f"Found no close match. The nearest: {listed}."
        return f"Found {listed}, and there are more." if self.is_partial else f"Found {listed}."


def sources_of(facts: Sequence[AnyFact]) -> list[str]:
    """Gives the first few source episodes of each fact, which go with it wherever it is shown or cited."""
    return [uuid for fact in facts for uuid in _cited_sources(fact)]


def _cited_sources(fact: AnyFact) -> Sequence[str]:
    """Of many, the first and the latest, among which is a document's version in force."""
    uuids = fact.episode_uuids
    return (*uuids[:1], *uuids[1:][1 - SOURCES_A_FACT :]) if fact.shelf else uuids[:SOURCES_A_FACT]


def counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def clipped(text: str, most: int, one_line: bool = False) -> str:
    short = text if len(text) <= most else f"{text[:most]}…"
    return " ".join(short.split()) if one_line else short


def short_time(instant: Instant) -> str:
    return date_text(instant)
