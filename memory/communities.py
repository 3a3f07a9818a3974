"""Finds the clusters of a group's current facts, and stores them as its communities."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import graspologic_native

from memory.common.community_text import LEADING_MEMBERS, plain_description
from memory.common.concurrency import run_in_thread_if_large
from memory.common.names import fold, new_uuid
from memory.common.when import When
from memory.core import Memory
from memory.edit.sagas import new_link
from memory.read.wording import worded_alone
from memory.write.draft import Draft
from store.query import Compare, Select, Touches
from store.records import Community, Entity, Fact, Link, LinkType

# Given members' names and some of their facts, it gives a name and a summary, or None for the plain ones.
Describe = Callable[[Sequence[str], Sequence[str]], Awaitable[tuple[str, str] | None]]
# Told how many descriptions are needed before any is paid for, it raises to refuse them all.
Charge = Callable[[int], Awaitable[None]]
_SEED = 1
_LEADING_FACTS = 20
_DESCRIBED_AT_ONCE = 4


@dataclass(frozen=True, slots=True)
class _Cluster:
    # Uuids, the best connected first.
    members: list[str]
    facts: list[str]


@dataclass(frozen=True, slots=True)
class _Described:
    cluster: _Cluster
    name: str
    summary: str
    sources: tuple[Entity | Fact, ...]


async def build_communities(
    memory: Memory, group_id: str, actor: str | None, describe: Describe | None = None, charge: Charge | None = None
) -> None:
    """Replaces all of the group's communities in one commit. An entity that no current fact links is in none."""
    reader, now = memory.reader((group_id,)), memory.clock.now()
    facts = Select(Fact, (group_id,), (*When().fact_conditions(now), Compare("is_value", "=", False)))
    edges = await reader.store.project(facts, ("uuid", "source", "target", "confidence"))
    names = dict(await reader.store.project(Select(Entity, (group_id,)), ("uuid", "name_key")))
    clusters = await asyncio.to_thread(_cluster, edges, names)
    if charge:
        await charge(len(clusters))
    turns = asyncio.Semaphore(_DESCRIBED_AT_ONCE)

    async def described(cluster: _Cluster) -> _Described:
        async with turns:
            members = await reader.many(Entity, cluster.members[:LEADING_MEMBERS])
            leading = await reader.many(Fact, cluster.facts[:_LEADING_FACTS])
            alone = await worded_alone(reader, leading, now)
            words = [member.name for member in members], [fact.sentence for fact in alone]
            written = describe and await describe(*words)
            name, summary = written or plain_description(*words, len(cluster.members))
            return _Described(cluster, name, summary, (*members, *leading))

    tasks = [asyncio.ensure_future(described(cluster)) for cluster in clusters]
    try:
        communities = await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
    await memory.writer.write(group_id, actor, lambda draft: _replace(draft, communities))


def _cluster(edges: list[tuple[str, str, str, float]], names: dict[str, str]) -> list[_Cluster]:
    # Numbered by name rather than by uuid, so that the same graph gives the same clusters in any store.
    entities = sorted(names, key=lambda uuid: (names[uuid], uuid))
    number = {uuid: place for place, uuid in enumerate(entities)}
    links = [
        (number[a], number[b], uuid, weight) for uuid, a, b, weight in edges if a != b and a in number and b in number
    ]
    weights: defaultdict[tuple[int, int], float] = defaultdict(float)
    for a, b, _, weight in links:
        if weight:
            weights[min(a, b), max(a, b)] += weight
    if not weights:
        return []
    pairs = [(str(a), str(b), weight) for (a, b), weight in sorted(weights.items())]
    _, labels = graspologic_native.leiden(pairs, seed=_SEED, iterations=2)
    label_of = {int(node): label for node, label in labels.items()}

    inside = [link for link in links if label_of.get(link[0], -1) == label_of.get(link[1])]
    degree = Counter(end for link in inside for end in link[:2])
    clusters: defaultdict[int, _Cluster] = defaultdict(lambda: _Cluster([], []))
    for node in sorted(label_of, key=lambda node: (-degree[node], node)):
        clusters[label_of[node]].members.append(entities[node])
    for a, _, uuid, _ in sorted(inside, key=lambda link: (-degree[link[0]] - degree[link[1]], link)):
        clusters[label_of[a]].facts.append(uuid)
    return list(clusters.values())


async def _replace(draft: Draft, communities: Sequence[_Described]) -> None:
    old = await draft.select(Community)
    for record in (*old, *await draft.select(Link, Touches([community.uuid for community in old]))):
        draft.remove(record)
    entities = await draft.get(Entity, [uuid for found in communities for uuid in found.cluster.members])
    await draft.get(
        Fact, [source.uuid for found in communities for source in found.sources if isinstance(source, Fact)]
    )

    def add_all() -> None:
        for found in communities:
            if members := [entities[uuid] for uuid in found.cluster.members if uuid in entities]:
                _add(draft, found, members)

    await run_in_thread_if_large(len(entities), add_all)


def _add(draft: Draft, found: _Described, members: list[Entity]) -> None:
    name, summary, sources = found.name, found.summary, found.sources
    if any(draft.peek(type(source), source.uuid) != source for source in sources):
        # What it was written from has changed meanwhile, and may have been erased.
        sources = tuple(members[:LEADING_MEMBERS])
        name, summary = plain_description([member.name for member in sources], [], len(members))
    community = Community(
        uuid=new_uuid(),
        group_id=draft.group_id,
        created_at=draft.now,
        name=name,
        name_key=fold(name),
        summary=summary,
        sources=tuple(source.uuid for source in sources),
    )
    draft.put(community)
    for member in members:
        new_link(draft, LinkType.HAS_MEMBER, community.uuid, member.uuid)
