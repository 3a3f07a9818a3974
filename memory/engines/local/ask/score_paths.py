"""Scores a chain of relations against a question: each hop needs support, and a word with no use adds doubt.

For "Where does Ana's boss work?", the path Ana -works_at-> ? has no use for "boss". A noun in that place stands for a
hop, so it adds too much doubt to answer. An adjective would add little.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, product
from typing import NamedTuple

from memory.common.direction import Direction
from memory.engines.local.ask.parse_question import Asks, ParsedQuestion, Word
from memory.engines.local.ask.question_words import FILLER_ROOTS, LIGHT_ROOTS, SYNONYMS, Category, is_agent_noun
from memory.engines.local.ask.readings import Leg, Reading, Support
from memory.engines.local.ask.word_match import WordMatcher
from memory.engines.local.ingest.lexicon.nouns import is_role
from memory.english.lexicon import singular
from memory.english.words import BE, HAVE

# Scores are relative to the 1 that a word of a relation's own name earns.
_HOP_COST, _DOUBT_COST = 0.3, 0.8
_SHARING_GAIN, _TITLE_GAIN = 0.7, 0.78
# How well a noun must fit some entities to be plainly their kind, and to be likely so.
_PLAIN_FIT, _LIKELY_FIT = 0.7, 0.45
_MOST_OPTIONS = 3
_GENDERED = ("man", "men", "woman", "women")
_ABSTRACT = Category.TIME | Category.NUMBER | Category.ROLE | Category.CAUSE
# The categories that a question word wants, and those that cannot answer it.
_ANSWER_CATEGORIES = {
    Asks.WHO: (Category.PERSON, Category.PLACE | _ABSTRACT),
    Asks.WHERE: (Category.PLACE | Category.ORGANIZATION, Category.PERSON | _ABSTRACT),
    Asks.WHEN: (Category.TIME, Category(0)),
    Asks.WHAT: (~(Category.PLACE | Category.TIME), Category(0)),
}
_Legs = tuple[Leg, ...]
_Supports = tuple[Support, ...]


class _Use(NamedTuple):
    """What a reading makes of a word that supports no hop."""

    gain: float = 0
    doubt: float = 0
    # The hop that arrives at what the word describes, and whether the facts must bear that out.
    describes: int = -1
    is_claim: bool = False


class PathScorer:
    def __init__(self, question: ParsedQuestion, matcher: WordMatcher) -> None:
        self._question, self._matcher = question, matcher
        self._may_share = question.must_share or question.hints_at_sharing or "with" in question.plain_words

    def best(self, legs: _Legs, complete: bool = True) -> Reading | None:
        """Scores the best assignment of words to hops. Unless `complete`, more hops will follow these."""
        options = [
            sorted(self._word_supports(legs, hop, complete), key=lambda support: -support.gain)[:_MOST_OPTIONS]
            + self._implied_supports(legs, hop, complete)
            for hop in range(len(legs))
        ]
        readings = (self._score(legs, supports) for supports in product(*options) if _is_valid(legs, supports))
        return max(readings, key=lambda reading: reading.score, default=None)

    def _word_supports(self, legs: _Legs, hop: int, complete: bool) -> Iterator[Support]:
        leg, last, turns = legs[hop], complete and hop == len(legs) - 1, _is_out_and_back(legs, hop)
        for word in self._question.words:
            if (word.asked and not last) or (word.about_topic and not is_agent_noun(word.text)):
                continue
            named, sharing = self._matcher.naming(word, leg), word.preposition == "with" and (turns or not complete)
            if named and (sharing or not named.wrong_preposition):
                yield Support(named.strength, word, named.cue, named.doubt)
            elif word.noun and not (word.about_topic or word.modifier or (word.before_name and not word.asked)):
                fit = self._matcher.fit(word, leg.end) or 0
                # What is asked for by its kind alone must be plainly of that kind.
                if fit >= (_PLAIN_FIT if last or word.relational else _LIKELY_FIT):
                    yield Support(0.4 * fit + 0.05 * turns, word, doubt=0.3 * last)
                elif leg.relation.has_titles and leg.direction is Direction.IN and not (turns or word.category):
                    yield Support(_TITLE_GAIN, word, doubt=self._matcher.is_taken(word), is_title=True)

    def _implied_supports(self, legs: _Legs, hop: int, complete: bool) -> list[Support]:
        """Supports a hop that no word names but the question's form implies, as in "Where is X?" or "Who is at X?"."""
        question, leg, is_last = self._question, legs[hop], hop == len(legs) - 1
        if self._may_share and (_is_out_and_back(legs, hop) or (is_last and not complete)):
            return [Support(0.1)]
        # The relations `has` and `is` are named by words that otherwise only help a verb.
        name, is_out = leg.relation.words.removesuffix(" a"), leg.direction is Direction.OUT
        helpers = (
            HAVE
            if name in HAVE
            else BE
            if name in BE and (question.asks is Asks.WHETHER or not is_out)
            else frozenset()
        )
        is_object = len(legs) == 1 and question.before_topic in helpers and question.asks is not Asks.WHETHER
        if is_last and helpers & question.plain_words and is_out != is_object:
            return [Support(0.3)]
        asks_place = question.asks is Asks.WHERE and leg.end.category is Category.PLACE
        # Those who are "on" a team are its members, before whoever leads or owns it.
        members = leg.relation.everyday in ("member_of", "works_at") and Category.PERSON in leg.end.category
        asks_who = (question.asks is Asks.WHO or question.superlative) and question.before_topic in ("in", "at", "on")
        implied = asks_place or (asks_who and (members or leg.end.category is Category.PERSON))
        return [Support(0.3 * members, doubt=0.3)] if is_last and implied and not leg.relation.lasting else []

    def _score(self, legs: _Legs, supports: _Supports) -> Reading:
        question, category = self._question, legs[-1].end.category
        score = sum(support.gain - _HOP_COST for support in supports)
        doubts = [(one.doubt, one.word.text if one.word else "") for one in supports]
        used = {one.word: hop for hop, one in enumerate(supports) if one.word}
        claims = [(hop, word) for word, hop in used.items() if supports[hop].is_title]
        # The hops whose entity a noun has already described.
        described = {hop for word, hop in used.items() if word.noun and not word.inner_is_agent}
        for word in sorted(question.words, key=lambda word: (word.modifier, not word.asked, -word.position)):
            if word.modifier and (claimed := [at for at, head in claims if head.position == word.position + 1]):
                claims.append((claimed[0], word))
            elif word not in used:
                uses = self._leftover_uses(word, legs, supports, described)
                use = max(uses, key=lambda use: use.gain - _DOUBT_COST * use.doubt)
                score += use.gain
                doubts.append((use.doubt, word.text))
                described.add(use.describes)
                claims += [(use.describes, word)] * use.is_claim
        if any(_is_out_and_back(legs, hop) for hop in range(len(legs))):
            # "Who else works at X?" wants more people, and not the other places where they work.
            hinted = question.hints_at_sharing and (question.asks is not Asks.WHO or Category.PERSON in category)
            with_whom = question.asks is Asks.WHO and "with" in question.plain_words
            score += _SHARING_GAIN if question.must_share or hinted else 0.25 * with_whom
        elif question.must_share:
            doubts.append((1, "same"))
        if question.asks in _ANSWER_CATEGORIES and not question.anchors:
            wanted, excluded = _ANSWER_CATEGORIES[question.asks]
            score += 0.25 * (category in wanted) if question.asks is not Asks.WHAT else 0.05 * bool(category & wanted)
            # "Where is X's school?" is not answered by the school.
            named = question.asks is Asks.WHERE and len(legs) - 1 in described and category is Category.ORGANIZATION
            doubts.append((category in excluded or named, question.asks.name.lower()))
        doubts += ((1, text) for text in (*_out_of_order(legs, supports), *self._misfits(legs, supports[-1])))
        # A count or a "yes" does not show what was taken for granted.
        doubt = sum(amount for amount, _ in doubts) * (1.5 if question.asks in (Asks.HOW_MANY, Asks.WHETHER) else 1)
        return Reading(question, legs, supports, score - _DOUBT_COST * doubt, doubt, max(doubts)[1], tuple(claims))

    def _misfits(self, legs: _Legs, last: Support) -> Iterator[str]:
        question, leg, word = self._question, legs[-1], last.word
        if question.asks is Asks.WHY and leg.end.category is not Category.CAUSE:
            yield "why"
        # A missing fact proves nothing, so a denial needs a relation that states it, such as `does_not_eat`.
        denies = any(one.relation.is_negative for one in legs)
        if question.is_negative != denies and (question.is_negative or question.asks is not Asks.WHETHER):
            yield "not"
        # `studied_at` does not answer "What did X study?".
        if word and last.cue and last.cue.prepositions and word.inner_is_agent and question.asks is Asks.WHAT:
            fits = [self._matcher.fit(other, leg.end) or 0 for other in question.words if other.noun and other != word]
            if not (word.preposition or word.noun or max(fits, default=0) >= _PLAIN_FIT):
                yield word.text

    def _leftover_uses(self, word: Word, legs: _Legs, supports: _Supports, described: set[int]) -> Iterator[_Use]:
        related = max(self._matcher.relatedness(word, leg.relation) for leg in legs)
        yield _Use(0.3 * word.about_topic, 1 if word.proper else self._doubt(word, supports, related))
        for hop, (leg, support) in enumerate(zip(legs, supports, strict=True)):
            if word.asked and hop < len(legs) - 1:
                continue
            first, again = support.word, None if word.proper else self._matcher.naming(word, leg)
            gap = abs(word.position - first.position) if first else 0
            if first and support.is_title and gap <= 1 + (first.preposition == "of") and not word.verb:
                yield _Use(0.1, describes=hop, is_claim=True)
            elif first and again and (not again.doubt or gap == 1):
                if support.cue != again.cue and {support.cue, again.cue} <= set(leg.relation.own_cues):
                    yield _Use(0.85 * again.strength)
                # "The boss of X's boss" is two hops, and never one said twice.
                elif not (word.noun and first.noun and gap > 1):
                    yield _Use(0.3 * again.strength)
            if word.noun and hop not in described and not word.proper:
                yield from self._as_kind(word, leg, hop, related)

    def _as_kind(self, word: Word, leg: Leg, hop: int, related: float) -> Iterator[_Use]:
        """Takes a noun for the kind of entity that the hop arrives at, as "city" in "Which city does X live in?"."""
        fit, asks = self._matcher.fit(word, leg.end), self._question.asks
        means_more = word.relational or word.root in SYNONYMS or (not word.category and self._matcher.is_taken(word))
        # The values of `allergic_to` are of many kinds, so "what food" is checked against each.
        means_more &= not (word.asked and leg.relation.has_any_values)
        if (fit or 0) >= (_PLAIN_FIT if means_more else _LIKELY_FIT if word.modifier else 0):
            # Some of those who work at a firm are engineers, and the facts must say which.
            unproven = (fit or 0) < _PLAIN_FIT and related < 1 and is_agent_noun(word.text)
            is_claim = not word.category and (
                unproven
                or (is_role(singular(word.text)) and (fit or 0) < _PLAIN_FIT)
                or word.text in _GENDERED
                or asks is Asks.WHETHER
                or (asks is Asks.WHEN and word.after_topic)
                or (fit is not None and max(fit, related) < 0.25)
            )
            yield _Use(-0.2 if is_claim else 0.15 + 0.4 * (fit or 0), 0, hop, is_claim)

    def _doubt(self, word: Word, supports: _Supports, related: float) -> float:
        """How likely it is that ignoring the word changes what the question asks."""
        last, is_taken = supports[-1].word, self._matcher.is_taken(word)
        # The words that name relations, by how far after each this one comes.
        after = {word.position - one.word.position: one.word for one in supports if one.word and one.cue}
        # "Phone NUMBER", "TYPE of religion", and "What is X's dog CALLED?".
        is_filler = word.root in FILLER_ROOTS and not after.keys().isdisjoint((1, -2))
        if is_filler or word.about_topic or (self._question.asks is Asks.WHEN and word.category is Category.TIME):
            return 0
        if word.before_name and not word.asked:
            return 0.2
        if word.modifier and not word.verb:
            # In "favourite city" the noun says little, so the adjective says much.
            return 0.7 - 0.6 * related + 0.4 * (is_taken or (-1 in after and bool(after[-1].category)))
        if word.asked and last and last.asked and supports[-1].cue and not is_taken:
            # "Which ethnic GROUP", and "Is it red or BLUE?".
            return 0.5 - 0.4 * related
        if word.relational or word.asked or is_taken:
            return 1
        if not word.verb:
            # An adverb, or a noun that rounds off a phrase: "sign the CONTRACT".
            rounds_off = any(0 < gap <= 2 and cue.verb for gap, cue in after.items())
            return min(1.3 - related, 1) if word.noun and rounds_off else 1 if word.noun else 0.7 - 0.5 * related
        # "Who is KNOWN as", or a verb for a hop that the grammar implies.
        if word.preposition == "as" or (self._may_share and not all(one.word for one in supports)):
            return 0.5
        # Where a noun has named the relation, a verb adds little: "What language does X speak?"
        if last and last.noun and (last.asked or not last.relational):
            is_vague = bool(last.category) or not supports[-1].cue or last.is_someone
            return 0.4 if word.root in LIGHT_ROOTS else 0.8 + 0.4 * is_vague - 0.7 * related
        return 1


