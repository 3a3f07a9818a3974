"""Measures how well one word of a question fits a relation, or the entities at one of its ends."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from memory.common.direction import Direction
from memory.common.names import relation_words
from memory.common.terms import stem
from memory.engines.local.ask.entity_linking import is_unspaced
from memory.engines.local.ask.meanings import Meanings
from memory.engines.local.ask.parse_question import Asks, Word
from memory.engines.local.ask.question_words import (
    ANY_CATEGORY,
    CATEGORY_OF_NOUN,
    FILLER_ROOTS,
    FRAMING,
    NARROW_NOUNS,
    SYNONYMS,
    Category,
    are_opposed,
    is_agent_noun,
    is_patient_noun,
    root_of,
)
from memory.engines.local.ask.readings import Leg
from memory.engines.local.ask.relation_profiles import EndProfile, RelationProfile
from memory.engines.local.ask.relation_words import EVERYDAY_ROOTS, NOUNS_OF_VERB, Cue
from memory.english.lexicon import parts, singular

MOST_RELATIONS = 200
# Similarities of words: unrelated ones, the least that may mean the same, and sure synonyms.
_UNRELATED, _NEAR, _SAME = 0.12, 0.33, 0.55
# A word means the relation that is nearest to it, and any that is within this of being so.
_MARGIN = 0.1
# The similarity of a noun to a list of names that are plainly of its kind.
_LIKE_NAMES = 0.35
# "Works at", "works for" and "works in" are near enough.
_INTERCHANGEABLE = frozenset({"at", "in", "for"})


class Match(NamedTuple):
    # 1 for a word of the relation's own name.
    strength: float
    cue: Cue
    # From 0 to 1, how likely it is that the word is only related to the cue.
    doubt: float = 0
    # The word's preposition is not the cue's, as with "works on" for works_at.
    wrong_preposition: bool = False


def names_a_relation(word: str, keys: Collection[str]) -> bool:
    """Whether the word's root is in a relation's key. Folding runs camelCase together, so one word may be several."""
    part = root_of(word)
    found = (each for key in keys if part[:2] in key for each in relation_words(key).split())
    return any(part == root_of(each) or (len(part) > 2 and part in each and not parts(each)) for each in found)


def is_ordinary_word(word: str, relation_keys: Collection[str]) -> bool:
    """Whether a question would use it for something other than a name."""
    everyday = root_of(word) in EVERYDAY_ROOTS or root_of(word) in SYNONYMS or stem(word) in CATEGORY_OF_NOUN
    return everyday or word in FRAMING or names_a_relation(word, relation_keys)


@dataclass(slots=True)
class WordMatcher:
    relation_keys: Collection[str]
    meanings: Meanings
    asks: Asks
    _namings: dict[tuple[int, str, Direction], Match | None] = field(default_factory=dict)

    async def prepare(self, words: Iterable[Word], relations: Collection[RelationProfile]) -> None:
        """Embeds what is needed to match the words to the relations."""
        texts = [text for word in words for text in _wordings(word)] + self._rivals()
        for relation in relations:
            texts += (relation.words, *(cue.text for cue in _cues_with_meaning(relation)))
            texts += (text for end in (relation.source, relation.target) for text in (end.names, *end.labels))
        await self.meanings.learn(texts)

    def is_taken(self, word: Word) -> bool:
        return names_a_relation(word.text, self.relation_keys)

    def naming(self, word: Word, leg: Leg) -> Match | None:
        """Takes the word as naming the hop's relation, if it can be read in the hop's direction."""
        if (key := (word.position, leg.key, leg.direction)) not in self._namings:
            self._namings[key] = max(self._directed(word, leg), key=lambda match: match.strength, default=None)
        return self._namings[key]

    def _directed(self, word: Word, leg: Leg) -> Iterator[Match]:
        relation, said = leg.relation, word.preposition
        found = self.matches(word, relation)
        prepositions = {preposition for match in found for preposition in match.cue.prepositions}
        # "Lives in" says no more than "live" does, so only a preposition that the question has can clash.
        clash = bool(prepositions) and not word.noun and said not in {"", "by", "as", *prepositions}
        clash = clash and not (said in _INTERCHANGEABLE and prepositions & _INTERCHANGEABLE)
        for strength, cue, doubt, _ in found:
            # A "vehicle" is near in meaning to `driver`, but is a word for what has one.
            if (
                doubt
                and relation.ends_differ
                and word.noun
                and self._similarity(word, leg.start.names) > self._similarity(word, leg.end.names) + _MARGIN / 2
            ):
                continue
            # "Trained" is near in meaning to `apprenticed_under`, which does not show who trained whom.
            if doubt and word.verb and word.alone and cue.prepositions and not (said or relation.ends_differ):
                continue
            agent = word.inner_is_agent and not (word.passive and not cue.prepositions)
            # Chinese names do not show whether they are verbs or nouns. Either way, they read from left to right.
            agent |= is_unspaced(cue.text) and (word.relational or word.asked) and word.after_topic
            agent ^= strength >= 0.9 and is_patient_noun(word.text) != is_patient_noun(cue.text)
            strength += 0.1 * (said in cue.prepositions)
            # "Where" stands for "at" or "in", so "Where does X work?" is not about what X works on.
            if (
                self.asks is Asks.WHERE
                and word.verb
                and not said
                and cue.prepositions - _INTERCHANGEABLE - {"from"} == cue.prepositions != set()
            ):
                strength -= 0.3
            is_out = leg.direction is Direction.OUT
            if relation.symmetric or relation.has_values or (agent == cue.source_is_agent) == is_out:
                yield Match(strength, cue, doubt, clash)
            elif relation.ends_differ and not _order_binds(word, cue):
                # "X is listed in Y" and "Y lists X" say the same.
                yield Match(strength - 0.15 * (1 + word.noun), cue, doubt, clash)

    def matches(self, word: Word, relation: RelationProfile) -> list[Match]:
        return list(self._by_spelling(word, relation)) or list(self._by_meaning(word, relation))

    def _by_spelling(self, word: Word, relation: RelationProfile) -> Iterator[Match]:
        own = [Match(strength, cue) for cue in relation.own_cues if (strength := _lexical_strength(word, cue))]
        yield from own
        # A verb that is in the name of another of the group's relations means that one.
        if own or word.noun or not self.is_taken(word):
            # "Where" and "when" leave a verb's preposition unsaid.
            bare = not (word.preposition or word.noun or self.asks in (Asks.WHERE, Asks.WHEN))
            for cue in relation.everyday_cues:
                # A verb is not taken for a noun that it only resembles, as "heads" would be for "headquarters".
                same = stem(singular(word.text)) == stem(singular(cue.text)) if cue.noun else word.root == cue.root
                is_narrower = word.names_a_role and word.noun and not cue.noun and word.root == root_of(word.text)
                if same and not (is_narrower or (bare and cue.prepositions)):
                    yield Match(0.8, cue)

    def _by_meaning(self, word: Word, relation: RelationProfile) -> Iterator[Match]:
        # A word whose meaning is known is not guessed at.
        known = (
            self.is_taken(word)
            or (word.modifier and not word.verb)
            or (word.category and self.asks is Asks.WHO)
            or _is_specific(word)
            or ((word.root in EVERYDAY_ROOTS or word.category) and relation.everyday)
            or (word.names_a_role and relation.target.category is Category.ROLE)
        )
        if known or not relation.own_cues or any(are_opposed(word.text, cue.text) for cue in relation.own_cues):
            return
        scored = [(self._similarity(word, cue.text), cue) for cue in _cues_with_meaning(relation)]
        scored.append((self._similarity(word, relation.words), relation.own_cues[0]))
        similarity, cue = max(scored, key=lambda pair: pair[0])
        # "Ancestor" is as near to "child" as to "parent".
        turned = [
            near + _MARGIN / 2 for near, other in scored if other.noun and other.source_is_agent != cue.source_is_agent
        ]
        rivals = [self._similarity(word, text) - _MARGIN for text in self._rivals()]
        # The things that people are and do to each other all lie close together.
        least = _NEAR + _MARGIN * (self.asks in (Asks.WHO, Asks.WHETHER) or bool(relation.everyday))
        least -= _MARGIN * (word.root in FILLER_ROOTS and word.asked)
        if similarity >= max(least, *rivals, *(() if relation.ends_differ or relation.symmetric else turned)):
            yield Match(0.2 + 0.7 * min(similarity, 0.8), cue, 0.5 - 0.45 * _scaled(similarity, _NEAR, _SAME))

    def _rivals(self) -> list[str]:
        return [relation_words(key) for key, _ in zip(self.relation_keys, range(MOST_RELATIONS), strict=False)]

    def _similarity(self, word: Word, text: str) -> float:
        own, *others = (self.meanings.similarity(wording, text) or 0 for wording in _wordings(word))
        return max([own, *(other - 0.05 for other in others)])

    def relatedness(self, word: Word, relation: RelationProfile) -> float:
        """From 0 to 1, how surely the word belongs to the relation's subject matter."""
        if any(are_opposed(word.text, cue.text) for cue in relation.own_cues):
            return 0
        texts = relation.words, relation.source.names, relation.target.names, *(cue.text for cue in relation.own_cues)
        return _scaled(max(self._similarity(word, text) for text in texts), _UNRELATED, _NEAR)

    def fit(self, word: Word, end: EndProfile) -> float | None:
        """How surely the entities are what the noun says: 0 to 1, negative if they cannot be, None if unknown."""
        noun = stem(word.text)
        if noun in end.labels:
            return 1
        # An engineer is one who has a role.
        if end.category is Category.ROLE and word.names_a_role:
            return -1
        if (share := end.roles.get(noun, 0)) > 0.1:
            return 0.7 + 0.3 * share
        if any((self.meanings.similarity(word.text, label) or 0) >= _SAME for label in end.labels):
            return 0.9
        # A dog is like a cat, but who has the one may not have the other.
        by_names = None if self.asks is Asks.WHETHER else self.meanings.similarity(word.text, end.names)
        if by_names is not None:
            # Names never show that they are somebody's "mother" or "favourite food".
            by_names = min(_scaled(by_names, 0, _LIKE_NAMES), 0.5 if word.relational else 0.9)
        if (category := word.category) and end.category is not ANY_CATEGORY:
            return 0.8 + 0.1 * (by_names or 0) - 0.1 * (end.category != category) if category & end.category else -1
        return by_names


