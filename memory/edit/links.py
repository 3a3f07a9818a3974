"""Upserts the four structural edges."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from memory.common.errors import BadInput, Conflict, ItemErrors, quoted
from memory.edit.entities import uuid_in_use
from memory.edit.sagas import new_link, rechain
from memory.read.ownership import not_found
from memory.write.draft import Draft
from store.bookkeeping import Redirect
from store.kinds import NODE_KINDS
from store.query import Compare, RowIn
from store.records import Community, Entity, Episode, Link, LinkType, Record, Saga

_ENDS: dict[LinkType, tuple[tuple[type[Record], ...], tuple[type[Record], ...]]] = {
    LinkType.MENTIONS: ((Episode,), (Entity,)),
    LinkType.HAS_MEMBER: ((Community,), (Entity, Community)),
    LinkType.HAS_EPISODE: ((Saga,), (Episode,)),
    LinkType.NEXT_EPISODE: ((Episode,), (Episode,)),
}


@dataclass(frozen=True, slots=True)
class LinkUpsert:
    type: LinkType
    source: str
    target: str
    uuid: str | None = None


async def upsert_links(draft: Draft, items: Sequence[LinkUpsert]) -> list[Link]:
    """Gives a link for each item. A link is identified by its type and its ends."""
    draft.limits.batch("links", items)
    errors = ItemErrors("links")
    valid: dict[int, LinkUpsert] = {}
    for index, item in enumerate(items):
        with errors.at(index):
            for field, value in (("sourceNodeUuid", item.source), ("targetNodeUuid", item.target), ("uuid", item.uuid)):
                if value is not None:
                    draft.limits.identifier(field, value)
            valid[index] = item
    ends = {end for item in valid.values() for end in (item.source, item.target)}
    redirects = {uuid: redirect.target for uuid, redirect in (await draft.get(Redirect, ends)).items()}
    nodes: dict[str, Record] = {}
    for kind in NODE_KINDS:
        nodes |= await draft.get(kind, {*ends, *redirects.values()} - nodes.keys())
    keys = {index: (item.source, item.type, redirects.get(item.target, item.target)) for index, item in valid.items()}
    stored = await draft.select(Link, RowIn(("source", "type", "target"), set(keys.values())))
    known = {(link.source, link.type, link.target): link for link in stored}
    taken = await draft.uuids_in_use({item.uuid for item in valid.values() if item.uuid})

    joined: list[Episode] = []
    for index, item in valid.items():
        with errors.at(index):
            source, _, target = key = keys[index]
            _check_ends(item.type, source, target, nodes)
            if link := known.get(key):
                if item.uuid not in (None, link.uuid):
                    raise Conflict(f"This link is stored under the uuid {link.uuid}. Give that one, or none.")
                continue
            if item.uuid in taken:
                raise uuid_in_use(item.uuid)
            if item.type is LinkType.HAS_EPISODE:
                joined.append(_join(draft, source, draft.loaded(Episode, target)))
            elif item.type is LinkType.NEXT_EPISODE:
                await _check_chain(draft, source, target)
            known[key] = new_link(draft, item.type, source, target, item.uuid)
            taken.add(known[key].uuid)
    members = {episode.uuid for episode in joined}
    for index, item in valid.items():
        if item.type is LinkType.NEXT_EPISODE and not members.isdisjoint((item.source, item.target)):
            errors.add(index, saga_chain_conflict())
    errors.raise_any()
    await rechain(draft, joined)
    return [known[key] for key in keys.values()]


def saga_chain_conflict() -> Conflict:
    return Conflict("A saga's chain follows its episodes' times, and cannot be changed by hand.")


def _check_ends(kind: LinkType, source: str, target: str, nodes: dict[str, Record]) -> None:
    for role, uuid, allowed in zip(("source", "target"), (source, target), _ENDS[kind], strict=True):
        if uuid not in nodes:
            raise not_found("node in this group", uuid)
        if not isinstance(nodes[uuid], allowed):
            wanted = " or ".join(option.__name__.lower() for option in allowed)
            raise BadInput(f"The {role} of {kind} must be of the kind {wanted}, and {quoted(uuid)} is not.")
    if source == target:
        raise BadInput(f"{kind} cannot lead from a node to itself.")


def _join(draft: Draft, saga_uuid: str, episode: Episode) -> Episode:
    if episode.saga_uuid:
        raise Conflict(f"The episode is in the saga {episode.saga_uuid}. Delete that link first.")
    return draft.put(replace(episode, saga_uuid=saga_uuid))


async def _check_chain(draft: Draft, source: str, target: str) -> None:
    async def link_at(end: str, uuid: str) -> Link | None:
        links = await draft.select(Link, Compare(end, "=", uuid), Compare("type", "=", LinkType.NEXT_EPISODE))
        return links[0] if links else None

    if draft.loaded(Episode, source).saga_uuid or draft.loaded(Episode, target).saga_uuid:
        raise saga_chain_conflict()
    if link := await link_at("source", source) or await link_at("target", target):
        raise Conflict(f"An episode has one next and one previous, and the link {link.uuid} is in the way. Delete it.")
    passed = {target}
    while (link := await link_at("source", target)) and link.target not in passed:
        passed.add(target := link.target)
    if source in passed:
        raise Conflict("This link would close the chain into a ring.")
