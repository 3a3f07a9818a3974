"""Indexes every wording that states a relation in one group, in a trie of words.

A wording is a verb pattern such as "work at|for"; `lexicon.relations` gives the syntax. Matching the verb "work"
against the words "for Acme" gives the senses works_at and reports_to; the grammar then chooses by what Acme is.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from memory.common.names import fold, relation_words
from memory.engines.local.ingest.lexicon.relations import DESCRIBING, Everyday, Kind
from memory.engines.local.ingest.mentions import kind_of_labels
from memory.engines.local.ingest.relations import Relation, everyday_relations, group_relations, split_entries
from memory.engines.local.ingest.values import Reading
from memory.english.dates import word_at
from memory.english.lexicon import Form, bases, forms
from memory.english.tokenizer import keys_of
from memory.english.words import ADVERBS, ARTICLES, BE, FUNCTION_WORDS, POSSESSIVES, PREPOSITIONS
from store.ontology import Ontology, RelationType
from store.records import ValueType

_SKIPPED = ARTICLES | POSSESSIVES
_MAX_GAP = 3
_MAX_PHRASE_WORDS = 12


class Aspect(Enum):
    """Whether a wording says that a fact holds, begins, begins in place of earlier ones (MOVES), or ends."""

    HOLDS = auto()
    BEGINS = auto()
    MOVES = auto()
    ENDS = auto()


class Sense(NamedTuple):
    """One meaning of a wording. If it has no relation, a description follows and gives one: "became the head of X"."""

    relation: Relation | None
    aspect: Aspect = Aspect.HOLDS
    inverse: bool = False
    # The condition after the wording's `!`, as listed in `lexicon.relations`. A bare `!` is "known".
    condition: str = ""
    # The wording takes no object: "quit my job".
    alone: bool = False


class Match(NamedTuple):
    """A wording found in a sentence. `stop` is the index after its last word."""

    stop: int
    senses: list[Sense]
    # It skipped words to match a `*`.
    loose: bool = False

    @property
    def rank(self) -> tuple[bool, int]:
        return self.loose, -self.stop


@dataclass(slots=True)
class _TrieNode:
    children: dict[str, "_TrieNode"] = field(default_factory=dict)
    senses: list[Sense] = field(default_factory=list)


class RelationPhrases:
    def __init__(self, ontology: Ontology, used: Iterable[RelationType] = ()) -> None:
        self._root = _TrieNode()
        self._verbs: defaultdict[str, dict[str, Form]] = defaultdict(dict)
        self._nouns: defaultdict[str, list[Sense]] = defaultdict(list)
        types = group_relations(ontology, used)
        self.everyday = everyday_relations(types, len(ontology.relation_types))
        self._add_everyday(DESCRIBING, None)
        for relation in self.everyday.values():
            assert relation.everyday
            self._add_everyday(relation.everyday, relation)
        everyday_by_name = {relation.name: relation for relation in reversed(self.everyday.values())}
        self.by_words: dict[str, Relation] = {}
        # The relations whose object is a value, by the nouns and JSON keys that name them.
        self._of_values = {
            noun: relation
            for relation in self.everyday.values()
            if relation.everyday and relation.value_type
            for noun in (relation_words(relation.everyday.name), *split_entries(relation.everyday.spellings))
        }
        self._declared = {fold(declared.name): declared.value_type for declared in ontology.relation_types}
        # Each goes ahead of those before it, so the ontology's first relation is added last.
        for declared in reversed(types):
            if declared.value_type:
                self._add_value_relation(declared, everyday_by_name.get(declared.name))
                continue
            ends = kind_of_labels(declared.source_labels), kind_of_labels(declared.target_labels)
            relation = everyday_by_name.get(declared.name) or Relation(declared.name, *ends)
            self.by_words[relation_words(declared.name)] = relation
            self._add_group_relation((relation_words(declared.name), *declared.phrases), relation)

    def is_verb(self, word: str) -> bool:
        return word in self._verbs

    def verbs(self, word: str) -> dict[str, Form]:
        """Returns each verb of which the word is a form, with the forms that it may be."""
        return self._verbs.get(word, {})

    def noun(self, word: str) -> list[Sense]:
        return self._nouns.get(word) or self._nouns.get(word.removesuffix("s"), [])

    def value_relation(self, noun: str) -> Relation:
        """Returns the value relation that a noun or a JSON key names: the group's, an everyday one, or a new one."""
        return self._of_values.get(noun) or Relation(
            noun.replace(" ", "_"), object=Kind.VALUE, value_type=ValueType.TEXT, noun=noun
        )

    def open_relation(self, name: str, value: Reading | None) -> Relation | None:
        """Returns the relation that a clause's own verb names. One that the ontology declares has its own wordings."""
        if fold(name) in self._declared:
            return None
        return Relation(name, Kind.ANY, Kind.VALUE, value_type=value.type) if value else Relation(name)

    def fixed_type(self, relation: Relation) -> ValueType | None:
        """Returns the type that the relation's values must have. Only the ontology can fix one."""
        return self._declared.get(fold(relation.name))

    def matches(self, verb: str, keys: Sequence[str], index: int) -> list[Match]:
        """Returns the verb's wordings whose other words match `keys` from `index`, best first."""
        node = self._root.children.get(verb)
        return sorted(_walk(node, keys, index), key=lambda match: match.rank) if node else []

    def _add_everyday(self, everyday: Everyday, relation: Relation | None) -> None:
        for aspect, listed in (*((aspect, aspect.name.lower()) for aspect in Aspect), (Aspect.ENDS, "ends_alone")):
            for wording in split_entries(getattr(everyday, listed)):
                pattern, marked, condition = wording.lstrip("~").partition(" !")
                sense = Sense(relation, aspect, wording.startswith("~"), condition or ("known" if marked else ""))
                sense = sense._replace(alone=listed == "ends_alone")
                for words in _expand_pattern(pattern):
                    senses = self._insert(words).senses
                    senses.append(sense)
                    # A wording with a condition is the more exact, so it is tried first.
                    senses.sort(key=lambda sense: (not sense.condition, sense.condition != "team"))
        for noun in split_entries(everyday.nouns):
            self._nouns[noun.lstrip("~")].append(Sense(relation, inverse=noun.startswith("~")))

    def _add_value_relation(self, declared: RelationType, everyday: Relation | None) -> None:
        name = relation_words(declared.name)
        first, last = name.split()[0], name.split()[-1]
        # "Email" and "status" are no verbs, unlike "likes" and "due on".
        is_verbal = first in BE or last in PREPOSITIONS or (first.endswith("s") and not first.endswith(("ss", "us")))
        noun = name.removeprefix("has ") if first == "has" or not is_verbal else ""
        subject = kind_of_labels(declared.source_labels)
        relation = everyday or Relation(declared.name, subject, Kind.VALUE, value_type=declared.value_type, noun=noun)
        self._of_values |= dict.fromkeys((name, noun or name, *map(fold, declared.phrases)), relation)
        self._add_group_relation((*([name] if is_verbal else ()), *declared.phrases), relation)

    def _add_group_relation(self, phrases: Iterable[str], relation: Relation) -> None:
        for phrase in phrases:
            words = [key for key in keys_of(phrase) if key not in _SKIPPED and key not in ADVERBS]
            if not 0 < len(words) <= _MAX_PHRASE_WORDS:
                continue
            sense = Sense(relation, inverse=relation.flipped)
            if words[0] in ("has", "have", "had") and words[1:2] == ["been"]:
                words = words[1:]
            for wording, own in _phrase_wordings(words, sense):
                senses = self._insert(wording).senses
                # An everyday sense is kept, as it knows more: that "joined" begins a job, and "worked at" is over.
                if all(other.relation != relation or other.alone or other.condition == "listed" for other in senses):
                    senses.insert(0, own)
            noun = words[1:] if words[0] in BE else words
            if len(noun) == 2 and not relation.value_type and (noun[1] == "of" or noun[0] == "has"):
                inverse = (noun[0] == "has") != sense.inverse
                self._nouns[noun[noun[0] == "has"]].insert(0, sense._replace(inverse=inverse))

    def _insert(self, words: Sequence[str]) -> _TrieNode:
        if words[0] != "be" and words[0] not in self._root.children:
            for spelling, form in forms(words[0]).items():
                self._verbs[spelling][words[0]] = form
        node = self._root
        for word in words:
            node = node.children.get(word) or node.children.setdefault(word, _TrieNode())
        return node


