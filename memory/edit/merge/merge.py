"""Merges entities, and undoes a merge.

Say that "Dana W." is merged into "Dana Whitlock":

    before                                   after
    Dana Whitlock WORKS_AT Acme, from 2021   Dana Whitlock WORKS_AT Acme, from 2021, with the sources of both
    Dana W.       WORKS_AT Acme, from 2021
    Dana W.       KNOWS    Ivo               Dana Whitlock KNOWS Ivo

"Dana W." becomes an alias, and a `Redirect` leads from its uuid. Its facts move to the kept entity. The two WORKS_AT
facts then have the same triple and start, so they are folded: the older one stays, and takes in the other's claims.
A `Merge` record keeps all of this as it was before, and `undo_merge` restores it from there.
"""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from msgspec.structs import replace

from memory.common.errors import BadInput, Conflict, ItemErrors, NotFound, quoted
from memory.common.indexing import Facet, having
from memory.common.names import new_uuid
from memory.common.ontology import OntologyRules
from memory.common.values import Edge, with_ends
from memory.edit.claims import fact_claims, with_claims
from memory.edit.merge.combine import claims_to_combine, combine_entities, separate_entity, separate_fact
from memory.edit.merge.repair_history import repair_tied_history, undo_tied_history_repair
from memory.edit.sentences import default_sentence_of, load_ends, reword, reword_default_sentences
from memory.edit.timelines import recompute_timelines
from memory.read.ownership import not_found
from memory.write.draft import Draft
from memory.write.leftovers import refuse_if_being_erased
from memory.write.revisions import RevisionNote, revise
from memory.write.shelves import with_all_claims, with_claims_of
from store.bookkeeping import Merge, Redirect
from store.query import Compare, In, RowIn, Touches
from store.records import Community, Entity, Episode, Fact, Link, PastFact, RevisionCause


async def merge_entities(draft: Draft, keep: str, merge: Sequence[str], episode: str | None = None) -> Merge:
    """Merges the `merge` entities into `keep`. With `episode`, erasing that episode also erases the merged names."""
    kept, merged = await _load_entities(draft, keep, merge)
    gone = {entity.uuid for entity in merged}
    refuse_if_being_erased(draft, (keep, *gone))
    facts, links = await draft.select(Fact, Touches(gone)), await draft.select(Link, In("target", gone))
    redirects = await draft.select(Redirect, In("target", gone))

    OntologyRules(draft.group.ontology).check_entity(draft.put(combine_entities(kept, merged, episode)))
    for entity in merged:
        draft.remove(entity)
        draft.put(Redirect(uuid=entity.uuid, group_id=draft.group_id, created_at=draft.now, target=keep))
    for redirect in redirects:
        draft.put(replace(redirect, target=keep))

    def moved(edge: Edge) -> Edge:
        source, target = (keep if end in gone else end for end in (edge.source, edge.target))
        return draft.put(with_ends(edge, source, target))

    alike = RowIn(("source", "type", "target"), {(link.source, link.type, keep) for link in links})
    linked = {(link.type, link.source) for link in await draft.select(Link, alike)}
    dropped_links = []
    for link in links:
        if (link.type, link.source) in linked:
            dropped_links.append(link)
            draft.remove(link)
        else:
            linked.add((link.type, link.source))
            moved(link)
    history = [moved(past) for past in await draft.select(PastFact, Touches(gone))]
    arrived = [moved(fact) for fact in facts]
    await reword(draft, arrived, history)
    folds, folded_history = await _fold(draft, arrived)
    ends = {link.uuid: (link.source, link.target) for link in links}
    # A stand-in's uuid is a hash of its value, and must not outlive the fact. The subject takes its place here.
    ends |= {fact.uuid: (fact.source, fact.entity_ends[-1]) for fact in facts}
    for cut_short, resumed in await recompute_timelines(draft, [*arrived, *(fold[0] for fold in folds)]):
        if cut_short in ends and not draft.stored(Fact, resumed):
            ends[resumed] = ends[cut_short]

    record = Merge(
        uuid=new_uuid(),
        group_id=draft.group_id,
        created_at=draft.now,
        kept=keep,
        kept_before=kept,
        merged=tuple(merged),
        moved=tuple((uuid, *pair) for uuid, pair in ends.items()),
        folds=folds,
        folded_history=folded_history,
        dropped_links=tuple(dropped_links),
        redirected=tuple((redirect.uuid, redirect.target) for redirect in redirects),
    )
    return draft.put(record)


