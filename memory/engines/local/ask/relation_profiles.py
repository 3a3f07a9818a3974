"""Profiles each of a group's relations from a sample of its facts: its words, and the entities at its ends."""

import asyncio
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from memory.common.direction import Direction
from memory.common.names import fold, relation_words
from memory.common.terms import stem, terms
from memory.embedding.vectors import Floats
from memory.engines.local.ask.question_words import (
    ANY_CATEGORY,
    CATEGORY_OF_NOUN,
    NEGATIONS,
    PREPOSITIONS,
    Category,
    is_past,
)
from memory.engines.local.ask.relation_words import Cue, cues_of, everyday_cues, everyday_meaning
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.english.words import HAVE
from memory.paths.adjacency import Adjacency
from memory.read.reader import Reader
from memory.views import Touched
from memory.write.changesets import NODE_TYPES
from store.bookkeeping import Group
from store.ontology import RelationType
from store.protocol import GraphStore
from store.query import Compare, Select
from store.records import Entity, Fact, ValueType

_SAMPLE = 32
_NAMES_EMBEDDED = 10
_NAME_CHARS = 40
_WORDING_WORDS = 4
_MOST_VECTORS = 4096
_RELATION_BYTES = 8000
_CATEGORY_OF_KIND = {Kind[name]: Category[name] for name in ("PERSON", "ORGANIZATION", "PLACE", "ROLE", "THING")}
_CATEGORY_OF_VALUE = {ValueType.NUMBER: Category.NUMBER, ValueType.DATE: Category.TIME}
_NO_SUBJECTS = Category.NUMBER | Category.TIME | Category.CAUSE
_DATE = re.compile(r"[12]\d{3}([-/ ]\w{1,2}){0,2}")
_NUMBER = re.compile(r"[-+$€£]?[\d.,]+[%kKM]?( [A-Za-z]{1,3})?")


@dataclass(frozen=True, slots=True)
class EndProfile:
    """What the sampled entities at one end of a relation have in common."""

    category: Category
    # The stems of their labels.
    labels: frozenset[str]
    # For each noun, the share of them that some relation calls so: the objects of "contains team" are teams.
    roles: Mapping[str, float]
    # A few of their names, as one text to embed.
    names: str


@dataclass(frozen=True, slots=True)
class RelationProfile:
    name: str
    # The words of its own name, ontology phrases and fact sentences; then those of a matching everyday relation.
    own_cues: Sequence[Cue]
    everyday_cues: Sequence[Cue]
    everyday: str
    source: EndProfile
    target: EndProfile
    # Its two ends are different kinds of thing, so a question cannot mean it the wrong way round.
    ends_differ: bool
    symmetric: bool
    # It records an event, such as a birth, which is still so after its dates.
    lasting: bool
    # Its objects are values. It only says something of its subject, so word order cannot turn it round.
    has_values: bool
    # Some objects are texts of no stated kind, as with `likes`, but not `favourite_food`.
    has_any_values: bool
    # Its facts may give their subject a title in an attribute, as a job gives a `role`.
    has_titles: bool

    @property
    def words(self) -> str:
        return relation_words(self.name)

    @property
    def is_negative(self) -> bool:
        return not NEGATIONS.isdisjoint(self.words.split())


class RelationProfiles:
    """A view that caches a group's profiles as questions need them, and drops them when the graph changes."""

    def __init__(self) -> None:
        self._by_key: dict[str, RelationProfile] = {}
        self._vectors: dict[str, Floats] = {}

    @classmethod
    async def load(cls, store: GraphStore, group: Group) -> Self:
        return cls()

    async def catch_up(self, store: GraphStore, group: Group, touched: Touched) -> None:
        if any(touched.changed.get(NODE_TYPES[kind]) for kind in (Fact, Entity, Group)):
            self._by_key = {}

    @property
    def size_bytes(self) -> int:
        return _RELATION_BYTES * len(self._by_key) + sum(vector.nbytes for vector in self._vectors.values())

    def vector_cache(self) -> dict[str, Floats]:
        if len(self._vectors) > _MOST_VECTORS:
            self._vectors = {}
        return self._vectors

    async def read(
        self, reader: Reader, group: Group, graph: Adjacency, keys: Sequence[str]
    ) -> dict[str, RelationProfile]:
        async def one(key: str) -> None:
            query = Select(Fact, (group.group_id,), (Compare("name_key", "=", key),), limit=_SAMPLE)
            if facts := await reader.select(query):
                entities = await reader.get(Entity, {end for fact in facts for end in (fact.source, fact.target)})
                self._by_key[key] = await asyncio.to_thread(_profile, group, graph, facts, entities)

        await asyncio.gather(*map(one, set(keys) - set(self._by_key)))
        return {key: self._by_key[key] for key in keys if key in self._by_key}


