"""What other writes and the time limit do to an erasure that takes many writes."""

import asyncio

import pytest

from memory.write.upgrading import upgrade_history
from store.records import Episode, Fact
from tests.memory.edit.erase.test_parts import commit_sizes, parts_of
from tests.support.scribe import triple

pytestmark = pytest.mark.any_store


async def say(scribe, employer, day):
    words = f"I work at {employer}"
    await scribe.note(f"{words}.", day, triple(f"Dana|works_at|{employer}", quote=words, replaces=True))


@pytest.mark.parametrize("erasure", ["forgetEdges(uuids: [$u])", "deleteEdges(uuids: [$u], withEpisodes: true)"])
async def test_a_fact_that_is_cut_short_meanwhile_does_not_hand_its_sources_on(scribe, api, memory, erasure):
    for year in range(1990, 2020):
        await say(scribe, "Corvid", f"{year}-01-01")
    (fact,) = await scribe.all(Fact)
    with parts_of(5), commit_sizes(memory.store, failing_at=1), pytest.raises(Exception, match="The store is gone"):
        await api(f"mutation($u: ID!) {{ {erasure} {{ __typename }} }}", u=fact.uuid)

    await say(scribe, "Acme", "1991-06-01")
    await upgrade_history(memory.store, memory.writer)

    assert [(fact.sentence, fact.invalid_at) for fact in await scribe.all(Fact)] == [("Dana works at Acme", None)]
    assert not any("Corvid" in episode.content for episode in await scribe.all(Episode))


async def test_a_delete_that_runs_out_of_time_is_not_said_to_be_whole(serve, scribe, memory, monkeypatch):
    (fact,) = await scribe.upsert(triple("Dana|works_at|Corvid"))
    client = await serve(request_seconds=0.05)
    monkeypatch.setattr(memory.store, "commit", lambda *_: asyncio.Event().wait())
    reply = await client.reply("mutation($u: ID!) { forgetEdges(uuids: [$u]) { __typename } }", u=fact.uuid)
    assert "may be half done: send it again" in reply["errors"][0]["message"]
