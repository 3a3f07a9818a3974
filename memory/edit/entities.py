"""Upserts entities."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from memory.common.concurrency import run_in_thread_if_large
from memory.common.errors import BadInput, Conflict, ItemErrors, NotFound, quoted
from memory.common.indexing import attributes_cost
from memory.common.limits import Limits
from memory.common.names import distinct, fold, spellings
from memory.common.ontology import OntologyRules
from memory.common.values import is_stand_in, not_an_entity
from memory.edit.claims import with_entity_claim, with_name, without_aliases
from memory.edit.identity import Identities
from memory.edit.sentences import ends_of, load_ends, reword_default_sentences
from memory.edit.vocabulary import Vocabulary
from memory.write.draft import Draft
from memory.write.shelves import with_all_claims
from store.instants import Instant
from store.query import Touches
from store.records import Entity, EntityClaim, Episode, Fact, Value


class EntityUpsert(Value, frozen=True, kw_only=True):
    """An entity as a caller sends it. A field that is left out stays as it was."""

    name: str | None = None
    uuid: str | None = None
    external_id: str | None = None
    labels: Sequence[str] = ()
    aliases: Sequence[str] = ()
    remove_labels: Sequence[str] = ()
    remove_aliases: Sequence[str] = ()
    summary: str | None = None
    attributes: Any = None
    # An episode that calls an entity something else renames it only with this.
    renames: bool = False


def uuid_in_use(uuid: str) -> Conflict:
    return Conflict(f"The uuid {quoted(uuid)} belongs to another record. Give another, or leave it out.")


async def upsert_entities(draft: Draft, items: Sequence[EntityUpsert], episode: str | None = None) -> list[Entity]:
    """Gives an entity for each item. With `episode`, what the items say is erased with that episode."""
    draft.limits.batch("entities", items)
    errors = ItemErrors("entities")
    valid: dict[int, EntityUpsert] = {}

    def check_all() -> None:
        for index, item in enumerate(items):
            with errors.at(index):
                valid[index] = _checked(item, draft.limits)

    await run_in_thread_if_large(sum(1 + attributes_cost(item.attributes) for item in items), check_all)
    uuids = {item.uuid for item in valid.values() if item.uuid}
    ids = uuids | {item.external_id for item in valid.values() if item.external_id}
    known = await Identities.load(draft, [item.name for item in valid.values() if item.name], ids, bool(episode))
    vocabulary = await Vocabulary.load(draft, (label for item in valid.values() for label in item.labels))
    taken = await draft.uuids_in_use([uuid for uuid in uuids if not known.by_uuid(uuid)])
    said_at = (await draft.get(Episode, (episode,)))[episode].valid_at if episode else None
    if any(item.remove_aliases or (item.summary is not None and not episode) for item in valid.values()):
        # These two rewrite what earlier claims said.
        await with_all_claims(draft, known.entities())
    touched: dict[int, str] = {}
    renamed: set[str] = set()

    # Rewriting an entity costs as much as it has, so the items that do not rename one are joined first.
    waiting: defaultdict[str, list[EntityUpsert]] = defaultdict(list)

    def up_to_date(uuid: str) -> Entity:
        entity = draft.loaded(Entity, uuid)
        for item in _joined(waiting.pop(uuid, ())):
            entity = known.put(_updated(entity, item, vocabulary, episode, said_at))
        return entity

    def apply_all() -> None:
        for index, item in valid.items():
            with errors.at(index):
                entity, by_id = _identify(known, item, taken)
                if by_id and item.name and item.name != entity.name and (item.renames or not episode):
                    entity = up_to_date(entity.uuid)
                    _require_free_name(known, entity, item.name)
                    entity = with_name(entity, EntityClaim(episode=episode, said_at=said_at, name=item.name))
                    renamed.add(known.put(_updated(entity, item, vocabulary, episode, said_at)).uuid)
                else:
                    waiting[entity.uuid].append(item)
                    known.expect_aliases(entity, item.aliases, item.remove_aliases)
                touched[index] = entity.uuid
        for uuid in list(waiting):
            up_to_date(uuid)

    await run_in_thread_if_large(len(valid), apply_all)
    await _check_rules(draft, touched, valid, errors)
    errors.raise_any()
    if renamed:
        await reword_default_sentences(draft, renamed)
    return [draft.loaded(Entity, uuid) for uuid in touched.values()]


def _checked(item: EntityUpsert, limits: Limits) -> EntityUpsert:
    if item.name is None and item.uuid is None and item.external_id is None:
        raise BadInput("An entity needs a name, a uuid or an externalId. Give one.")
    for field, value in (("uuid", item.uuid), ("externalId", item.external_id)):
        if value is not None:
            limits.identifier(field, value)
    limits.text("summary", item.summary or "")
    limits.batch("labels", item.labels)
    limits.batch("aliases", item.aliases)
    return replace(
        item,
        name=None if item.name is None else limits.name("name", item.name),
        labels=[limits.name("A label", label) for label in item.labels],
        aliases=[limits.name("An alias", alias) for alias in item.aliases],
        attributes=limits.attributes(item.attributes),
    )


def _identify(known: Identities, item: EntityUpsert, taken: set[str]) -> tuple[Entity, bool]:
    """Gives the item's entity, and whether it was found by its own id rather than by name or through a merge."""
    by_uuid = known.by_uuid(item.uuid) if item.uuid else None
    by_external_id = known.by_external_id(item.external_id) if item.external_id else None
    if item.uuid in taken:
        raise not_an_entity(item.uuid) if is_stand_in(item.uuid) else uuid_in_use(item.uuid)
    if item.uuid and by_external_id and by_external_id != by_uuid:
        raise Conflict(f"The externalId {quoted(item.external_id)} belongs to the entity {by_external_id.uuid}.")
    if by_uuid and item.external_id and not by_external_id:
        return known.put(replace(by_uuid, external_id=item.external_id)), by_uuid.uuid == item.uuid
    if entity := by_uuid or by_external_id:
        return entity, entity.uuid == item.uuid if item.uuid else entity.external_id == item.external_id
    if item.name is None:
        raise NotFound(f"No entity has the id {quoted(item.uuid or item.external_id)}. Add a name to create it.")
    if item.uuid:
        return known.create(item.name, item.uuid, item.external_id), False
    return known.resolve_name(item.name, item.external_id), False


