"""Measures how well one word of a question fits a relation, or the entities at one of its ends."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from memory.common.terms import stem
from memory.embedding.vectors import Floats
from memory.engines.local.ask.entity_linking import is_unspaced
from memory.engines.local.ask.parse_question import Word
from memory.engines.local.ask.question_words import (
    ANY_CATEGORY,
    CATEGORY_OF_NOUN,
    FRAMING,
    NARROW_NOUNS,
    SYNONYMS,
    are_opposed,
    root_of,
)
from memory.engines.local.ask.relation_profiles import EndProfile, RelationProfile
from memory.engines.local.ask.relation_words import EVERYDAY_ROOTS, Cue

# Cosines of single words: about 0.35 by chance, and 0.55 for opposites such as "lives" and "died".
_SAME_MEANING = 0.62
# Nouns of one family, such as "height" and "weight", lie closer still.
_SAME_NOUN = 0.8
SAME_SUBJECT = 0.44
# The range of cosines between a noun and a list of names, from unrelated to the highest seen.
_UNLIKE_NAMES, _LIKE_NAMES = 0.08, 0.4
# A short list is nearer to any one word by chance.
_ONE_NAME_BIAS = 0.2
# "Works at", "works for" and "works in" are near enough.
_INTERCHANGEABLE = frozenset({"at", "in", "for"})


class Match(NamedTuple):
    # 1 for a word of the relation's own name.
    strength: float
    cue: Cue
    # The word's preposition is not the cue's, as with "works on" for works_at.
    wrong_preposition: bool


def names_a_relation(word: str, keys: Collection[str]) -> bool:
    """Whether the word's root is in a relation's key. Folding runs camelCase together, so it looks for a substring."""
    part = root_of(word)
    return len(part) > 2 and any(part in key for key in keys)


def is_ordinary_word(word: str, relation_keys: Collection[str]) -> bool:
    """Whether a question would use it for something other than a name."""
    everyday = root_of(word) in EVERYDAY_ROOTS or root_of(word) in SYNONYMS or stem(word) in CATEGORY_OF_NOUN
    return everyday or word in FRAMING or names_a_relation(word, relation_keys)


@dataclass(slots=True)
class WordMatcher:
    relation_keys: Collection[str]
    # The question asks "where" or "when", which leaves a verb's preposition unsaid.
    implies_preposition: bool
    vectors: Mapping[str, Floats] = field(default_factory=dict)

    def cosine(self, one: str, other: str) -> float:
        return float(self.vectors[one] @ self.vectors[other]) if one in self.vectors and other in self.vectors else 0

    def matches(self, word: Word, relation: RelationProfile) -> list[Match]:
        found = list(self._similar_cues(word, relation))
        prepositions = {preposition for _, cue in found for preposition in cue.prepositions}
        said = word.preposition
        # "Lives in" says no more than "live" does, so only a preposition that the question has can clash.
        clash = bool(prepositions) and said not in {"", "by", "as", "of" * word.noun, *prepositions}
        clash = clash and not (said in _INTERCHANGEABLE and prepositions & _INTERCHANGEABLE)
        return [Match(strength + 0.1 * (said in cue.prepositions), cue, clash) for strength, cue in found]

    def _similar_cues(self, word: Word, relation: RelationProfile) -> Iterator[tuple[float, Cue]]:
        roots = {word.root, root_of(word.text)}
        own = [(strength, cue) for cue in relation.own_cues if (strength := _lexical_strength(word, roots, cue))]
        yield from own
        # A word that is in the name of another of the group's relations means that one.
        if own or not names_a_relation(word.text, self.relation_keys) or word.noun:
            bare = not (word.preposition or word.noun or self.implies_preposition)
            usable = (cue for cue in relation.everyday_cues if not (bare and cue.prepositions))
            yield from ((0.8, cue) for cue in usable if cue.root in roots and _same_use(word, cue))
        known = (word.root in EVERYDAY_ROOTS and relation.everyday_cues) or word.text.removesuffix("s") in NARROW_NOUNS
        if not (own or known or stem(word.text) in CATEGORY_OF_NOUN or names_a_relation(word.text, self.relation_keys)):
            for cue in relation.own_cues:
                cosine = 0 if are_opposed(word.root, cue.root) else self.cosine(word.text, cue.text)
                if cosine >= (_SAME_NOUN if word.noun and cue.noun else _SAME_MEANING):
                    yield cosine - 0.1, cue

    def similarity(self, word: Word, relation: RelationProfile) -> float:
        return max((self.cosine(word.text, cue.text) for cue in relation.own_cues), default=0)

    def fit(self, word: Word, end: EndProfile) -> float | None:
        """How surely the entities are what the noun says: 0 to 1, negative if they cannot be, None if unknown."""
        noun = stem(word.text)
        if noun in end.labels:
            return 1
        if (share := end.roles.get(noun, 0)) > 0.1:
            return 0.7 + 0.3 * share
        if any(self.cosine(word.text, label) >= _SAME_MEANING + 0.1 for label in end.labels):
            return 0.9
        by_names = None
        if end.names in self.vectors and word.text in self.vectors:
            cosine = self.cosine(word.text, end.names)
            above_chance = cosine - _UNLIKE_NAMES - _ONE_NAME_BIAS / len(end.names.split())
            # Names never show that they are somebody's "mother" or "favourite food".
            ceiling = 0.5 if word.relational else 0.9
            by_names = min(max(above_chance / (_LIKE_NAMES - _UNLIKE_NAMES), 0.01 * (cosine > _UNLIKE_NAMES)), ceiling)
        if (category := CATEGORY_OF_NOUN.get(noun)) and end.category is not ANY_CATEGORY:
            return 0.8 + 0.1 * (by_names or 0) - 0.1 * (end.category != category) if category & end.category else -1
        return by_names


def _lexical_strength(word: Word, roots: Collection[str], cue: Cue) -> float:
    if cue.root in roots or (is_unspaced(word.text) and len(word.text) > 1 and word.text in cue.text):
        return 1
    # A compound is a kind of its last part, as a songwriter is a writer.
    if len(cue.root) >= 4 and word.root.endswith(cue.root) and len(word.root) >= len(cue.root) + 3:
        return 0.9
    return 0.8 if cue.root in SYNONYMS.get(word.root, ()) else 0


def _same_use(word: Word, cue: Cue) -> bool:
    """A verb is not taken for an everyday noun that it only resembles, as "heads" would be for "headquarters"."""
    return not cue.noun or stem(word.text) == stem(cue.text)
