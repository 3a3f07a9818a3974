"""Writes that share a commit are each whole, fail alone, and are answered only once they are stored."""

import asyncio
from dataclasses import replace

import msgspec
import pytest

from memory.changes import ChangeListing
from memory.common.access import OPEN
from memory.core import Memory
from memory.edit.episodes import NewEpisode
from memory.edit.erase.erase import delete_group, delete_nodes
from memory.edit.facts import upsert_triples
from memory.embedding.vectors import stored_vectors
from memory.engines.registry import choose_engine
from memory.loops.ingest_run import IngestRun
from memory.loops.jobs.lease import Lease, StaleRun
from memory.loops.service import Loops
from memory.loops.steps import StepLog
from memory.options import Options
from memory.write.revisions import ended
from store.jobs import Job
from store.protocol import StoreFull, StoreUnavailable
from store.records import Entity, Episode, Fact, PastFact
from tests.support.crowd import Crowd, stating
from tests.support.scribe import Scribe, triple

THREE = {name: stating(f"{name}|visits|Oslo") for name in ("Ana", "Bo", "Cy")}


@pytest.fixture
async def crowd(scribe, monkeypatch):
    await scribe.upsert(triple("Ivo|likes|Tea"))
    return Crowd(scribe.memory, monkeypatch)


async def visitors(scribe):
    """Also checks that no fact has lost an end, as it would by naming an entity of a write that failed."""
    facts, entities = await scribe.all(Fact), {entity.uuid: entity.name for entity in await scribe.all(Entity)}
    assert len(set(entities.values())) == len(entities)
    assert {end for fact in facts for end in fact.entity_ends} == entities.keys()
    return sorted(entities[fact.source] for fact in facts if fact.name == "visits")


async def test_each_write_of_one_commit_keeps_its_time_actor_revisions_events_and_reply(crowd, scribe):
    crowd.send(**{city: stating(f"Ivo|lives in|{city}", replaces=True) for city in ("Oslo", "Rome", "Lima")})
    oslo, rome, lima = (await crowd.outcomes()).values()

    assert crowd.commits == [["Oslo", "Rome", "Lima"]]
    assert oslo.now < rome.now < lima.now
    assert [[fact.sentence for fact in ended(draft)] for draft in (oslo, rome, lima)] == [
        [],
        ["Ivo lives in Oslo"],
        ["Ivo lives in Rome"],
    ]
    assert [fact.invalid_at for fact in oslo.staged(Fact)] == [None]
    history = [(past.actor, past.recorded_at, past.replaced_at) for past in await scribe.all(PastFact)]
    assert history == [("Oslo", oslo.now, rome.now), ("Rome", rome.now, lima.now)]
    changes = (await ChangeListing(scribe.memory.reader(), scribe.group).page(100)).items
    assert [(one.actor, one.at, one.version) for one in changes if one.kind == "INVALIDATED"] == [
        ("Rome", rome.now, rome.group.version),
        ("Lima", lima.now, lima.group.version),
    ]


async def test_a_lone_write_waits_for_no_other(crowd):
    crowd.send(Ana=THREE["Ana"])
    async with asyncio.timeout(30):
        assert await crowd.failures() == {}


async def test_nothing_is_answered_before_the_commit_not_even_a_write_that_changes_nothing(crowd):
    reached, allowed = asyncio.Event(), asyncio.Event()
    crowd.before_commit = lambda *_: reached.set() or allowed.wait()
    crowd.send(**THREE, again=THREE["Ana"])
    await reached.wait()

    assert not any(task.done() for task in crowd.tasks.values())
    allowed.set()
    assert (await crowd.failures(), crowd.commits) == ({}, [["Ana", "Bo", "Cy"]])


async def raising(draft):
    await THREE["Bo"](draft)
    raise ZeroDivisionError


async def past_a_limit(draft):
    draft.limits = replace(draft.limits, max_batch_items=1)
    await THREE["Bo"](draft)
    await stating("Bo|visits|Rome", "Bo|visits|Lima")(draft)


@pytest.mark.parametrize(("change", "error"), [(raising, "ZeroDivisionError"), (past_a_limit, "LimitExceeded")])
async def test_a_write_that_raises_fails_alone(crowd, scribe, change, error):
    crowd.send(**THREE | {"Bo": change})

    assert await crowd.failures() == {"Bo": error}
    assert await visitors(scribe) == ["Ana", "Cy"]


@pytest.mark.parametrize("culprit", THREE)
@pytest.mark.parametrize(
    ("refusal", "error"), [(StoreFull, "LimitExceeded"), (StoreUnavailable, "StoreUnavailable"), (OSError, "OSError")]
)
async def test_a_write_that_the_store_refuses_fails_alone(crowd, scribe, culprit, refusal, error):
    async def refuse(actors, _):
        if culprit in actors:
            raise refusal("No.")

    crowd.before_commit = refuse
    crowd.send(**THREE)

    assert await crowd.failures() == {culprit: error}
    assert await visitors(scribe) == sorted(THREE.keys() - {culprit})