def _is_out_and_back(legs: Sequence[Leg], hop: int) -> bool:
    """Whether the hop is half of a step out and back along one relation, as from Ana to her colleagues."""
    return any(legs[hop].reverses(other) for other in (*legs[max(hop - 1, 0) : hop], *legs[hop + 1 : hop + 2]))


def _is_valid(legs: _Legs, supports: _Supports) -> bool:
    words = [support.word for support in supports if support.word]
    # If a relation's ends differ in kind, what it leads to cannot have that relation in turn.
    twice = any(leg.relation.ends_differ and leg == after for leg, after in pairwise(legs))
    spelled_out = not any(leg.returns for leg in legs) or all(one.word and one.word.relational for one in supports[:2])
    # "Parent company" is one hop.
    heads = {word.position + (word.noun and word.modifier) for word in words}
    return len(legs) - 1 <= len(words) == len(heads) and spelled_out and not twice


def _out_of_order(legs: _Legs, supports: _Supports) -> Iterator[str]:
    for inner, outer in combinations(range(len(legs)), 2):
        near, far = supports[inner].word, supports[outer].word
        turns = outer == inner + 1 and legs[inner].reverses(legs[outer])
        if near and far and near.rank > far.rank and (not turns or (near.relational and far.relational)):
            yield far.text
    for hop, support in enumerate(supports):
        if support.word and support.word.shared and not (hop + 1 < len(legs) and legs[hop].reverses(legs[hop + 1])):
            yield support.word.text
