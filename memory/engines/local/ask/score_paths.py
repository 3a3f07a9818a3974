"""Scores a chain of relations against a question: each hop needs a word to support it, and each word a use.

For "Where does Ana's boss work?", the path Ana -reports_to-> ? -works_at-> ? uses both "boss" and "work". The path Ana
-works_at-> ? leaves "boss" unexplained, so it scores lower and is never walked.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from typing import NamedTuple

from memory.common.direction import Direction
from memory.common.terms import stem
from memory.engines.local.ask.entity_linking import is_unspaced
from memory.engines.local.ask.parse_question import Asks, ParsedQuestion, Word
from memory.engines.local.ask.question_words import (
    CATEGORY_OF_NOUN,
    FILLER_ROOTS,
    NEGATIONS,
    SHARING,
    SYNONYMS,
    VAGUE_ROOTS,
    Category,
    is_past,
)
from memory.engines.local.ask.relation_profiles import EndProfile, RelationProfile
from memory.engines.local.ask.relation_words import Cue, Phase, everyday_meaning
from memory.engines.local.ask.word_match import SAME_SUBJECT, Match, WordMatcher, names_a_relation

# Scores are relative to the 1 that a word of a relation's own name earns.
_HOP_COST = 0.3
_BACKWARDS_COST = 0.15
_UNEXPLAINED_COST = 0.8
_SHARING_GAIN = 0.7
# How well a noun must fit some entities to be plainly their kind, and to be likely so.
_PLAIN_FIT, _LIKELY_FIT = 0.7, 0.45
_MOST_OPTIONS = 4
# The categories that a question word wants, and those that cannot answer it.
_ANSWER_CATEGORIES = {
    Asks.WHO: (Category.PERSON, Category.PLACE | Category.TIME | Category.NUMBER | Category.ROLE),
    Asks.WHERE: (
        Category.PLACE | Category.ORGANIZATION,
        Category.PERSON | Category.TIME | Category.NUMBER | Category.ROLE,
    ),
    Asks.WHEN: (Category.TIME, Category(0)),
}


class Leg(NamedTuple):
    """One hop of a candidate path: a relation, and the direction in which it is followed."""

    key: str
    relation: RelationProfile
    direction: Direction

    @property
    def end(self) -> EndProfile:
        return self.relation.end(self.direction)

    def reverses(self, other: "Leg") -> bool:
        return self.key == other.key and self.direction is not other.direction


class Support(NamedTuple):
    """Why a hop is taken: a word that names its relation, a noun for where it arrives, or only the grammar."""

    gain: float
    word: Word | None = None
    match: Match | None = None


@dataclass(frozen=True, slots=True)
class CandidatePath:
    """A chain of relations from the topic, scored as one interpretation of the question."""

    question: ParsedQuestion
    legs: tuple[Leg, ...]
    supports: tuple[Support, ...]
    score: float
    # The words that it has no use for, or takes out of order. With any, it answers some other question.
    unexplained: tuple[str, ...]

    def __str__(self) -> str:
        arrows = ("-{}-> ?" if leg.direction is Direction.OUT else "<-{}- ?" for leg in self.legs)
        hops = (arrow.format(leg.relation.name) for arrow, leg in zip(arrows, self.legs, strict=True))
        return " ".join((self.question.topic.name, *hops))

    @property
    def phases(self) -> list[Phase]:
        return [
            (word and word.phase) or (match.cue.phase if match else Phase.HOLDS) for _, word, match in self.supports
        ]


class PathScorer:
    def __init__(self, question: ParsedQuestion, matcher: WordMatcher) -> None:
        self._question = question
        self._matcher = matcher
        self._matches: dict[tuple[int, str], list[Match]] = {}
        self._may_share = question.must_share or question.hints_at_sharing or "with" in question.plain_words

    def best(self, legs: tuple[Leg, ...], complete: bool = True) -> CandidatePath | None:
        """Scores the best assignment of words to hops, or returns None if there is no valid one.

        Unless `complete`, the path is a prefix that more hops will follow.
        """
        options = [
            sorted(self._word_supports(legs, hop, complete), key=lambda support: -support.gain)[:_MOST_OPTIONS]
            + self._implied_supports(legs, hop, complete)
            for hop in range(len(legs))
        ]
        candidates = (self._score(legs, supports) for supports in product(*options) if _is_valid(legs, supports))
        return max(candidates, key=lambda candidate: candidate.score, default=None)

    def _word_supports(self, legs: tuple[Leg, ...], hop: int, complete: bool) -> Iterator[Support]:
        last, out_and_back = complete and hop == len(legs) - 1, _is_out_and_back(legs, hop) or not complete
        for word in self._question.words:
            if (word.asked and not last) or (word.about_topic and stem(word.text) in CATEGORY_OF_NOUN):
                continue
            if named := self._as_relation_name(word, legs[hop], out_and_back and self._may_share):
                yield named
            elif word.root in VAGUE_ROOTS:
                yield Support(_HOP_COST + 0.1 * self._matcher.similarity(word, legs[hop].relation), word)
            elif word.noun and not word.about_topic:
                fit = self._matcher.fit(word, legs[hop].end) or 0
                # What is asked for by its kind alone must be plainly of that kind.
                if fit >= (_PLAIN_FIT if last or word.relational else _LIKELY_FIT):
                    yield Support(0.4 * fit + 0.05 * _is_out_and_back(legs, hop), word)

    def _implied_supports(self, legs: tuple[Leg, ...], hop: int, complete: bool) -> list[Support]:
        """Supports a hop that no word names but the question's form implies, as in "Where is X?" or "Who is at X?"."""
        if self._may_share and (_is_out_and_back(legs, hop) or (not complete and hop == len(legs) - 1)):
            return [Support(0.1)]
        asks, leg = self._question.asks, legs[hop]
        asks_location = asks is Asks.WHERE and leg.end.category is Category.PLACE
        asks_members = asks is Asks.WHO and self._question.before_topic in ("in", "at", "on")
        # Those who are "on" a team are its members, before whoever leads or owns it.
        meaning = everyday_meaning(leg.relation.name)
        members = bool(meaning and meaning[0].name in ("member_of", "works_at")) and Category.PERSON in leg.end.category
        asks_members = asks_members and (members or leg.end.category is Category.PERSON)
        support = Support(0.3 * (asks_members and members))
        return (
            [support]
            if complete and hop == len(legs) - 1 and (asks_location or asks_members) and not leg.relation.lasting
            else []
        )

    def _as_relation_name(self, word: Word, leg: Leg, sharing: bool = False) -> Support | None:
        """Takes the word as naming the hop's relation, if it can be read in the hop's direction."""
        key, relation = (word.position, leg.key), leg.relation
        if key not in self._matches:
            self._matches[key] = self._matcher.matches(word, relation)
        options = []
        for match in self._matches[key]:
            cue = match.cue
            if match.wrong_preposition and not (sharing and word.preposition == "with"):
                continue
            agent = word.inner_is_agent and not (word.passive and not cue.prepositions)
            # Chinese names do not show whether they are verbs or nouns. Either way, they read from left to right.
            agent |= is_unspaced(cue.text) and (word.relational or word.asked) and word.after_topic
            forward = relation.symmetric or (agent == cue.source_is_agent) == (leg.direction is Direction.OUT)
            gain = match.strength + self._where_penalty(cue.prepositions, word)
            if forward or relation.has_values:
                options.append(Support(gain, word, match))
            elif (
                relation.ends_differ
                and not (word.noun and (cue.noun or word.relational))
                and not self._is_bare_verb(word, cue)
            ):
                # "X features in Y" and "Y features X" say the same, but the owner of X is never what X owns.
                backwards = 2 * _BACKWARDS_COST if word.noun else _BACKWARDS_COST
                options.append(Support(gain - backwards, word, match))
        return max(options, key=lambda support: support.gain, default=None)

    def _is_bare_verb(self, word: Word, cue: Cue) -> bool:
        """In "Who owns X?" the order of the words is all that says which end is asked for, so it must be kept."""
        bare = not (word.noun or word.preposition or word.passive or cue.noun or cue.prepositions)
        alone = len(self._question.words) == 1 and self._question.asks in (Asks.WHO, Asks.WHAT, Asks.WHETHER)
        return bare and alone and word.root == cue.root

    def _where_penalty(self, prepositions: frozenset[str], word: Word) -> float:
        """The word "where" stands for "at" or "in", so "Where does X work?" is not about what X works on."""
        if self._question.asks is not Asks.WHERE or word.preposition or word.noun or not prepositions:
            return 0
        return -0.3 if prepositions.isdisjoint(("at", "in", "from", "for")) else 0

    def _score(self, legs: tuple[Leg, ...], supports: tuple[Support, ...]) -> CandidatePath:
        question = self._question
        score = sum(support.gain - _HOP_COST for support in supports)
        unexplained = [*_out_of_order(legs, supports)]
        # The entities along the path that a noun has already described, by their position on it.
        described = {
            hop + 1 for hop, (_, word, _) in enumerate(supports) if word and word.noun and not word.inner_is_agent
        }
        used = {support.word for support in supports}
        for word in sorted((word for word in question.words if word not in used), key=lambda word: not word.asked):
            gain = self._leftover_gain(word, legs, supports, described)
            score += gain or 0
            unexplained += [word.text] * (gain is None)
        if any(_is_out_and_back(legs, hop) for hop in range(len(legs))):
            with_whom = question.asks is Asks.WHO and "with" in question.plain_words
            # "Who else works at X?" wants more people, and not the other places where they work.
            hinted = question.hints_at_sharing and (
                question.asks is not Asks.WHO or Category.PERSON in legs[-1].end.category
            )
            score += _SHARING_GAIN if question.must_share or hinted else 0.25 * with_whom
        elif question.must_share:
            unexplained += sorted(question.plain_words & SHARING)
        unexplained += self._lacking_preposition(legs[-1], supports[-1])
        if question.asks in _ANSWER_CATEGORIES and not question.anchors:
            (wanted, excluded), category = _ANSWER_CATEGORIES[question.asks], legs[-1].end.category
            score += 0.25 * (category in wanted)
            unexplained += [question.asks.name.lower()] * (category in excluded)
        return CandidatePath(question, legs, supports, score - _UNEXPLAINED_COST * len(unexplained), tuple(unexplained))

    def _lacking_preposition(self, leg: Leg, support: Support) -> list[str]:
        """Flags a verb that lacks its cue's preposition: `studied_at` does not answer "What did X study?"."""
        question, (_, word, match) = self._question, support
        if not (word and match and match.cue.prepositions and word.inner_is_agent and question.asks is Asks.WHAT):
            return []
        fits = [self._matcher.fit(other, leg.end) or 0 for other in question.words if other.noun and other != word]
        return [] if word.preposition or word.noun or max(fits, default=0) >= _PLAIN_FIT else [word.text]

    def _leftover_gain(
        self, word: Word, legs: tuple[Leg, ...], supports: tuple[Support, ...], described: set[int]
    ) -> float | None:
        """Returns what a word earns when it supports no hop, or None if the path has no use for it."""
        if word.proper or word.text in NEGATIONS:
            return None
        gains = []
        for hop, (leg, support) in enumerate(zip(legs, supports, strict=True)):
            again = self._as_relation_name(word, leg)
            if again and again.match and support.word and (not word.asked or hop == len(legs) - 1):
                other_part = support.match is not None and again.match.cue.root != support.match.cue.root
                # "The boss of X's boss" is two hops, and never one said twice.
                if not (word.relational and support.word.relational and abs(word.position - support.word.position) > 1):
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
        positions = [len(legs)] if word.asked else range(1, len(legs) + 1)
        fits = {
            position: self._matcher.fit(word, legs[position - 1].end)
            for position in positions
            if position not in described
        }
        if not (word.noun or word.modifier) or not fits:
            return None
        position = max(fits, key=lambda position: fits[position] or 0)
        fit, is_category = fits[position], stem(word.text) in CATEGORY_OF_NOUN
        means_more = word.relational or word.root in SYNONYMS
        means_more |= not is_category and names_a_relation(word.text, self._matcher.relation_keys)
        if (fit or 0) < (_PLAIN_FIT if means_more else 0 if word.noun else _LIKELY_FIT) or (
            fit == 0 and word.asked and not is_category
        ):
            return None
        described.add(position)
        return 0.15 + 0.4 * (fit or 0)

    def _is_harmless(self, word: Word, legs: tuple[Leg, ...], supports: tuple[Support, ...]) -> bool:
        """Whether the word can be ignored without changing what the question asks."""
        if self._question.asks is Asks.WHEN and CATEGORY_OF_NOUN.get(stem(word.text)) is Category.TIME:
            return True
        follows_cue = any(support.word and support.word.position == word.position - 1 for support in supports)
        if word.root in VAGUE_ROOTS or (word.root in FILLER_ROOTS and follows_cue):
            return True
        if word.relational or word.asked or names_a_relation(word.text, self._matcher.relation_keys):
            return False
        named = [
            (leg, support.word) for leg, support in zip(legs, supports, strict=True) if support.word and support.match
        ]
        # It rounds off a phrase, as in "sign the contract" or "prizes won".
        fits_after = [(leg, cue) for leg, cue in named if not cue.noun or is_past(word.text)]
        just_before = [leg.relation for leg, cue in fits_after if 0 < word.position - cue.position <= 2]
        if any(self._matcher.similarity(word, relation) >= SAME_SUBJECT for relation in just_before):
            return True
        # Where a noun has named the relation, a verb adds little: "What language does X speak?"
        return not word.noun and not word.modifier and any(cue.asked or cue.shared for _, cue in named)


def _is_out_and_back(legs: Sequence[Leg], hop: int) -> bool:
    """Whether the hop is half of a step out and back along one relation, as from Ana to her colleagues."""
    return any(legs[hop].reverses(other) for other in (*legs[max(hop - 1, 0) : hop], *legs[hop + 1 : hop + 2]))


def _is_valid(legs: Sequence[Leg], supports: Sequence[Support]) -> bool:
    positions = [support.word.position for support in supports if support.word]
    # If a relation's ends differ in kind, what it leads to cannot have that relation in turn.
    twice = any(leg.relation.ends_differ and leg == after for leg, after in pairwise(legs))
    return len(positions) == len(set(positions)) and len(positions) >= len(legs) - 1 and not twice


def _out_of_order(legs: Sequence[Leg], supports: Sequence[Support]) -> Iterator[str]:
    for inner, outer in combinations(range(len(legs)), 2):
        near, far = supports[inner].word, supports[outer].word
        if near and far and near.rank > far.rank and not (outer == inner + 1 and legs[inner].reverses(legs[outer])):
            yield far.text
    for hop, support in enumerate(supports):
        if support.word and support.word.shared and not (hop + 1 < len(legs) and legs[hop].reverses(legs[hop + 1])):
            yield support.word.text
