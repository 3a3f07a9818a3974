import re

import pytest
from msgspec.structs import replace

from memory.common.errors import Conflict, NotFound
from memory.common.shelves import MOST_UNSHELVED
from memory.common.times import format_instant
from memory.core import Memory
from memory.edit.containers import upsert_container
from memory.edit.corrections import invalidate_facts
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.erase.erase import delete_group
from memory.edit.merge.merge import merge_entities, undo_merge
from memory.files import restoring
from memory.files.export_format import ORDER
from memory.files.exporting import write_records
from memory.files.rows import BadFile
from memory.loops.jobs.queue import add_jobs
from store.bookkeeping import Commit, Group, Merge
from store.jobs import Step, StepKind
from store.kinds import ALL_KINDS
from store.protocol import ChangeSet, VectorPut
from store.records import Community, Entity, Fact
from store.registry import open_store
from tests.support.api import Api
from tests.support.files import Files, resealed, row
from tests.support.scribe import Scribe, triple

UUID = re.compile(rb"[0-9a-f]{8}-[0-9a-f-]{27}")
QUESTIONS = """query($then: DateTime!) {
  now: entityEdges(groupIds: ["team"], time: {allTime: true}) { nodes { uuid fact validAt invalidAt createdAt } }
  then: entityEdges(groupIds: ["team"], time: {knownAt: $then}) { nodes { uuid fact invalidAt } }
  search(input: {groupIds: ["team"], query: "Kestrel"}) { episodes { node { uuid } } }
  changes(groupId: "team", first: 200) { nodes { cursor kind at actor nodeId } }
}"""


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr("memory.files.snapshots._PAGE", 3)
    monkeypatch.setattr(restoring, "_BATCH", 7)


@pytest.fixture
async def team(store, options):
    """A group with a record of every kind."""
    memory = Memory(store, options)
    scribe = Scribe(memory, "team")
    await scribe.single_valued("on")
    first = await scribe.note("Tam joined Kestrel.", "2020-01-01", triple("Tam|on|Kestrel", "2020"), saga="diary")
    await scribe.note("T. Reed knows Ivo.", "2021-01-01", triple("T. Reed|knows|Ivo"), saga="diary")
    for day in range(1, MOST_UNSHELVED + 4):
        await scribe.note("Ivo rows a skiff.", f"2021-02-{day:02}", triple("Ivo|rows|Skiff"))
    await scribe.write(upsert_entities, [EntityUpsert(name="T. Reed", summary="Sails.")], first.uuid)
    _, known = await scribe.upsert(triple("Tam|on|Heron", "2021"), triple("Tam|knows|Ivo", attributes={"uuid": [1.0]}))
    await scribe.write(invalidate_facts, [known.uuid], reason="Fell out.")
    tam, reed = await scribe.entity("Tam"), await scribe.entity("T. Reed")
    await scribe.write(merge_entities, tam.uuid, [reed.uuid])

    async def rest(draft):
        draft.put(replace(await upsert_container(draft, Community, "Sailors"), sources=(tam.uuid,)))
        (job,) = await add_jobs(draft, [first], extract=False)
        step = Step(index=0, kind=StepKind.FINISH, text="Done.", node_uuids=(tam.uuid,), edge_uuids=(known.uuid,))
        draft.put(replace(job, steps=(step,), entity_uuids=(tam.uuid,), edge_uuids=(known.uuid,), sources=(tam.uuid,)))

    await scribe.write(rest)
    group = await memory.reader().group("team")
    embedded = replace(group, version=group.version + 1, embedding_model="some/model")
    await store.commit(group.version, ChangeSet(embedded, vectors=[VectorPut(Entity, tam.uuid, b"\0\xff")]))
    return Files(memory)


@pytest.fixture
async def elsewhere(tmp_path, options):
    store = await open_store(str(tmp_path / "elsewhere.db"))
    yield Files(Memory(store, options))
    await store.close()


def records(export):
    return export.splitlines()[1:-1]


def test_the_format_has_every_kind_of_record():
    assert {*ORDER, Group} == set(ALL_KINDS)


async def test_another_store_gets_every_record_and_gives_the_same_answers(team, elsewhere):
    export = await team.export()
    await elsewhere.restore(export.replace(b"\n", b"\r\n"))
    original, copy = await team.state(), await elsewhere.state()
    assert all(original.values())
    (before,), (after,) = original.pop(Group), copy.pop(Group)
    assert copy == original
    assert after.version > before.version
    assert replace(after, version=before.version, imported_files={}) == before
    assert b'"vector":"AP8="' in export
    assert records(await elsewhere.export()) == records(export)

    then = format_instant(min(fact.created_at for fact in original[Fact]))
    answers = await Api(team.memory)(QUESTIONS, then=then)
    assert [fact["invalidAt"] for fact in answers["then"]["nodes"]] == [None]
    assert await Api(elsewhere.memory)(QUESTIONS, then=then) == answers