@lru_cache(maxsize=16)
def cached_phrases(ontology: Ontology, used: tuple[RelationType, ...]) -> RelationPhrases:
    return RelationPhrases(ontology, used)


def _expand_pattern(pattern: str) -> Iterator[list[str]]:
    choices = [[*part.rstrip("?").split("|"), *[""] * part.endswith("?")] for part in pattern.split()]
    return ([word for word in words if word] for words in product(*choices))


def _phrase_wordings(words: list[str], sense: Sense) -> Iterator[tuple[list[str], Sense]]:
    """Yields each wording that a group's phrase could mean, since the phrase comes with no grammar."""
    stated = words[1:] if words[0] in BE else words
    if not stated:
        return
    if stated[1:] != ["by"] and (words[0] in BE or words[-1] in PREPOSITIONS):
        yield ["be", *stated], sense._replace(aspect=Aspect.BEGINS) if words[0] in ("was", "were") else sense
    for verb in bases(stated[0]):
        # A phrase in the past tense names an event, which the past tense does not end.
        form = forms(verb).get(stated[0], Form.BASE)
        event = sense._replace(aspect=Aspect.BEGINS) if form in Form.PAST | Form.PARTICIPLE else sense
        if stated[1:] == ["by"]:
            yield [verb], event._replace(inverse=not sense.inverse)
            yield ["be", *stated], event
        elif words[0] not in BE and (verb == "have" or verb not in FUNCTION_WORDS):
            yield [verb, *stated[1:]], event


def _walk(node: _TrieNode, keys: Sequence[str], index: int) -> Iterator[Match]:
    if node.senses:
        yield Match(index, node.senses)
    index += word_at(keys, index) in _SKIPPED
    if children := node.children.get(word_at(keys, index)):
        yield from _walk(children, keys, index + 1)
    if gap := node.children.get("*"):
        for stop in range(index, index + _MAX_GAP + 1):
            yield from (match._replace(loose=match.loose or stop > index) for match in _walk(gap, keys, stop))
            word = word_at(keys, stop)
            if not word or (word in FUNCTION_WORDS and word not in ("and", "in")) or word in (",", ";", ":", "("):
                break