def _order_binds(word: Word, cue: Cue) -> bool:
    """The owner of X is never what X owns, and only the order of "Who owns X?" says which end is asked for."""
    if word.noun:
        return word.root == cue.root and (cue.noun or (word.relational and is_agent_noun(word.text)))
    same_form = not (word.passive or cue.noun) and {word.preposition} - {""} == cue.prepositions
    return same_form and word.alone and word.root == cue.root


def _scaled(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0), 1)


def _wordings(word: Word) -> list[str]:
    return [word.text, *SYNONYMS.get(word.root, {}).values(), *(() if word.noun else NOUNS_OF_VERB.get(word.root, ()))]


def _cues_with_meaning(relation: RelationProfile) -> list[Cue]:
    return [*relation.own_cues, *(cue for cue in relation.everyday_cues if cue.noun)]


def _is_specific(word: Word) -> bool:
    """Whether the word's neighbours in meaning are other things: a "stepson" is no son, and a "CFO" no CEO."""
    is_acronym = len(word.text) <= 3 and not parts(word.text)
    return is_acronym or word.text.startswith(("grand", "step", "god")) or singular(word.text) in NARROW_NOUNS


def _lexical_strength(word: Word, cue: Cue) -> float:
    if cue.root in (word.root, root_of(word.text)) or (
        is_unspaced(word.text) and len(word.text) > 1 and word.text in cue.text
    ):
        return 1
    shorter, longer = sorted((word.root, cue.root), key=len)
    # Stems differ by a letter or two between "allergy" and "allergic".
    if len(shorter) >= 6 and longer.startswith(shorter) and len(longer) <= len(shorter) + 2:
        return 0.9
    # A compound is a kind of its last part, as a songwriter is a writer.
    tails = (word.text[start:] for start in range(3, len(word.text) - 4))
    if not _is_specific(word) and any(root_of(tail) == cue.root for tail in tails if tail.startswith(cue.root[:2])):
        return 0.9
    return 0.8 if cue.root in SYNONYMS.get(word.root, ()) else 0
