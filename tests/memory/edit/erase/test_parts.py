"""A large erasure takes many writes of one size, and ends as a single write would."""

import asyncio
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from memory.common.times import DAY, parse_moment
from memory.core import Memory
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.episodes import NewEpisode, add_episodes
from memory.edit.facts import upsert_triples
from memory.edit.links import LinkUpsert, upsert_links
from memory.write.upgrading import upgrade_history
from schema.ids import decode_id
from store.protocol import StoreUnavailable
from store.records import Entity, Episode, Fact, Link, LinkType, PastFact, Saga
from store.shelves import ShelvedClaim
from tests.memory.edit.test_two_clocks import SteppedClock
from tests.support.api import Api
from tests.support.effort import store_effort
from tests.support.scribe import Scribe, triple

PAYLOAD = """{ ...Ids ... on DeletePayload { reopened { fact } } remainingEpisodes { content } } }
fragment Ids on DeletePayload { deletedIds }"""
ERASURES = {
    "forget": 'forgetEdges(uuids: ["{group}-job"])',
    "fact": 'deleteEdges(uuids: ["{group}-job"])',
    "with episodes": 'deleteEdges(uuids: ["{group}-job"], withEpisodes: true)',
    "subject": 'deleteNodes(uuids: ["{group}-dana"])',
    "object": 'deleteNodes(uuids: ["{group}-corvid"])',
    "first source": 'deleteNodes(uuids: ["{group}-0000"])',
}


def parts_of(size):
    return patch("memory.write.leftovers.MOST_AT_ONCE", size)


class Chat(Scribe):
    """A group in which Dana keeps saying where she works and lives, and names somebody new each time."""

    def __init__(self, store, options, group):
        self.clock = SteppedClock()
        super().__init__(Memory(store, options, self.clock), group)
        self.api, self.turns = Api(self.memory), 0

    async def talk(self, turns, changing=True):
        named = {"Dana": "dana", "Corvid": "corvid"}
        await self.write(upsert_entities, [EntityUpsert(name=n, uuid=f"{self.group}-{u}") for n, u in named.items()])
        await self.upsert(triple("Bo|works_at|Acme", "1990"), triple("Bo|works_at|Corvid", "1995", replaces=True))
        for _ in range(turns):
            await self.write(self._turn, changing)
            self.turns += 1
        return self

    async def _turn(self, draft, changing):
        number = self.turns
        content, said = f"I work at Corvid, and live in Oslo. I met P{number}.", parse_moment("2001").at + number * DAY
        new = NewEpisode(uuid=f"{self.group}-{number:04}", content=content, valid_at=said, saga="chat")
        (episode,) = await add_episodes(draft, [new])
        pinned = number % 2 == 0 if changing else None
        triples = [
            triple("Dana|works_at|Corvid", quote="I work at Corvid", pinned=pinned),
            triple("Dana|lives_in|Oslo", quote=content[:34], sentence=f"Dana of Corvid is in Oslo, day {number}"),
            triple(f"Dana|met|P{number}", quote=f"I met P{number}"),
        ]
        if not number:
            triples[0] = triple("Dana|works_at|Corvid", quote="I work at Corvid", uuid=f"{self.group}-job")
        facts = [draft.loaded(Fact, uuid) for uuid in await upsert_triples(draft, triples, episode)]
        ends = {end for fact in facts for end in fact.entity_ends}
        await upsert_links(draft, [LinkUpsert(LinkType.MENTIONS, episode.uuid, end) for end in ends])

    async def erase(self, how, payload="{ __typename } }"):
        return await self.api.one(f"mutation {{ {ERASURES[how].format(group=self.group)} {payload}")

    async def state(self):
        group = await self.memory.reader().group(self.group)
        assert (group.erasing, group.leftovers) == (None, None)
        return {
            "episodes": sorted((one.content, one.saga_uuid is None) for one in await self.all(Episode)),
            "entities": sorted(one.name for one in await self.all(Entity)),
            "facts": sorted((f.sentence, f.start, f.end, f.source_count) for f in await self.all(Fact)),
            "wordings": {past.sentence for past in await self.all(PastFact) if "Corvid" in past.sentence},
            "claims": sorted(row.claim.sentence or "" for row in await self.all(ShelvedClaim)),
            "links": sorted(link.type for link in await self.all(Link)),
        }


@contextmanager
def commit_sizes(store, failing_at=None):
    sizes, commit = [], store.commit

    async def counted(version, changes):
        if len(sizes) == failing_at:
            raise StoreUnavailable("The store is gone.")
        sizes.append(len(changes.deletes) + len(changes.updates))
        await commit(version, changes)

    with patch.object(store, "commit", counted):
        yield sizes