def _profile(group: Group, graph: Adjacency, facts: Sequence[Fact], entities: dict[str, Entity]) -> RelationProfile:
    name, key = facts[0].name, facts[0].name_key
    types = group.ontology.relation_types if group.ontology else ()
    declared = next((each for each in types if fold(each.name) == key), RelationType(name=name))
    own = [cue for wording in (name, *declared.phrases) for cue in cues_of(wording)]
    worded = Counter(cue for fact in facts if fact.worded for cue in cues_of(_wording(fact, entities)))
    everyday, forward = everyday_meaning(name) or (None, True)
    words, categories = relation_words(name).split(), [ANY_CATEGORY, ANY_CATEGORY]
    # The objects of "place of birth" are places, and those of "release date" are dates.
    head = next((cue for cue in cues_of(name)[:: 1 if "of" in words else -1] if cue.noun or cue.root == "caus"), None)
    if not everyday:
        own += [cue for cue, count in worded.items() if 2 * count >= len(facts) and cue not in own]
        if head:
            categories[not head.source_is_agent] = CATEGORY_OF_NOUN.get(stem(head.text), ANY_CATEGORY)
    else:
        kinds = (everyday.subject, everyday.object) if forward else (everyday.object, everyday.subject)
        categories = [
            Category(sum(category.value for kind, category in _CATEGORY_OF_KIND.items() if kind & allowed))
            for allowed in kinds
        ]
    sources = [entities[uuid] for uuid in dict.fromkeys(fact.source for fact in facts) if uuid in entities]
    targets = [entities[uuid] for uuid in dict.fromkeys(fact.target for fact in facts) if uuid in entities]
    parts = _relation_shares(graph, sources), _relation_shares(graph, targets)
    source = _end_profile(sources, declared.source_labels, categories[0], parts[0])
    target = _end_profile(targets, declared.target_labels, categories[1], parts[1])
    value_types = [fact.value.type for fact in facts if fact.value]
    has_values = len(value_types) == len(facts)
    if has_values and (typed := _CATEGORY_OF_VALUE.get(max(value_types, key=value_types.count))):
        target = replace(target, category=typed)
    can_change = declared.single_valued or bool(value_types) or any(fact.replaces for fact in facts)
    unlike_labels = bool(source.labels and target.labels) and source.labels.isdisjoint(target.labels)
    # In a small sample, two ends may differ by chance.
    unlike_shares = not everyday and len(facts) == _SAMPLE and _shares_differ(*parts, key)
    unlike_kinds = not source.category & target.category or (
        source.category is ANY_CATEGORY and target.category in _NO_SUBJECTS
    )
    return RelationProfile(
        name=name,
        own_cues=own,
        everyday_cues=list(everyday_cues(everyday, forward)) if everyday else (),
        everyday=everyday.name if everyday else "",
        source=source,
        target=target,
        ends_differ=unlike_labels or unlike_shares or unlike_kinds,
        symmetric=not has_values and (everyday.symmetric if everyday else words[-1] == "with"),
        lasting=(everyday.lasting if everyday else _names_an_event(words)) and not can_change,
        has_values=has_values,
        has_any_values=ValueType.TEXT in value_types and all(cue.prepositions or not cue.noun for cue in cues_of(name)),
        has_titles=any(fact.attributes for fact in facts) or bool(everyday and everyday.name == "works_at" and forward),
    )


def _wording(fact: Fact, entities: Mapping[str, Entity]) -> str:
    """Returns the words between the two ends in a fact's sentence, if they are few enough to be its relation."""
    if fact.source not in entities or fact.target not in entities:
        return ""
    after = fold(fact.sentence).partition(entities[fact.source].name_key)[2]
    between, found, _ = after.partition(entities[fact.target].name_key)
    words = between.split()
    return between if found and 0 < len(words) <= _WORDING_WORDS and all(map(str.isalpha, words)) else ""


def _names_an_event(words: Sequence[str]) -> bool:
    """True of "created" and "has won prize", and not of "hosted on", which is a state that can end."""
    verbs = [word for word in words if word not in HAVE]
    return bool(verbs) and is_past(verbs[0]) and PREPOSITIONS.isdisjoint(words)


def _relation_shares(graph: Adjacency, entities: Sequence[Entity]) -> dict[tuple[str, bool], float]:
    """Returns the share of the entities found at each (relation key, is the object) pair."""
    keys, nodes = list(graph.relations), graph.nodes(entity.uuid for entity in entities)
    arcs, origins = graph.arcs(nodes, Direction.BOTH)
    parts = graph.rows["relation"][arcs >> 1].astype(np.int64) * 2 + (arcs & 1)
    counts = Counter((np.unique(parts * len(nodes) + origins) // max(len(nodes), 1)).tolist())
    return {(keys[part >> 1], bool(part & 1)): count / len(nodes) for part, count in counts.items()}


def _shares_differ(sources: dict[tuple[str, bool], float], targets: dict[tuple[str, bool], float], key: str) -> bool:
    """Whether most entities at one end have some other relation that hardly any at the other end have."""
    shares = [(sources.get(part, 0), targets.get(part, 0)) for part in {*sources, *targets} if part[0] != key]
    return any(max(pair) > 0.6 and min(pair) < 0.2 for pair in shares)


def _end_profile(
    entities: Sequence[Entity], declared: Sequence[str], category: Category, parts: dict[tuple[str, bool], float]
) -> EndProfile:
    names = [entity.name for entity in entities]
    labels = {*declared, *(label for entity in entities for label in entity.labels)}
    stems = frozenset(term for label in labels for term in terms(relation_words(label)))
    roles = {
        stem(cue.text): share
        for (key, as_object), share in sorted(parts.items(), key=lambda part: part[1])
        for cue in cues_of(key)
        if cue.noun and cue.source_is_agent != as_object
    }
    if labelled := Category(sum({CATEGORY_OF_NOUN[term].value for term in stems if term in CATEGORY_OF_NOUN})):
        category = labelled if category is ANY_CATEGORY else category & labelled or category | labelled
    for pattern, written_as in ((_NUMBER, Category.NUMBER), (_DATE, Category.TIME)):
        if 2 * sum(bool(pattern.fullmatch(name)) for name in names) > len(names):
            category = written_as
    return EndProfile(category, stems, roles, ", ".join(name[:_NAME_CHARS] for name in names[:_NAMES_EMBEDDED]))
