"""Scores a chain of relations as a reading of a question: each hop needs a word, and each word a use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from typing import NamedTuple

from memory.common.direction import Direction
from memory.common.terms import stem
from memory.engines.local.ask import question_words as en
from memory.engines.local.ask.linking import is_unspaced
from memory.engines.local.ask.parse_question import Asks, Phrasing, Word
from memory.engines.local.ask.question_words import Sort
from memory.engines.local.ask.relation_profiles import End, Relation
from memory.engines.local.ask.relation_words import Cue, Phase, everyday_meaning
from memory.engines.local.ask.word_match import SAME_SUBJECT, Likeness, Match, names_a_relation

# A word of a relation's name earns 1. The rest are set against that.
_HOP_COST = 0.3
_BACKWARDS_COST = 0.15
_DOUBT_COST = 0.8
_SHARING_GAIN = 0.7
# How well a noun must fit some entities to be plainly their kind, and to be likely so.
_PLAIN_FIT, _LIKELY_FIT = 0.7, 0.45
_MOST_OPTIONS = 4
# The sorts that a question word wants, and those that cannot answer it.
_WANTS = {
    Asks.WHO: (Sort.PERSON, Sort.PLACE | Sort.TIME | Sort.NUMBER | Sort.ROLE),
    Asks.WHERE: (Sort.PLACE | Sort.ORGANIZATION, Sort.PERSON | Sort.TIME | Sort.NUMBER | Sort.ROLE),
    Asks.WHEN: (Sort.TIME, Sort(0)),
}


class Leg(NamedTuple):
    """One hop of a reading."""

    key: str
    relation: Relation
    direction: Direction

    @property
    def end(self) -> End:
        return self.relation.end(self.direction)

    def undoes(self, other: "Leg") -> bool:
        return self.key == other.key and self.direction is not other.direction


class Support(NamedTuple):
    """Why a hop is taken: a word that names its relation, a noun for where it arrives, or only the grammar."""

    gain: float
    word: Word | None = None
    match: Match | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    phrasing: Phrasing
    legs: tuple[Leg, ...]
    supports: tuple[Support, ...]
    score: float
    # The words that it leaves unexplained, or takes out of order. With any, it answers another question.
    doubts: tuple[str, ...]

    def __str__(self) -> str:
        arrows = ("-{}-> ?" if leg.direction is Direction.OUT else "<-{}- ?" for leg in self.legs)
        hops = (arrow.format(leg.relation.name) for arrow, leg in zip(arrows, self.legs, strict=True))
        return " ".join((self.phrasing.topic.name, *hops))

    @property
    def phases(self) -> list[Phase]:
        return [
            (word and word.phase) or (match.cue.phase if match else Phase.HOLDS) for _, word, match in self.supports
        ]


class Scorer:
    def __init__(self, phrasing: Phrasing, likeness: Likeness) -> None:
        self._phrasing = phrasing
        self._likeness = likeness
        self._matches: dict[tuple[int, str], list[Match]] = {}
        self._may_share = phrasing.must_share or phrasing.hints_at_sharing or "with" in phrasing.said

    def best(self, legs: tuple[Leg, ...], whole: bool = True) -> Reading | None:
        """None if some hop has no support. Unless `whole`, more hops are to follow."""
        options = [
            sorted(self._supports(legs, hop, whole), key=lambda support: -support.gain)[:_MOST_OPTIONS]
            + self._wordless(legs, hop, whole)
            for hop in range(len(legs))
        ]
        readings = (self._reading(legs, supports) for supports in product(*options) if _is_sound(legs, supports))
        return max(readings, key=lambda reading: reading.score, default=None)

    def _supports(self, legs: tuple[Leg, ...], hop: int, whole: bool) -> Iterator[Support]:
        last, paired = whole and hop == len(legs) - 1, _is_paired(legs, hop) or not whole
        for word in self._phrasing.words:
            if (word.asked and not last) or (word.about_topic and stem(word.text) in en.SORT_OF_NOUN):
                continue
            if named := self._naming(word, legs[hop], paired and self._may_share):
                yield named
            elif word.root in en.VAGUE_ROOTS:
                yield Support(_HOP_COST + 0.1 * self._likeness.nearness(word, legs[hop].relation), word)
            elif word.noun and not word.about_topic:
                fit = self._likeness.fit(word, legs[hop].end) or 0
                # What is asked for by its kind alone must be plainly of that kind.
                if fit >= (_PLAIN_FIT if last or word.relational else _LIKELY_FIT):
                    yield Support(0.4 * fit + 0.05 * _is_paired(legs, hop), word)

    def _wordless(self, legs: tuple[Leg, ...], hop: int, whole: bool) -> list[Support]:
        if self._may_share and (_is_paired(legs, hop) or (not whole and hop == len(legs) - 1)):
            return [Support(0.1)]
        asks, leg = self._phrasing.asks, legs[hop]
        placed = asks is Asks.WHERE and leg.end.sort is Sort.PLACE
        staffed = asks is Asks.WHO and self._phrasing.before_topic in ("in", "at", "on")
        # Those who are "on" a team are its members, before whoever leads or owns it.
        meaning = everyday_meaning(leg.relation.name)
        members = bool(meaning and meaning[0].name in ("member_of", "works_at")) and Sort.PERSON in leg.end.sort
        staffed = staffed and (members or leg.end.sort is Sort.PERSON)
        support = Support(0.3 * (staffed and members))
        return [support] if whole and hop == len(legs) - 1 and (placed or staffed) and not leg.relation.lasting else []

    def _naming(self, word: Word, leg: Leg, sharing: bool = False) -> Support | None:
        """The word as the name of the hop's relation, if it can be read in the hop's direction."""
        key, relation = (word.place, leg.key), leg.relation
        if key not in self._matches:
            self._matches[key] = self._likeness.matches(word, relation)
        options = []
        for match in self._matches[key]:
            cue = match.cue
            if match.misplaced and not (sharing and word.preposition == "with"):
                continue
            agent = word.inner_is_agent and not (word.passive and not cue.prepositions)
            # Chinese names do not show whether they are verbs or nouns. Either way, they read from left to right.
            agent |= is_unspaced(cue.text) and (word.relational or word.asked) and word.after_topic
            forward = relation.symmetric or (agent == cue.source_is_agent) == (leg.direction is Direction.OUT)
            gain = match.strength + self._placing(cue.prepositions, word)
            if forward:
                options.append(Support(gain, word, match))
            elif (
                relation.lopsided
                and not (word.noun and (cue.noun or word.relational))
                and not self._is_plain(word, cue)
            ):
                # "X features in Y" and "Y features X" say the same, but the owner of X is never what X owns.
                backwards = 2 * _BACKWARDS_COST if word.noun else _BACKWARDS_COST
                options.append(Support(gain - backwards, word, match))
        return max(options, key=lambda support: support.gain, default=None)

    def _is_plain(self, word: Word, cue: Cue) -> bool:
        """In "Who owns X?" the order of the words is all that says which end is asked for, so it must be kept."""
        bare = not (word.noun or word.preposition or word.passive or cue.noun or cue.prepositions)
        alone = len(self._phrasing.words) == 1 and self._phrasing.asks in (Asks.WHO, Asks.WHAT, Asks.WHETHER)
        return bare and alone and word.root == cue.root

    def _placing(self, prepositions: frozenset[str], word: Word) -> float:
        """The word "where" stands for "at" or "in", so "Where does X work?" is not about what X works on."""
        if self._phrasing.asks is not Asks.WHERE or word.preposition or word.noun or not prepositions:
            return 0
        return -0.3 if prepositions.isdisjoint(("at", "in", "from", "for")) else 0

    def _reading(self, legs: tuple[Leg, ...], supports: tuple[Support, ...]) -> Reading:
        phrasing = self._phrasing
        score = sum(support.gain - _HOP_COST for support in supports)
        doubts = [*_out_of_order(legs, supports)]
        # The entities along the path that a noun has already described, by their place on it.
        described = {
            hop + 1 for hop, (_, word, _) in enumerate(supports) if word and word.noun and not word.inner_is_agent
        }
        used = {support.word for support in supports}
        for word in sorted((word for word in phrasing.words if word not in used), key=lambda word: not word.asked):
            gain = self._spare_use(word, legs, supports, described)
            score += gain or 0
            doubts += [word.text] * (gain is None)
        if any(_is_paired(legs, hop) for hop in range(len(legs))):
            with_whom = phrasing.asks is Asks.WHO and "with" in phrasing.said
            # "Who else works at X?" wants more people, and not the other places where they work.
            hinted = phrasing.hints_at_sharing and (phrasing.asks is not Asks.WHO or Sort.PERSON in legs[-1].end.sort)
            score += _SHARING_GAIN if phrasing.must_share or hinted else 0.25 * with_whom
        elif phrasing.must_share:
            doubts += sorted(phrasing.said & en.SHARING)
        doubts += self._lacking_preposition(legs[-1], supports[-1])
        if phrasing.asks in _WANTS and not phrasing.anchors:
            (wanted, excluded), sort = _WANTS[phrasing.asks], legs[-1].end.sort
            score += 0.25 * (sort in wanted)
            doubts += [phrasing.asks.name.lower()] * (sort in excluded)
        return Reading(phrasing, legs, supports, score - _DOUBT_COST * len(doubts), tuple(doubts))

    def _lacking_preposition(self, leg: Leg, support: Support) -> list[str]:
        """Where X studied does not say what X studied."""
        phrasing, (_, word, match) = self._phrasing, support
        if not (word and match and match.cue.prepositions and word.inner_is_agent and phrasing.asks is Asks.WHAT):
            return []
        fits = [self._likeness.fit(other, leg.end) or 0 for other in phrasing.words if other.noun and other != word]
        return [] if word.preposition or word.noun or max(fits, default=0) >= _PLAIN_FIT else [word.text]

    def _spare_use(
        self, word: Word, legs: tuple[Leg, ...], supports: tuple[Support, ...], described: set[int]
    ) -> float | None:
        """What a word earns that no hop rests on; None if the reading has no use for it."""
        if word.proper or word.text in en.NEGATIONS:
            return None
        gains = []
        for hop, (leg, support) in enumerate(zip(legs, supports, strict=True)):
            again = self._naming(word, leg)
            if again and again.match and support.word and (not word.asked or hop == len(legs) - 1):
                other_part = support.match is not None and again.match.cue.root != support.match.cue.root
                # "The boss of X's boss" is two hops, and never one said twice.
                if not (word.relational and support.word.relational and abs(word.place - support.word.place) > 1):
                    gains.append(again.gain * (0.85 if other_part else 0.3))
        if gains:
            return max(gains)
        if word.about_topic:
            return 0.3
        if (gain := self._as_kind(word, legs, described)) is not None:
            return gain
        return -0.2 if self._is_harmless(word, legs, supports) else None

    def _as_kind(self, word: Word, legs: tuple[Leg, ...], described: set[int]) -> float | None:
        """Takes a noun for the kind of an entity on the path, as "city" in "Which city does X live in?"."""
        places = [len(legs)] if word.asked else range(1, len(legs) + 1)
        fits = {place: self._likeness.fit(word, legs[place - 1].end) for place in places if place not in described}
        if not (word.noun or word.modifier) or not fits:
            return None
        place = max(fits, key=lambda place: fits[place] or 0)
        fit, is_sort = fits[place], stem(word.text) in en.SORT_OF_NOUN
        means_more = word.relational or word.root in en.SYNONYMS
        means_more |= not is_sort and names_a_relation(word.text, self._likeness.relation_keys)
        if (fit or 0) < (_PLAIN_FIT if means_more else 0 if word.noun else _LIKELY_FIT) or (
            fit == 0 and word.asked and not is_sort
        ):
            return None
        described.add(place)
        return 0.15 + 0.4 * (fit or 0)

    def _is_harmless(self, word: Word, legs: tuple[Leg, ...], supports: tuple[Support, ...]) -> bool:
        if self._phrasing.asks is Asks.WHEN and en.SORT_OF_NOUN.get(stem(word.text)) is Sort.TIME:
            return True
        follows_cue = any(support.word and support.word.place == word.place - 1 for support in supports)
        if word.root in en.VAGUE_ROOTS or (word.root in en.FILLER_ROOTS and follows_cue):
            return True
        if word.relational or word.asked or names_a_relation(word.text, self._likeness.relation_keys):
            return False
        named = [
            (leg, support.word) for leg, support in zip(legs, supports, strict=True) if support.word and support.match
        ]
        # It rounds off a phrase, as in "sign the contract" or "prizes won".
        fits_after = [(leg, cue) for leg, cue in named if not cue.noun or en.is_past(word.text)]
        just_before = [leg.relation for leg, cue in fits_after if 0 < word.place - cue.place <= 2]
        if any(self._likeness.nearness(word, relation) >= SAME_SUBJECT for relation in just_before):
            return True
        # Where a noun has named the relation, a verb adds little: "What language does X speak?"
        return not word.noun and not word.modifier and any(cue.asked or cue.shared for _, cue in named)


def _is_paired(legs: Sequence[Leg], hop: int) -> bool:
    """Whether it is half of a step out and back along one relation, to others that have the same thing."""
    return any(legs[hop].undoes(other) for other in (*legs[max(hop - 1, 0) : hop], *legs[hop + 1 : hop + 2]))


def _is_sound(legs: Sequence[Leg], supports: Sequence[Support]) -> bool:
    places = [support.word.place for support in supports if support.word]
    # What a lopsided relation leads to cannot have that relation in turn.
    twice = any(leg.relation.lopsided and leg == after for leg, after in pairwise(legs))
    return len(places) == len(set(places)) and len(places) >= len(legs) - 1 and not twice


def _out_of_order(legs: Sequence[Leg], supports: Sequence[Support]) -> Iterator[str]:
    for inner, outer in combinations(range(len(legs)), 2):
        near, far = supports[inner].word, supports[outer].word
        if near and far and near.rank > far.rank and not (outer == inner + 1 and legs[inner].undoes(legs[outer])):
            yield far.text
    for hop, support in enumerate(supports):
        if support.word and support.word.shared and not (hop + 1 < len(legs) and legs[hop].undoes(legs[hop + 1])):
            yield support.word.text