async def undo_merge(draft: Draft, merge_id: str) -> list[Entity]:
    """Gives the kept entity, then the restored ones. What was written to the kept one since stays with it."""
    merge = (await draft.get(Merge, (merge_id,))).get(merge_id)
    if merge is None:
        raise NotFound(f"No merge has the id {quoted(merge_id)}. It may have been undone already.")
    await _require_undoable(draft, merge)
    refuse_if_being_erased(draft, (merge.kept, *(fold[0].uuid for fold in merge.folds)))
    draft.remove(merge)
    back = {entity.uuid for entity in merge.merged}
    others = [
        entity for other in await draft.select(Merge, Compare("kept", "=", merge.kept)) for entity in other.merged
    ]
    (kept,) = await with_all_claims(draft, (await draft.get(Entity, (merge.kept,))).values())
    entities = [
        draft.put(separate_entity(kept, merge.kept_before, merge.merged, others)),
        *map(draft.put, merge.merged),
    ]
    earlier_targets = dict(merge.redirected)
    for redirect in (await draft.get(Redirect, [*back, *earlier_targets])).values():
        if redirect.uuid in back:
            draft.remove(redirect)
        else:
            draft.put(replace(redirect, target=earlier_targets[redirect.uuid]))

    unfolded = await _unfold(draft, merge)
    await draft.get(Episode, [link.source for link in merge.dropped_links])
    await draft.get(Community, [link.source for link in merge.dropped_links])
    for link in merge.dropped_links:
        if draft.peek(Episode, link.source) or draft.peek(Community, link.source):
            draft.put(link)
    ends = {uuid: pair for uuid, *pair in merge.moved}

    def moved_back(edge: Edge, uuid: str) -> Edge:
        source, target = (
            old if old in back else now for old, now in zip(ends[uuid], (edge.source, edge.target), strict=True)
        )
        return draft.put(with_ends(edge, source, target))

    facts = list((await draft.get(Fact, ends)).values())
    returned = [moved_back(fact, fact.uuid) for fact in facts]
    for link in (await draft.get(Link, ends)).values():
        moved_back(link, link.uuid)
    for past in await draft.select(PastFact, In("fact_uuid", ends)):
        moved_back(past, past.fact_uuid)
    await reword_default_sentences(draft, [kept.uuid, *back], formerly=(kept.name, *kept.aliases))
    await recompute_timelines(draft, [*facts, *returned, *unfolded])
    return entities


async def _load_entities(draft: Draft, keep: str, merge: Sequence[str]) -> tuple[Entity, list[Entity]]:
    draft.limits.batch("merge", merge)
    entities = await draft.get(Entity, (keep, *merge))
    if keep not in entities:
        raise not_found("entity", keep)
    if not merge:
        raise BadInput("merge is empty. Name at least one entity to merge into the kept one.")
    errors = ItemErrors("merge")
    for index, uuid in enumerate(merge):
        if uuid == keep:
            errors.add(index, BadInput("This is the entity to keep. Leave it out of merge."))
        elif uuid not in entities:
            errors.add(index, not_found("entity", uuid))
    errors.raise_any()
    return entities.pop(keep), await with_all_claims(draft, entities.values())