def _require_free_name(known: Identities, entity: Entity, name: str) -> None:
    key = fold(name)
    if key != entity.name_key and entity.external_id is None:
        for other in known.named(name):
            if other.name_key in spellings(key) and other.uuid != entity.uuid and other.external_id is None:
                raise Conflict(
                    f"{quoted(name)} is the name of the entity {other.uuid}. "
                    "Merge the two, or give this one an externalId to keep them apart."
                )


def _joined(items: Sequence[EntityUpsert]) -> Iterator[EntityUpsert]:
    """Yields one item that removes all that these remove, and one that adds what is left of all that they add."""
    if not items:
        return
    labels = [label for item in items for label in item.remove_labels]
    aliases = [alias for item in items for alias in item.remove_aliases]
    if labels or aliases:
        yield EntityUpsert(remove_labels=labels, remove_aliases=aliases, attributes={})
    yield EntityUpsert(
        labels=_left_of((item.labels, item.remove_labels) for item in items),
        aliases=_left_of((item.aliases, item.remove_aliases) for item in items),
        summary=next((item.summary for item in reversed(items) if item.summary is not None), None),
        attributes={key: value for item in items for key, value in item.attributes.items()},
    )


def _left_of(changes: Iterable[tuple[Sequence[str], Sequence[str]]]) -> list[str]:
    names: dict[str, str] = {}
    for added, removed in changes:
        for name in added:
            names.setdefault(fold(name), name)
        for name in removed:
            names.pop(fold(name), None)
    return list(names.values())


def _updated(
    entity: Entity, item: EntityUpsert, vocabulary: Vocabulary, episode: str | None, said_at: Instant | None
) -> Entity:
    claim = EntityClaim(
        episode=episode, said_at=said_at, aliases=tuple(item.aliases), summary=item.summary, attributes=item.attributes
    )
    entity = with_entity_claim(entity, claim)
    if item.remove_aliases:
        entity = without_aliases(entity, item.remove_aliases)
    labels = distinct(vocabulary.labelled(entity, item.labels), without=item.remove_labels)
    return replace(entity, labels=labels, extracted=entity.extracted and bool(episode))


async def _check_rules(
    draft: Draft, touched: dict[int, str], items: dict[int, EntityUpsert], errors: ItemErrors
) -> None:
    rules = OntologyRules(draft.group.ontology)
    if rules.is_empty:
        return
    fitting: set[str] = set()
    for index, uuid in touched.items():
        if uuid not in fitting:
            with errors.at(index):
                rules.check_entity(draft.loaded(Entity, uuid))
                fitting.add(uuid)
    # Taking a label away must not leave a fact with an end that its relation forbids.
    if relabelled := {uuid: index for index, uuid in touched.items() if items[index].remove_labels}:
        facts = await draft.select(Fact, Touches(relabelled))
        await load_ends(draft, facts)
        for fact in facts:
            with errors.at(relabelled[fact.source if fact.source in relabelled else fact.target]):
                rules.check_ends(fact, *ends_of(draft, fact))
