"""Lists a group's relations, and maps each everyday relation to the group's own name for it."""

from collections.abc import Iterable
from dataclasses import dataclass

from memory.common.names import fold, relation_words
from memory.engines.local.ingest.lexicon.relations import EVERYDAY, Everyday, Kind
from store.ontology import Ontology, RelationType


@dataclass(frozen=True, slots=True)
class Relation:
    """A relation under the group's name, read in the everyday direction. If `flipped`, the group stores it reversed."""

    name: str
    subject: Kind = Kind.ANY
    object: Kind = Kind.ANY
    everyday: Everyday | None = None
    flipped: bool = False

    @property
    def everyday_name(self) -> str:
        return self.everyday.name if self.everyday else ""

    @property
    def lasting(self) -> bool:
        return bool(self.everyday and self.everyday.lasting)

    @property
    def symmetric(self) -> bool:
        return bool(self.everyday and self.everyday.symmetric)


def split_entries(entries: str) -> list[str]:
    return entries.split(", ") if entries else []


def group_relations(ontology: Ontology, used: Iterable[str]) -> list[RelationType]:
    """Returns the declared relations and then, unless the ontology is strict, those that only facts use."""
    types = {fold(declared.name): declared for declared in ontology.relation_types}
    for name in () if ontology.strict else used:
        types.setdefault(fold(name), RelationType(name=name))
    return list(types.values())


def everyday_relations(types: list[RelationType], declared: int) -> dict[str, Relation]:
    """Maps each everyday name to a relation. The first `declared` of `types` are the ontology's, and are preferred."""
    tiers = (_by_words(types[:declared]), _by_words(types[declared:]))
    return {everyday.name: _group_relation_for(everyday, tiers) for everyday in EVERYDAY}


def _by_words(types: list[RelationType]) -> dict[str, str]:
    phrases = {fold(phrase).removeprefix("is "): declared.name for declared in types for phrase in declared.phrases}
    return phrases | {relation_words(declared.name).replace("-", " "): declared.name for declared in reversed(types)}


def _group_relation_for(everyday: Everyday, tiers: Iterable[dict[str, str]]) -> Relation:
    spellings = (relation_words(everyday.name), *split_entries(everyday.spellings))
    for by_words in tiers:
        for spelling in spellings:
            if name := by_words.get(spelling.lstrip("~").replace("-", " ")):
                return Relation(name, everyday.subject, everyday.object, everyday, spelling.startswith("~"))
    return Relation(everyday.name, everyday.subject, everyday.object, everyday)
