"""The care of a SQLite file."""

import asyncio
import resource
import sqlite3
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from server.cli import main
from store.formats import FORMAT_VERSION
from store.sqlite.database import connect
from store.sqlite.maintenance import empty_log, size_on_disk
from tests.support.server import client_of, code_of

UPSERT = 'mutation($triples: [TripleInput!]!) { upsertTriples(groupId: "g", triples: $triples) { created } }'
INGEST = """mutation($g: String!, $text: String!) {
    ingest(groupId: $g, episodes: [{content: $text}]) { jobs { edges { uuid } episode { uuid } } }
}"""
FACTS = '{ entityEdges(groupIds: ["g"]) { totalCount } }'
BATCH = 50
pytestmark = pytest.mark.stores("sqlite")


@pytest.fixture
def path(store_address):
    return Path(store_address)


async def run(*arguments):
    """The exit status, or the message that stands for a failure."""

    def command():
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code

    return await asyncio.to_thread(command)


def batch(number):
    return [{"subject": f"batch {number}", "relation": "HOLDS", "object": f"item {n}"} for n in range(BATCH)]


def sound_facts(path):
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return connection.execute("SELECT count(*) FROM Fact").fetchone()[0]


async def test_a_backup_taken_during_writes_is_the_store_at_one_commit(api, path, tmp_path):
    await api(UPSERT, triples=batch("first"))
    path.chmod(0o600)
    copying = asyncio.create_task(run("backup", copy := tmp_path / "copy.db", "--store", path))
    numbers = count()
    while not copying.done():
        await api(UPSERT, triples=batch(next(numbers)))
    assert await copying == 0
    assert [file.name for file in tmp_path.iterdir() if not file.name.startswith(path.name)] == ["copy.db"]
    assert copy.stat().st_mode == path.stat().st_mode
    assert sound_facts(copy) in range(BATCH, sound_facts(path) + 1, BATCH)
    assert await run("compact", "--store", copy) == 0


async def test_what_cannot_be_backed_up_is_named(store, path, tmp_path):
    (text := tmp_path / "notes.txt").write_text("These are not the pages of a database. " * 10)
    copy = tmp_path / "copy.db"
    assert "never overwrites" in await run("backup", path, "--store", path)
    assert "does not exist" in await run("backup", tmp_path / "missing" / "copy.db", "--store", path)
    assert "no store at" in await run("backup", copy, "--store", tmp_path / "missing.db")
    assert "not a database" in await run("backup", copy, "--store", text)
    assert "SQLite file" in await run("backup", copy, "--store", "neo4j://store.invalid")
    assert not copy.exists()


async def test_erased_text_is_gone_from_the_files_after_compact(api, path):
    await api(UPSERT, triples=batch("kept"))
    (job,) = (await api.one(INGEST, g="g", text="Odile Quillfern joined Brinewick in 2020."))["jobs"]
    assert job["edges"]
    await api(INGEST, g="gone", text="Ivo Quillfern moved to Tarn in 2021.")
    await api("mutation($uuid: ID!) { deleteNodes(uuids: [$uuid]) { deletedIds } }", uuid=job["episode"]["uuid"])
    await api('mutation { deleteGroup(groupId: "gone") { deletedCount } }')

    def files_with_the_word():
        return [file.name for file in path.parent.iterdir() if b"uillfern" in file.read_bytes()]

    assert files_with_the_word()
    assert await run("compact", "--store", path) == 0
    assert not files_with_the_word()
    assert await api.one(FACTS) == {"totalCount": BATCH}
    assert await api.one('{ retrieve(groupIds: ["g"], keyword: "kept") { name } }') == [{"name": "batch kept"}]


async def test_emptying_the_log_waits_for_a_checkpoint_that_is_under_way(api, path):
    await api.upsert("g", ("Tam", "knows", "Ivo"))
    with closing(connect(path)) as reader, closing(connect(path)) as other, closing(connect(path)) as compacting:
        reader.execute("BEGIN").execute("SELECT * FROM sqlite_master").fetchall()
        await api.upsert("g", ("Tam", "knows", "Sela"))
        # It holds the checkpoint lock for as long as it waits for the reader.
        checkpoint = asyncio.create_task(asyncio.to_thread(other.execute, "PRAGMA wal_checkpoint(FULL)"))
        await asyncio.sleep(0.1)
        asyncio.get_running_loop().call_later(0.2, reader.rollback)
        is_empty, _ = await asyncio.gather(asyncio.to_thread(empty_log, compacting), checkpoint)
    assert (is_empty, size_on_disk(path)) == (True, path.stat().st_size)


async def test_a_newer_format_is_refused_and_left_as_it_is(store, path, tmp_path, monkeypatch):
    monkeypatch.setattr("server.serving.configure_logging", lambda _: None)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
        for arguments in (["serve", "--port", 0], ["compact"], ["backup", tmp_path / "copy.db"]):
            assert "Upgrade Everwas" in await run(*arguments, "--store", path)
        assert connection.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION + 1,)


@pytest.mark.skipif(sys.platform != "linux", reason="It limits another process's files.")
async def test_a_full_disk_is_a_clear_error_and_loses_nothing(launch, path):
    server = launch()
    _, unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    async with client_of(server.url) as client:
        # To the server, a file that may not grow is a disk with no room.
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1_000_000, unlimited))
        for stored in range(100):
            if "errors" in (reply := await client.reply(UPSERT, triples=batch(stored))):
                break
        assert stored > 0
        assert code_of(reply) == "STORE_UNAVAILABLE"
        assert "disk" in reply["errors"][0]["message"]
        assert await client.one(FACTS) == {"totalCount": stored * BATCH}
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert await client.one(UPSERT, triples=batch(stored)) == {"created": BATCH}
    assert server.stop() == 0
    assert sound_facts(path) == (stored + 1) * BATCH
