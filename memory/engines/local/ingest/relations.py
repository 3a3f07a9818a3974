"""Lists a group's relations, and maps each everyday relation to the group's own name for it."""

from collections.abc import Iterable
from dataclasses import dataclass

from memory.common.names import fold, relation_words
from memory.engines.local.ingest.lexicon.relations import EVERYDAY, Everyday, Kind
from memory.engines.local.ingest.lexicon.values import CHOSEN, EVERYDAY_VALUES, PROPERTIES
from store.ontology import Ontology, RelationType
from store.records import ValueType


@dataclass(frozen=True, slots=True)
class Relation:
    """A relation under the group's name, read in the everyday direction. If `flipped`, the group stores it reversed."""

    name: str
    subject: Kind = Kind.ANY
    object: Kind = Kind.ANY
    everyday: Everyday | None = None
    flipped: bool = False
    # Set if its object is a value.
    value_type: ValueType | None = None
    # The noun of a relation that is read as "Ana's NOUN is ...".
    noun: str = ""

    @property
    def everyday_name(self) -> str:
        return self.everyday.name if self.everyday else ""

    @property
    def lasting(self) -> bool:
        return bool(self.everyday and self.everyday.lasting)

    @property
    def symmetric(self) -> bool:
        return bool(self.everyday and self.everyday.symmetric)

    @property
    def pinned(self) -> bool:
        return bool(self.everyday and self.everyday.pinned)

    @property
    def is_property(self) -> bool:
        """Whether a subject has one such value at a time, so that each replaces the last: a price, but no allergy."""
        if self.value_type is ValueType.TEXT and not self.noun:
            return self.everyday_name == "goes_by" or is_property_noun(relation_words(self.name))
        return self.value_type is not None


def is_property_noun(noun: str) -> bool:
    words = noun.split()
    return words[-1] in PROPERTIES or not CHOSEN.isdisjoint(words)


def split_entries(entries: str) -> list[str]:
    return entries.split(", ") if entries else []


def group_relations(ontology: Ontology, used: Iterable[RelationType]) -> list[RelationType]:
    """Returns the declared relations and then, unless the ontology is strict, those that only facts use."""
    types = {fold(declared.name): declared for declared in ontology.relation_types}
    for relation in () if ontology.strict else used:
        types.setdefault(fold(relation.name), relation)
    return list(types.values())


def everyday_relations(types: list[RelationType], declared: int) -> dict[str, Relation]:
    """Maps each everyday name to a relation. The first `declared` of `types` are the ontology's, and are preferred."""
    found: dict[str, Relation] = {}
    for everydays, of_values in ((EVERYDAY, False), (EVERYDAY_VALUES, True)):
        tiers = [
            _by_words([one for one in tier if bool(one.value_type) == of_values])
            for tier in (types[:declared], types[declared:])
        ]
        found |= {everyday.name: _group_relation_for(everyday, tiers) for everyday in everydays}
    return found


def _by_words(types: list[RelationType]) -> dict[str, RelationType]:
    phrases = {fold(phrase).removeprefix("is "): declared for declared in types for phrase in declared.phrases}
    return phrases | {relation_words(declared.name).replace("-", " "): declared for declared in reversed(types)}


def _group_relation_for(everyday: Everyday, tiers: Iterable[dict[str, RelationType]]) -> Relation:
    spellings = (relation_words(everyday.name), *split_entries(everyday.spellings))
    for by_words in tiers:
        for spelling in spellings:
            if own := by_words.get(spelling.lstrip("~").replace("-", " ")):
                flipped = spelling.startswith("~")
                return Relation(own.name, everyday.subject, everyday.object, everyday, flipped, own.value_type)
    return Relation(everyday.name, everyday.subject, everyday.object, everyday, value_type=everyday.value_type)
