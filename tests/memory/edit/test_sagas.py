import random

import pytest

from memory.common.errors import EverwasError
from memory.edit.episodes import NewEpisode, add_episodes
from memory.edit.erase.erase import delete_edges, delete_nodes
from memory.edit.links import LinkUpsert, upsert_links
from store.query import Compare
from store.records import Episode, EpisodeSource, Link, LinkType, Saga


async def links(scribe, kind):
    return await scribe.all(Link, Compare("type", "=", kind))


async def test_the_chain_follows_time_then_arrival_through_backfills_and_removals(scribe):
    chance = random.Random(7)
    for _ in range(30):
        members = await links(scribe, LinkType.HAS_EPISODE)
        leaving = chance.sample(members, min(len(members), chance.randint(1, 2)))
        match chance.choice(["add", "add", "delete", "unlink"]) if members else "add":
            case "add":
                new = [
                    NewEpisode(content="x", saga=chance.choice("ab"), valid_at=chance.randint(1, 6)) for _ in range(3)
                ]
                await scribe.write(add_episodes, new)
            case "delete":
                await scribe.write(delete_nodes, [link.target for link in leaving])
            case "unlink":
                await scribe.write(delete_edges, [link.uuid for link in leaving])

        episodes = sorted(await scribe.all(Episode), key=lambda episode: (episode.valid_at, episode.arrival))
        chains = [
            [episode.uuid for episode in episodes if episode.saga_uuid == saga.uuid] for saga in await scribe.all(Saga)
        ]
        expected = sorted((chain[place - 1], chain[place]) for chain in chains for place in range(1, len(chain)))
        assert sorted((link.source, link.target) for link in await links(scribe, LinkType.NEXT_EPISODE)) == expected


async def test_loose_episodes_chain_by_hand_but_never_fork_or_ring(scribe):
    a, b, c = [(await scribe.note(text)).uuid for text in "abc"]
    in_saga = (await scribe.note("d", saga="talk")).uuid
    await scribe.write(upsert_links, [LinkUpsert(LinkType.NEXT_EPISODE, *ends) for ends in ((a, b), (b, c))])
    for ends, cause in {(c, a): "ring", (a, c): "one next", (c, in_saga): "saga's chain"}.items():
        with pytest.raises(EverwasError, match=cause) as refusal:
            await scribe.write(upsert_links, [LinkUpsert(LinkType.NEXT_EPISODE, *ends)])
        assert refusal.value.code == "CONFLICT"


@pytest.mark.parametrize(
    ("content", "speaker"),
    [
        ("Ivo Marsh: hello: there", "Ivo Marsh"),
        ("林涛：你好", "林涛"),
        ("Agent 7: 5 left", "Agent 7"),
        ("See https://example.org", None),
        ("We met at 10:30", None),
        ("No speaker here", None),
    ],
)
async def test_the_speaker_of_a_message_is_the_name_before_the_colon(scribe, content, speaker):
    assert (await scribe.note(content, source_type=EpisodeSource.MESSAGE)).speaker == speaker
