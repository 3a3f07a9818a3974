"""A reading: a chain of relations from the question's topic, taken as what the question means."""

from dataclasses import dataclass
from typing import NamedTuple

from memory.common.direction import Direction
from memory.engines.local.ask.parse_question import ParsedQuestion, Word
from memory.engines.local.ask.relation_profiles import EndProfile, RelationProfile
from memory.engines.local.ask.relation_words import Cue, Phase


class Leg(NamedTuple):
    """One hop of a reading: a relation, and the direction in which it is followed."""

    key: str
    relation: RelationProfile
    direction: Direction
    # It leads back to the topic, and nowhere else.
    returns: bool = False

    @property
    def start(self) -> EndProfile:
        return self.relation.source if self.direction is Direction.OUT else self.relation.target

    @property
    def end(self) -> EndProfile:
        return self.relation.target if self.direction is Direction.OUT else self.relation.source

    def reverses(self, other: "Leg") -> bool:
        return self.key == other.key and self.direction is not other.direction


class Support(NamedTuple):
    """Why a hop is taken: a word that names its relation, a noun for where it arrives, or only the grammar."""

    gain: float
    word: Word | None = None
    cue: Cue | None = None
    doubt: float = 0
    # The word is taken for a title, such as "CTO", which only the facts can bear out.
    is_title: bool = False


@dataclass(frozen=True, slots=True)
class Reading:
    question: ParsedQuestion
    legs: tuple[Leg, ...]
    supports: tuple[Support, ...]
    score: float
    # How much its words speak against it, and the one that does so most. At 1, it answers some other question.
    doubt: float
    most_doubted: str
    # Nouns that must be found true of the entity that a hop arrives at, each after the hop's number.
    claims: tuple[tuple[int, Word], ...]

    def __str__(self) -> str:
        arrows = ("-{}-> ?" if leg.direction is Direction.OUT else "<-{}- ?" for leg in self.legs)
        hops = (arrow.format(leg.relation.name) for arrow, leg in zip(arrows, self.legs, strict=True))
        return " ".join((self.question.topic.name, *hops))

    @property
    def phases(self) -> list[Phase]:
        return [(word and word.phase) or (cue.phase if cue else Phase.HOLDS) for _, word, cue, *_ in self.supports]