@pytest.mark.parametrize("how", ERASURES)
async def test_parts_end_as_one_write_does_and_tell_the_same(store, options, how):
    async def outcome(group, size):
        chat = await Chat(store, options, group).talk(30)
        with parts_of(size), commit_sizes(store) as sizes:
            told = await chat.erase(how, PAYLOAD)
        # The links that bridge a saga's gaps between two parts are listed too.
        kinds = sorted(kind for one in told.pop("deletedIds") if (kind := decode_id(one)[0]) != "NextEpisodeEdge")
        return len(sizes), kinds, told, await chat.state()

    (one, *whole), (many, *parted) = await outcome("whole", 10_000), await outcome("parted", 5)
    assert one == 1 < many
    assert parted == whole


@pytest.mark.parametrize("how", ERASURES)
@pytest.mark.any_store
async def test_no_write_grows_with_what_is_erased(store, options, how):
    async def largest(turns):
        chat = await Chat(store, options, f"of-{turns}").talk(turns)
        with parts_of(5), commit_sizes(store) as sizes:
            await chat.erase(how)
        return max(sizes)

    assert await largest(90) <= 1.5 * await largest(30)


@pytest.mark.parametrize("how", ["forget", "with episodes", "subject"])
@pytest.mark.parametrize(("commits", "then"), [(1, "restart"), (7, "write"), (9, "again")])
@pytest.mark.any_store
async def test_an_erasure_that_is_stopped_ends_whole(store, options, how, commits, then):
    whole, stopped = [await Chat(store, options, group).talk(36) for group in ("whole", "stopped")]
    await whole.erase(how)
    with parts_of(5):
        with commit_sizes(store, failing_at=commits), pytest.raises(Exception, match="The store is gone"):
            await stopped.erase(how)
        assert (await stopped.memory.reader().group("stopped")).erasing
        if then == "restart":
            await upgrade_history(store, stopped.memory.writer)
        elif then == "again":
            await stopped.erase(how)
        else:
            stopped.clock.time += DAY
            await stopped.upsert(triple("Bo|works_at|Acme", "1990"))
    assert await stopped.state() == await whole.state()


@pytest.mark.any_store
async def test_what_is_said_meanwhile_is_forgotten_too_and_other_erasures_wait(store, options):
    chat = await Chat(store, options, "busy").talk(40)
    with parts_of(3):
        forgetting = asyncio.create_task(chat.erase("forget", PAYLOAD))
        while not (await chat.memory.reader().group("busy")).erasing:
            assert not forgetting.done()
        await chat.write(chat._turn, False)
        delete = 'mutation { deleteNodes(uuids: ["busy-corvid"]) { __typename } }'
        await asyncio.gather(forgetting, chat.api(delete))
    assert len(forgetting.result()["remainingEpisodes"]) == 41
    assert "corvid" not in (await chat.stored_text()).replace("busy-corvid", "")


@pytest.mark.any_store
async def test_a_record_that_is_being_erased_cannot_be_merged(store, options):
    chat = await Chat(store, options, "half").talk(20)
    with parts_of(3), commit_sizes(store, failing_at=1), pytest.raises(Exception, match="The store is gone"):
        await chat.erase("subject")
    error = await chat.api.error('mutation { mergeEntities(keep: "half-corvid", merge: ["half-dana"]) { mergeId } }')
    assert (error.code, error.message) == (
        "CONFLICT",
        "half-dana is being erased. Send this again once that has finished.",
    )


async def test_a_long_saga_is_deleted_in_parts_and_leaves_its_chain(store, options):
    chat = await Chat(store, options, "saga").talk(20)
    with parts_of(5), commit_sizes(store) as sizes:
        await chat.api(
            "mutation($u: ID!) { deleteNodes(uuids: [$u]) { __typename } }", u=(await chat.all(Saga))[0].uuid
        )
    assert max(sizes) == 10
    assert {episode.saga_uuid for episode in await chat.all(Episode)} == {None}
    assert (await chat.state())["links"].count(LinkType.NEXT_EPISODE) == 19


async def test_echoes_are_blanked_in_parts(store, options):
    chat = await Chat(store, options, "echoes").talk(1)
    echo = "Facts:\n- Dana works at Corvid (as of 2001-01-01)\n"
    await chat.write(add_episodes, [NewEpisode(content=f"{echo}\nCorvid is a bird, {n}.") for n in range(30)])
    with parts_of(4), commit_sizes(store) as sizes:
        await chat.erase("forget")
    assert max(sizes) < 15
    assert "works at corvid" not in (await chat.stored_text()).replace("bo works at corvid", "")


@pytest.mark.any_store
async def test_deleting_sources_oldest_first_costs_the_same_each_and_leaves_none_of_their_words(store, options):
    chat = await Chat(store, options, "aging").talk(100, changing=False)

    async def rows_read(numbers):
        with store_effort(store) as effort:
            for number in numbers:
                await chat.api("mutation($u: ID!) { deleteNodes(uuids: [$u]) { __typename } }", u=f"aging-{number:04}")
        return effort.rows

    with patch("memory.edit.erase.withdrawing.MOST_REWORDED_ALIKE", 4):
        early, _, late = await rows_read(range(25)), await rows_read(range(25, 55)), await rows_read(range(55, 80))
    assert late < 1.25 * early
    text = await chat.stored_text()
    assert [number for number in range(100) if f'day {number}"' in text] == list(range(80, 100))
