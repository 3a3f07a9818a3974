"""Makes what a new version says hold: facts whose words are unchanged, and those that an earlier version had ended."""

from collections.abc import Collection, Sequence
from operator import attrgetter

from msgspec.structs import replace

from memory.common.concurrency import run_in_thread_if_large
from memory.edit.claims import claim_by, with_claims
from memory.edit.sayings import resume
from memory.edit.sentences import default_sentence_of, load_ends
from memory.edit.stretches import facts_since, outgoing
from memory.edit.timelines import recompute_timelines
from memory.edit.versions.unchanged_words import Text, same_words
from memory.write.draft import Draft
from memory.write.revisions import RevisionNote, revise
from memory.write.shelves import with_all_claims
from store.records import DatePrecision, Entity, Episode, Fact, FactClaim, RevisionCause, TextSpan

_CHARS_A_RECORD = 100


class Restating:
    def __init__(self, draft: Draft, episode: Episode, earlier: set[str]) -> None:
        self._draft = draft
        self._episode = episode
        self._earlier = earlier
        self._new = Text(episode)
        self._old: dict[str | None, Text] = {}

    async def carry_over(self, facts: Collection[Fact]) -> list[str]:
        """Makes the version a source of those facts whose words it still has, since an engine may pass them over."""
        draft, episode = self._draft, self._episode
        last_said = [(fact, claim) for fact in facts for claim in self._last_claims(fact) if claim.quote]
        quotes = await self._unchanged_quotes(last_said)
        note, carried = RevisionNote(RevisionCause.UPDATED, episode=episode.uuid), {}
        for (fact, claim), quote in zip(last_said, quotes, strict=True):
            if quote:
                again = replace(
                    claim,
                    episode=episode.uuid,
                    said_at=episode.valid_at,
                    arrival=episode.arrival,
                    quote=quote,
                    place=None,
                    implied_start=episode.valid_at if claim.implied_start == claim.said_at else claim.implied_start,
                    # A date that has been corrected since stays corrected.
                    start=claim.start if claim.start == fact.start else None,
                    stated_end=claim.stated_end if claim.stated_end == fact.stated_end else None,
                )
                changed = with_claims(draft.loaded(Fact, fact.uuid), (again,), default_sentence_of(draft, fact))
                carried[fact.uuid] = revise(draft, changed, note)
        await recompute_timelines(draft, carried.values(), episode.uuid)
        return list(carried)

    async def resume_stated(self, stated: Sequence[str]) -> list[str]:
        """Resumes the facts that the version gives with no end, and that are over only on an earlier one's word."""
        draft, episode, resumed = self._draft, self._episode, []
        by_start = sorted((draft.loaded(Fact, uuid) for uuid in stated), key=attrgetter("start"))
        # What the version itself has follow a fact shows, with no read, that it is over.
        latest = {(fact.source, fact.name_key): fact.uuid for fact in by_start if fact.holds}
        for fact in (draft.loaded(Fact, uuid) for uuid in stated):
            last = draft.loaded(Fact, latest.get((fact.source, fact.name_key), fact.uuid))
            if last.holds and last.start >= fact.end and episode.uuid in last.episode_uuids:
                continue
            own = [claim for claim in fact.claims if claim.episode == episode.uuid]
            is_open = all(claim.stated_end is None and claim.cut is None for claim in own)
            is_over = fact.start < episode.valid_at and fact.end <= episode.valid_at and not fact.retracted
            if is_open and is_over and await self._is_ended_by_earlier_versions(fact):
                saying = replace(
                    claim_by(episode),
                    quote=own[0].quote,
                    attributes=own[0].attributes,
                    implied_start=episode.valid_at,
                    start_precision=DatePrecision.SAID,
                )
                await load_ends(draft, (fact,))
                resumed.append(await resume(draft, fact, (saying,)))
                latest[fact.source, fact.name_key] = resumed[-1]
                await recompute_timelines(draft, [draft.loaded(Fact, resumed[-1])], episode.uuid)
        return resumed

    async def _is_ended_by_earlier_versions(self, fact: Fact) -> bool:
        timeline = await facts_since(self._draft, {outgoing(fact.source, fact.name_key): fact.end})
        following = [other for other in timeline if other.start >= fact.end and other.holds]
        fact, *following = await with_all_claims(self._draft, (fact, *following))
        if any(self._episode.uuid in other.episode_uuids for other in following):
            return False
        rivals = [other for other in following if other.target != fact.target] if fact.superseded_by else []
        if any(not other.claims for other in rivals):
            return False
        is_cut = fact.own_end <= self._episode.valid_at
        endings = [claim for claim in fact.claims if is_cut and fact.own_end in (claim.cut, claim.stated_end)]
        grounds = [*endings, *(claim for other in rivals for claim in other.claims if claim.supports)]
        if not grounds or any(claim.episode not in self._earlier for claim in grounds):
            return False
        return not any(await self._unchanged_quotes([(fact, claim) for claim in endings if not claim.supports]))

    def _last_claims(self, fact: Fact) -> list[FactClaim]:
        said = [claim for claim in fact.claims if claim.supports and claim.episode in self._earlier]
        last = max(said, key=lambda claim: claim.arrival)
        return [claim for claim in said if claim.episode == last.episode]

    async def _unchanged_quotes(self, said: Sequence[tuple[Fact, FactClaim]]) -> list[TextSpan | None]:
        draft = self._draft
        await load_ends(draft, [fact for fact, _ in said])
        for uuid, episode in (await draft.get(Episode, {claim.episode for _, claim in said if claim.episode})).items():
            self._old.setdefault(uuid, Text(episode))

        def find() -> list[TextSpan | None]:
            return [
                claim.quote
                and same_words(self._old[claim.episode], claim.quote, draft.loaded(Entity, fact.source), self._new)
                for fact, claim in said
            ]

        return await run_in_thread_if_large(len(said) + len(self._episode.content) // _CHARS_A_RECORD, find)
