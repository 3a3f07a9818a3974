"""The spelling under which a group shows each label and relation: the first that it was given."""

from collections.abc import Iterable
from dataclasses import dataclass

from memory.common.indexing import Facet, having
from memory.common.names import distinct, fold
from memory.common.ontology import OntologyRules
from memory.write.draft import Draft
from store.query import Compare, Select
from store.records import Entity, Fact, Record


@dataclass(frozen=True, slots=True)
class Vocabulary:
    labels: dict[str, str]
    relations: dict[str, str]

    @classmethod
    async def load(cls, draft: Draft, labels: Iterable[str], relations: Iterable[str] = ()) -> "Vocabulary":
        rules = OntologyRules(draft.group.ontology)
        # Labels are stored a line each, so they keep no line break.
        vocabulary = cls(
            {fold(label): " ".join(label.split()) for label in distinct(labels)},
            {fold(relation): relation for relation in distinct(relations)},
        )
        group = (draft.group_id,)
        queries: list[Select[Record]] = [
            *(Select(Entity, group, (having(group, Facet.LABEL, (key,)),), limit=1) for key in vocabulary.labels),
            *(Select(Fact, group, (Compare("name_key", "=", key),), limit=1) for key in vocabulary.relations),
        ]
        vocabulary.labels.update((key, " ".join(declared.name.split())) for key, declared in rules.entity_types.items())
        vocabulary.relations.update((key, declared.name.strip()) for key, declared in rules.relation_types.items())
        stored = [record for found in (await draft.store.select(queries) if queries else ()) for record in found]
        staged = [next(draft.staged_matching(query.kind, *query.where), None) for query in queries]
        for record in (*staged, *stored):
            if isinstance(record, Entity):
                vocabulary.labels.update((fold(label), label) for label in record.labels)
            elif isinstance(record, Fact):
                vocabulary.relations[record.name_key] = record.name
        return vocabulary

    def labelled(self, entity: Entity, labels: Iterable[str]) -> tuple[str, ...]:
        return distinct((*entity.labels, *(self.labels[fold(label)] for label in labels)))