async def _fold(draft: Draft, arrived: Sequence[Fact]) -> tuple[tuple[tuple[Fact, ...], ...], tuple[PastFact, ...]]:
    """Folds the facts that now have the same triple and start. The oldest stays, so its history has no gap.

    Gives the facts of each fold, and the revisions that an undo must put back.
    """
    coinciding: defaultdict[tuple[str, str, str, int], list[Fact]] = defaultdict(list)
    identities = {(*fact.triple_key, fact.start) for fact in arrived}
    for fact in await draft.select(Fact, RowIn(("source", "name_key", "target", "start"), identities)):
        coinciding[fact.source, fact.name_key, fact.target, fact.start].append(fact)
    folds = tuple([await _with_claims_to_fold(draft, facts) for facts in coinciding.values() if len(facts) > 1])
    refuse_if_being_erased(draft, (fact.uuid for fold in folds for fact in fold))
    await load_ends(draft, [fold[0] for fold in folds])
    for survivor, *folded in folds:
        combined = with_claims(survivor, claims_to_combine(survivor, folded), default_sentence_of(draft, survivor))
        revise(draft, combined, RevisionNote(RevisionCause.UPDATED))
        for fact in folded:
            draft.remove(fact)
    history = await draft.select(PastFact, In("fact_uuid", [fact.uuid for fold in folds for fact in fold[1:]]))
    for past in history:
        draft.remove(past)
    return folds, (*history, *await repair_tied_history(draft, folds, history))


async def _with_claims_to_fold(draft: Draft, facts: Sequence[Fact]) -> tuple[Fact, ...]:
    """Puts the fact that stays first. Its own shelf can as a rule be left where it is."""
    survivor, *folded = sorted(facts, key=attrgetter("retracted", "created_at", "arrival"))
    folded = await with_all_claims(draft, folded)
    claims = [claim for fact in folded for claim in fact_claims(fact)]
    # An undo works out again what the survivor overruled, from a copy that may have lost any of its sources by then.
    if any((claim.pinned and survivor.pinned) or claim.attributes.keys() & survivor.attributes for claim in claims):
        return *await with_all_claims(draft, (survivor,)), *folded
    return *await with_claims_of(draft, (survivor,), {claim.episode for claim in claims if claim.episode}), *folded


async def _unfold(draft: Draft, merge: Merge) -> list[Fact]:
    await undo_tied_history_repair(draft, merge.folds, merge.folded_history)
    stored = await draft.get(Fact, [fold[0].uuid for fold in merge.folds])
    survivors = {fact.uuid: fact for fact in await with_all_claims(draft, stored.values())}
    await load_ends(draft, survivors.values())
    for before, *folded in merge.folds:
        if survivor := survivors.get(before.uuid):
            own = separate_fact(survivor, claims_to_combine(before, folded), default_sentence_of(draft, survivor))
            revise(draft, own, RevisionNote(RevisionCause.UPDATED))
        for fact in folded:
            draft.put(fact)
    for past in merge.folded_history:
        draft.put(past)
    return [fact for fold in merge.folds for fact in fold]


async def _require_undoable(draft: Draft, merge: Merge) -> None:
    """Refuses the undo if a later merge took in one of this merge's entities or facts, or a freed uuid is in use."""
    facts = [fact for fold in merge.folds for fact in fold]
    involved = {merge.kept, *(uuid for uuid, _, _ in merge.moved)}
    involved.update(uuid for fact in facts for uuid in (fact.uuid, fact.source, fact.target))
    candidates = await draft.select(Merge, having((draft.group_id,), Facet.SOURCE, involved))
    for later in sorted(candidates, key=lambda other: -other.created_at):
        taken_in = [*(entity.uuid for entity in later.merged), *(fact.uuid for fold in later.folds for fact in fold)]
        if later.created_at > merge.created_at and not involved.isdisjoint(taken_in):
            raise Conflict(f"The later merge {later.uuid} builds on this one. Undo that first.", mergeId=later.uuid)
    if taken := await draft.uuids_in_use(
        [*(fact.uuid for fold in merge.folds for fact in fold[1:]), *(link.uuid for link in merge.dropped_links)]
    ):
        raise Conflict(f"The uuid {min(taken)}, which this merge freed, is in use again. Delete that record first.")