async def test_an_answer_that_rested_on_a_refused_write_is_worked_out_again(crowd, scribe):
    async def refuse(actors, _):
        if "Ana" in actors:
            raise StoreFull("No.")

    crowd.before_commit = refuse
    crowd.send(
        Ana=stating("Ana|visits|Oslo", uuid="trip"), same=THREE["Ana"], rival=stating("Bo|visits|Oslo", uuid="trip")
    )

    assert await crowd.failures() == {"Ana": "LimitExceeded"}
    assert await visitors(scribe) == ["Ana", "Bo"]


async def test_a_commit_that_landed_though_its_reply_was_lost_is_not_made_again(crowd, scribe):
    async def lose_the_reply(actors, commit):
        if actors:
            await commit()
            raise StoreUnavailable("The connection broke.")

    crowd.before_commit = lose_the_reply
    crowd.send(**THREE)

    assert await crowd.failures() == dict.fromkeys(THREE, "StoreUnavailable")
    assert await visitors(scribe) == ["Ana", "Bo", "Cy"]


async def test_a_uuid_that_another_group_takes_meanwhile_fails_only_its_write(crowd, scribe):
    async def take_it(*_):
        crowd.before_commit = None
        await Scribe(scribe.memory, "other").upsert(triple("Di|visits|Rome", uuid="trip"))

    crowd.before_commit = take_it
    crowd.send(**THREE | {"Bo": stating("Bo|visits|Oslo", uuid="trip")})

    assert await crowd.failures() == {"Bo": "BadItems"}
    assert await visitors(scribe) == ["Ana", "Cy"]


@pytest.mark.parametrize("cancelled", ["Ana", "Bo", "Cy", "last", "later"])
async def test_a_write_that_is_cancelled_before_its_commit_leaves_nothing(crowd, scribe, cancelled):
    async def last(draft):
        await stating("last|visits|Oslo")(draft)
        crowd.tasks[cancelled].cancel()
        await asyncio.sleep(0)

    crowd.send(**THREE, last=last, later=stating("later|visits|Oslo"))

    assert await crowd.failures() == {cancelled: "CancelledError"}
    assert await visitors(scribe) == sorted(crowd.tasks.keys() - {cancelled})


async def test_a_write_that_is_cancelled_during_its_commit_does_not_stop_the_others(crowd, scribe):
    crowd.before_commit = lambda *_: asyncio.sleep(0, crowd.tasks["Ana"].cancel())
    crowd.send(**THREE)

    assert await crowd.failures() == {"Ana": "CancelledError"}
    assert await visitors(scribe) == ["Ana", "Bo", "Cy"]


async def test_a_commit_that_nobody_waits_for_is_stopped_and_frees_the_line(crowd, scribe):
    async def hang(*_):
        crowd.before_commit = None
        crowd.send(later=stating("later|visits|Oslo"))
        for name in THREE:
            crowd.tasks[name].cancel()
        await asyncio.Event().wait()

    crowd.before_commit = hang
    crowd.send(**THREE)
    await asyncio.wait(crowd.tasks.values())

    assert await crowd.failures() == dict.fromkeys(THREE, "CancelledError")
    assert await visitors(scribe) == ["later"]


async def test_when_another_process_wins_the_version_all_are_drafted_again_on_its_state(crowd, scribe, store, options):
    async def get_there_first(*_):
        crowd.before_commit = None
        await Scribe(Memory(store, options)).upsert(triple("Di|visits|Oslo"), triple("Bo|visits|Oslo"))

    crowd.before_commit = get_there_first
    crowd.send(**THREE)

    assert await crowd.failures() == {}
    assert await visitors(scribe) == ["Ana", "Bo", "Cy", "Di"]
    assert sorted(actor for actors in crowd.commits for actor in actors) == ["Ana", "Cy", "scribe"]


async def test_an_erasure_in_line_takes_what_is_ahead_of_it_and_not_what_is_behind(crowd, scribe):
    async def erase(draft):
        await delete_nodes(draft, [one.uuid for one in await draft.select(Entity) if one.name in ("Ana", "Oslo")])

    crowd.send(Ana=THREE["Ana"], erase=erase, Bo=THREE["Bo"], Cy=THREE["Cy"])

    assert (await crowd.failures(), crowd.commits) == ({}, [["Ana"], ["erase"], ["Bo", "Cy"]])
    assert await visitors(scribe) == ["Bo", "Cy"]
    assert "ana visits" not in await scribe.stored_text()


