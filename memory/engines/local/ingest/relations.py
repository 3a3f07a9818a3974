"""The relations that a group's facts can have, and which of its own stands for each everyday one."""

from collections.abc import Iterable
from dataclasses import dataclass

from memory.common.names import fold, relation_words
from memory.engines.local.ingest.lexicon.relations import EVERYDAY, Everyday, Kind
from store.ontology import Ontology, RelationType


@dataclass(frozen=True, slots=True)
class Relation:
    """The parser works in the everyday direction; `flipped` says that the group stores it the other way round."""

    name: str
    subject: Kind = Kind.ANY
    object: Kind = Kind.ANY
    everyday: Everyday | None = None
    flipped: bool = False

    @property
    def meaning(self) -> str:
        return self.everyday.name if self.everyday else ""

    @property
    def lasting(self) -> bool:
        return bool(self.everyday and self.everyday.lasting)

    @property
    def symmetric(self) -> bool:
        return bool(self.everyday and self.everyday.symmetric)


def listed(entries: str) -> list[str]:
    return entries.split(", ") if entries else []


def group_relations(ontology: Ontology, used: Iterable[str]) -> list[RelationType]:
    """The declared ones, and then those that only facts have."""
    types = {fold(declared.name): declared for declared in ontology.relation_types}
    for name in () if ontology.strict else used:
        types.setdefault(fold(name), RelationType(name=name))
    return list(types.values())


def everyday_relations(types: list[RelationType], declared: int) -> dict[str, Relation]:
    """By everyday name. The first `declared` of `types` are the ontology's, and win over the rest."""
    tiers = (_by_words(types[:declared]), _by_words(types[declared:]))
    return {everyday.name: _standing_for(everyday, tiers) for everyday in EVERYDAY}


def _by_words(types: list[RelationType]) -> dict[str, str]:
    phrases = {fold(phrase).removeprefix("is "): declared.name for declared in types for phrase in declared.phrases}
    return phrases | {relation_words(declared.name).replace("-", " "): declared.name for declared in reversed(types)}


def _standing_for(everyday: Everyday, tiers: Iterable[dict[str, str]]) -> Relation:
    spellings = (relation_words(everyday.name), *listed(everyday.spellings))
    for by_words in tiers:
        for spelling in spellings:
            if name := by_words.get(spelling.lstrip("~").replace("-", " ")):
                return Relation(name, everyday.subject, everyday.object, everyday, spelling.startswith("~"))
    return Relation(everyday.name, everyday.subject, everyday.object, everyday)