async def test_restoring_again_changes_nothing_here_or_where_it_came_from(team, elsewhere):
    export = await team.export()
    await elsewhere.restore(export)
    for files in (team, elsewhere):
        before = await files.state()
        assert (await files.restore(export)).already_there
        assert await files.state() == before


@pytest.mark.any_store
async def test_a_group_that_holds_anything_else_is_refused(team):
    export = await team.export()
    await team.rows(row("Ada knows Bo"))
    before = await team.state()
    with pytest.raises(Conflict, match="not empty"):
        await team.restore(export)
    assert await team.state() == before


async def test_a_deleted_group_comes_back_ahead_of_its_old_cursors(team):
    export, facts = await team.export(), await team.all(Fact)
    await Scribe(team.memory, "team").write(delete_group)
    (erased,) = await team.all(Group)
    await team.restore(export)
    assert await team.all(Fact) == facts
    assert min(commit.version for commit in await team.all(Commit)) > erased.version
    await team.rows(row("Ada knows Bo"))
    newest = max(await team.all(Fact), key=lambda fact: fact.arrival)
    assert (newest.sentence, newest.created_at > erased.clock) == ("Ada knows Bo", True)


async def test_a_copy_beside_the_original_shares_no_uuid_with_it(team):
    export, before, copy = await team.export(), await team.state(), Files(team.memory, "copy")
    assert (await copy.restore(export)).fresh_uuids
    copied = await copy.export()
    assert not set(UUID.findall(export)) & set(UUID.findall(copied))
    assert len(set(UUID.findall(export))) == len(set(UUID.findall(copied)))
    assert b'"team"' not in copied
    assert await copy.facts() == await team.facts()
    (merge,) = await copy.all(Merge)
    await Scribe(team.memory, "copy").write(undo_merge, merge.uuid)
    assert "T. Reed" in await copy.entities()
    assert await team.state() == before


async def test_a_rerun_finishes_it_even_after_a_server_wrote_and_read_meanwhile(team):
    def interrupt(stage, done, total):
        if done:
            raise InterruptedError

    async def found():
        hits = await Api(team.memory).one('{ searchEntities(groupIds: ["copy"], query: "Kestrel") { node { name } } }')
        facts = await Api(team.memory).one('{ traverse(groupId: "copy", start: {name: "Tam"}) { paths { score } } }')
        return len(hits), len(facts["paths"])

    export, copy = await team.export(), Files(team.memory, "copy")
    with pytest.raises(InterruptedError):
        await copy.restore(export, progress=interrupt)
    with pytest.raises(Conflict, match="only part of an export"):
        await copy.export()
    await copy.rows(row("Ada knows Bo"))
    assert (await found())[1] == 0
    await copy.restore(export)
    assert await copy.facts() == sorted([*await team.facts(), ("Ada knows Bo", "", "")])
    assert min(await found()) > 0


@pytest.mark.any_store
async def test_a_dry_run_stores_nothing(team, elsewhere):
    await elsewhere.restore(await team.export(), dry_run=True)
    assert not any((await elsewhere.state()).values())


@pytest.mark.any_store
async def test_a_damaged_export_stores_nothing(team, elsewhere):
    export = await team.export()
    lines = export.splitlines(keepends=True)
    damaged = {
        "cut short here": b"".join(lines[:-1]),
        "cut short or edited": export[:-30],
        "checksum": export.replace(b"Heron", b"Egret"),
        "it was written with": b"".join(lines[:-2] + lines[-1:]),
        "follows its last line": export + export,
        "format version 3": export.replace(b'"version":2,', b'"version":3,"more":true,', 1),
        "is there twice": resealed(export, lambda stored: stored[:1] + stored),
        "no earlier line holds": resealed(export, lambda stored: stored[1:]),
    }
    for cause, data in damaged.items():
        with pytest.raises(BadFile, match=cause):
            await elsewhere.restore(data)
    assert not any((await elsewhere.state()).values())


@pytest.mark.any_store
async def test_an_export_starts_again_when_the_group_changes_and_gives_up_in_the_end(team):
    writes = ["a", "b"]

    async def disturbed(snapshot, out):
        await write_records(snapshot, out)
        if writes:
            await team.rows(row(f"Ada knows {writes.pop()}"))

    assert await team.export(disturbed) == await team.export()
    writes += "cdefg"
    with pytest.raises(Conflict, match="nothing was exported"):
        await team.export(disturbed)


@pytest.mark.any_store
async def test_a_missing_group_is_told_from_an_empty_one(team):
    with pytest.raises(NotFound, match='Name one of "team"'):
        await Files(team.memory, "taem").export()