async def test_a_group_that_is_deleted_in_line_counts_what_was_ahead_and_starts_afresh(crowd, scribe):
    crowd.send(Ana=THREE["Ana"], erase=delete_group, Bo=THREE["Bo"], Cy=THREE["Cy"])

    versions = [draft.group.version for draft in (await crowd.outcomes()).values()]
    assert (crowd.tasks["erase"].result()[0], versions) == (6, [2, 3, 4, 5])
    assert [fact.sentence for fact in await scribe.all(Fact)] == ["Bo visits Oslo", "Cy visits Oslo"]


async def test_a_lease_sees_what_is_ahead_of_it_also_where_it_reads_past_its_draft(crowd, scribe, memory):
    loops = Loops(memory, choose_engine(memory.options))
    (job,) = await loops.jobs.ingest(OPEN, scribe.group, [NewEpisode(content="Ana visits Oslo.")], wait=False)
    (episode,) = await scribe.all(Episode)
    run = IngestRun(memory, loops.engine.meter, episode, await memory.writer.draft(scribe.group), StepLog(print))

    async def blank(draft):
        (stored,) = await draft.select(Episode)
        draft.put(
            msgspec.structs.replace(stored, content=" " * len(stored.content), blanked=((0, len(stored.content)),))
        )

    crowd.send(blank=blank)
    with pytest.raises(StaleRun):
        await Lease(memory, loops.engine.kind, job).renew(run)
    assert (await crowd.failures(), await scribe.all(Job)) == ({}, [job])


async def test_of_two_leases_in_line_only_the_first_takes_the_job(crowd, scribe, memory):
    loops = Loops(memory, choose_engine(memory.options))
    (job,) = await loops.jobs.ingest(OPEN, scribe.group, [NewEpisode(content="Ana visits Oslo.")], wait=False)
    (episode,) = await scribe.all(Episode)
    run = IngestRun(memory, loops.engine.meter, episode, await memory.writer.draft(scribe.group), StepLog(print))

    crowd.send(**THREE)
    leases = (Lease(memory, loops.engine.kind, job).renew(run) for _ in range(2))
    outcomes = await asyncio.gather(*leases, return_exceptions=True)

    assert [type(outcome).__name__ for outcome in outcomes] == ["NoneType", "LeaseLost"]
    assert (await crowd.failures(), (await scribe.fresh(job)).attempts) == ({}, 1)


async def test_a_long_write_holds_back_no_reply_of_those_ahead(crowd, scribe, monkeypatch):
    monkeypatch.setattr("memory.write.line._GATHER_SECONDS", 0.01)

    async def long(draft):
        await asyncio.wait([crowd.tasks[name] for name in THREE])
        await stating("long|visits|Oslo")(draft)

    crowd.send(**THREE, long=long)

    assert await crowd.failures() == {}
    assert await visitors(scribe) == ["Ana", "Bo", "Cy", "long"]


async def test_a_large_write_shares_no_commit(crowd):
    rows = [triple(f"Di|counts|{number}") for number in range(40)]
    crowd.send(Ana=THREE["Ana"], large=lambda draft: upsert_triples(draft, rows), Bo=THREE["Bo"], Cy=THREE["Cy"])

    assert (await crowd.failures(), crowd.commits) == ({}, [["Ana"], ["large"], ["Bo", "Cy"]])


async def test_many_more_writes_than_the_line_holds_are_all_stored_in_few_commits(crowd, scribe):
    crowd.send(**{f"n{number:03}": stating(f"n{number:03}|visits|Oslo") for number in range(200)})

    assert await crowd.failures() == {}
    assert await visitors(scribe) == [actor for actors in crowd.commits for actor in actors] == list(crowd.tasks)
    assert len(crowd.commits) <= 20


async def test_the_writes_of_one_commit_are_embedded_together_and_each_gets_its_own_vectors(store, monkeypatch):
    memory, calls = Memory(store, Options()), []
    async with memory.working():
        model, scribe = await memory.embeddings.require_model(), Scribe(memory)
        await scribe.upsert(triple("Ivo|likes|Tea"))
        crowd, vectors_soon = Crowd(memory, monkeypatch), memory.embeddings.vectors_soon
        monkeypatch.setattr(memory.embeddings, "vectors_soon", lambda *given: calls.append(1) or vectors_soon(*given))
        crowd.send(**THREE)

        assert (await crowd.failures(), len(calls)) == ({}, 1)
        assert await memory.embedding_backlog.pending_count(scribe.group) == 0
        facts = await scribe.all(Fact)
        stored = await stored_vectors(store, Fact, [fact.uuid for fact in facts])
        for fact, own in zip(facts, await model.embed([fact.sentence for fact in facts]), strict=True):
            assert own @ stored[fact.uuid] > 0.99
