"""Imports what files hold: every row is checked first, and then all are stored in batches."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import TypeVar

from memory.common.errors import BadItems, Conflict
from memory.common.names import check_group_id
from memory.common.ontology import OntologyRules, check_ontology
from memory.common.triple import Triple
from memory.core import Memory
from memory.edit.entities import upsert_entities
from memory.edit.episodes import NewEpisode, add_episodes
from memory.edit.facts import upsert_triples
from memory.edit.identity import Identities
from memory.edit.links import LinkUpsert, upsert_links
from memory.edit.timelines import set_ontology
from memory.edit.versions.chain import current_versions
from memory.files.batches import ACTOR, atomic_sets, date_order, reapply_conflicting_ends, write_batches
from memory.files.dry_run import ImportPlan, dry_run_episodes, dry_run_triples, needs_dry_run, resolve_names
from memory.files.matching import match_stored
from memory.files.report import Progress, Report, no_progress
from memory.files.rows import BadRows, Mention, ParsedFiles, sort_problems
from memory.files.validation import check_triples, pack_vectors
from memory.loops.jobs.queue import add_jobs
from memory.write.draft import Draft
from store.ontology import Ontology
from store.records import Episode, LinkType

T = TypeVar("T")
Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Import:
    memory: Memory
    group_id: str
    # If given, it replaces the group's ontology, and the rows must obey it.
    ontology: Ontology | None = None
    skip_invalid: bool = False
    dry_run: bool = False
    progress: Progress = no_progress

    async def run(self, contents: ParsedFiles) -> Report:
        """Imports `contents`, modifying it. Bad rows raise BadRows with nothing stored, unless they are skipped."""
        group = await self.memory.reader().group(check_group_id(self.group_id))
        if self.ontology:
            check_ontology(self.ontology, self.memory.limits)
        rules = OntologyRules(self.ontology or (group.ontology if group else None))
        dry_run_report = Report()
        known_messages = await self._drop_known_messages(contents)
        plan = await self._check(contents, rules, dry_run_report)
        if contents.problems and not self.skip_invalid:
            raise BadRows(contents.problems)
        try:
            report = dry_run_report if self.dry_run else await self._store(contents, plan, rules)
        except BadItems as bad:
            raise Conflict(
                f"Another writer changed the group after the rows were checked. {bad.errors[min(bad.errors)].message} "
                "The batches before that row are stored; import again to check and finish the rest."
            ) from None
        report.known_episodes += known_messages
        report.nodes, report.skipped, report.notes = (
            len(contents.entities),
            sort_problems(contents.problems),
            contents.notes,
        )
        return report

    async def _drop_known_messages(self, contents: ParsedFiles) -> int:
        """Leaves only what a longer export adds to be checked and stored. Returns the number of rows dropped."""
        known, rows = await match_stored(self.memory, self.group_id, contents), contents.episodes
        contents.episodes = [row for row in rows if row.value.external_id not in known]
        return len(rows) - len(contents.episodes)

    async def _check(self, contents: ParsedFiles, rules: OntologyRules, dry_run_report: Report) -> ImportPlan:
        memory, group_id = self.memory, self.group_id
        self.progress("Checking", 0, None)
        await asyncio.to_thread(check_triples, contents, memory.limits, rules)
        await pack_vectors(contents, memory)
        await dry_run_episodes(memory, group_id, contents, dry_run_report)
        if self.dry_run or needs_dry_run(contents, rules):
            return await dry_run_triples(memory, group_id, contents, self.ontology, dry_run_report)
        return await resolve_names(memory, group_id, contents)

    async def _store(self, contents: ParsedFiles, plan: ImportPlan, rules: OntologyRules) -> Report:
        report = Report()
        if ontology := self.ontology:
            await self.memory.writer.write(self.group_id, ACTOR, lambda draft: set_ontology(draft, ontology))
        await self._write("entities", [[entity] for entity in plan.entities], upsert_entities)
        triples = atomic_sets([row.value for row in contents.triples], plan.keys, rules.single_valued)
        await self._write("facts", triples, _upsert_triples, report.count_facts)
        await self._write(
            "episodes", [[row.value] for row in contents.episodes], _add_and_queue_episodes, report.count_episodes
        )
        await self._write("mentions", [[mention] for mention in contents.mentions], _link_mentions)
        return report

    async def _write(
        self,
        what: str,
        sets: Sequence[Sequence[T]],
        change: Callable[[Draft, list[T]], Awaitable[Result]],
        count: Callable[[Draft, Result], None] | None = None,
    ) -> None:
        if total := sum(map(len, sets)):
            self.progress(f"Storing {what}", 0, total)
        async with aclosing(write_batches(self.memory, self.group_id, sets, change)) as written:
            async for result, draft, stored in written:
                if count:
                    count(draft, result)
                self.progress(f"Storing {what}", stored, total)


async def _upsert_triples(draft: Draft, triples: list[Triple]) -> list[str]:
    ordered = sorted(triples, key=date_order)
    return await reapply_conflicting_ends(draft, ordered, await upsert_triples(draft, ordered, importing=True))


async def _add_and_queue_episodes(draft: Draft, items: list[NewEpisode]) -> list[Episode]:
    episodes = await add_episodes(draft, items)
    new = [(item, episode) for item, episode in zip(items, episodes, strict=True) if episode.created_at == draft.now]
    for extract in (True, False):
        wanted = {episode.uuid: episode for item, episode in new if (item.facts is None) == extract}
        await add_jobs(draft, list(wanted.values()), extract)
    return episodes


async def _link_mentions(draft: Draft, mentions: list[Mention]) -> None:
    """Links episodes to the entities that they mention. A missing end is a skipped row, which is reported already."""
    episodes = await current_versions(draft, {mention.episode for mention in mentions})
    known = await Identities.load(draft, (), {mention.entity for mention in mentions})
    ends = ((episodes.get(mention.episode), known.by_external_id(mention.entity)) for mention in mentions)
    links = [LinkUpsert(LinkType.MENTIONS, episode.uuid, entity.uuid) for episode, entity in ends if episode and entity]
    await upsert_links(draft, links)
