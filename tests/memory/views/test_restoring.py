"""A saved view gives the answers of a new one, and is used only if it is of this store's own past."""

import random
import shutil
from functools import partial

import pytest
from msgspec.structs import replace

from memory.edit.erase.erase import delete_group, delete_nodes
from memory.views import MOST_COMMITS_BEHIND, feed, file, folder
from store.bookkeeping import Commit
from store.protocol import ChangeSet
from store.records import Episode
from store.registry import open_store
from store.sqlite import maintenance
from tests.support.handbook import filler, store_document
from tests.support.restarts import KINDS, all_embedded, answers, fill
from tests.support.scribe import Scribe, triple
from tests.support.searching import put_entities

WORDS = ["amber", "birch", "cedar", "harbour", "leave", "Ines Valk", "Tartu"]


async def committed(api, versions=1, **changes):
    """Changes the store behind the writer's back."""
    group = await api.memory.reader().group("g")
    await api.memory.store.commit(group.version, ChangeSet(replace(group, version=group.version + versions), **changes))


async def test_a_restart_builds_nothing_and_catches_up(machine):
    scribe = await fill(machine.start())
    await machine.warmed()
    assert machine.kinds() == KINDS
    saved = machine.saved_bytes()
    await scribe.note("Ines Valk took leave.", "2024-02-01", triple("Ines Valk|sailed_from|Old Harbour"), saga="chat")

    restarted = machine.start()
    await machine.assert_right(restarted)
    await restarted.memory.saver.review()
    await restarted.memory.saver.save_due()
    assert not machine.builds
    assert machine.saved_bytes() == saved


@pytest.mark.any_store
async def test_any_mix_of_writes_saves_and_restarts_answers_as_a_new_index(machine, monkeypatch):
    monkeypatch.setattr("memory.views.saving._FEWEST_MISSED_CHANGES", 3)
    chance = random.Random(3)
    await fill(machine.start())
    api = await machine.warmed()
    for step in range(45):
        scribe, words = Scribe(api.memory, "g"), chance.sample(WORDS, 3)
        match chance.choice(["fact", "note", "note", "alias", "document", "delete"]):
            case "fact":
                await api.upsert("g", (words[0], "near", words[1], {"fact": f"{words[2]} {step}"}))
            case "note":
                said, fact = f"2024-03-{chance.randint(1, 9):02}", triple(f"{words[0]}|r{step % 3}|n{step}")
                more = chance.choice([{"saga": "chat", "speaker": words[2]}, {"name": f"{words[1]} {step}"}])
                await scribe.note(" and ".join(words), said, fact, **more)
            case "alias":
                await put_entities(api, {"name": words[0], "aliases": [f"harbour{step}"]})
            case "document":
                text = f"# {words[0]}\n\n{filler(words[1], 15)}"
                await store_document(api.memory, text, external_id="doc", new_version=True, at=f"{1950 + step}")
            case "delete":
                notes = [note for note in await scribe.all(Episode) if note.name != "Ines Valk"]
                await scribe.write(delete_nodes, [chance.choice(notes).uuid])
        await answers(api)
        if step % 3 == 0:
            await api.memory.saver.review()
            await api.memory.saver.save_due()
            api = chance.choice([api, machine.start()])
            await machine.assert_right(api, " ".join(words))
    assert not machine.builds


@pytest.mark.any_store
async def test_vectors_that_came_after_the_save_are_found(machine):
    await fill(api := machine.start())
    await api.upsert("g", *((f"Pier {number}", "near", "Ines Valk") for number in range(150)))
    assert await api.memory.embedding_backlog.pending_count("g")
    await machine.warmed()
    await all_embedded(api)
    await machine.assert_right(machine.start(), "Pier 7")
    assert not machine.builds


@pytest.mark.any_store
async def test_another_embedding_model_gets_none_of_the_old_vectors(machine, endpoint):
    await fill(machine.start())
    await machine.warmed()
    other = machine.start(options=endpoint.options("words-32"))
    await other('mutation { generateEmbeddings(groupId: "g", replace: true) { __typename } }')
    await all_embedded(other)
    await machine.assert_right(other)
    assert machine.builds["FactIndex"] == 1


def flipped(data, share):
    place = int((len(data) - 1) * share)
    return data[:place] + bytes([data[place] ^ 4]) + data[place + 1 :]


@pytest.mark.any_store
@pytest.mark.parametrize(
    "damage",
    [
        *(partial(flipped, share=share) for share in (0, 0.5, 0.995, 1)),
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[4096:],
        lambda data: bytes(len(data)),
    ],
)
async def test_a_damaged_file_is_built_and_saved_again(machine, damage):
    await fill(machine.start())
    await machine.warmed()
    path = machine.file("FactIndex")
    path.write_bytes(damage(path.read_bytes()))

    await machine.assert_right(restarted := machine.start())
    await restarted.memory.saver.save_due()
    await answers(machine.start())
    assert machine.builds == {"FactIndex": 1}


@pytest.mark.any_store
async def test_a_file_in_the_place_of_another_is_not_used(machine):
    await fill(machine.start())
    await machine.warmed()
    shutil.copy(machine.file("EntityIndex"), machine.file("FactIndex"))
    await machine.assert_right(machine.start())
    assert machine.builds == {"FactIndex": 1}


async def assert_rebuilt(machine, **more):
    """Also by a process that only looks the files over, which removes them."""
    await machine.assert_right(machine.start(**more))
    assert machine.builds.keys() >= KINDS
    await machine.start(**more).memory.saver.review()
    assert not machine.files()


@pytest.mark.any_store
async def test_another_version_of_the_code_or_its_stemmer_builds_again(machine, monkeypatch):
    await fill(machine.start())
    await machine.warmed()
    monkeypatch.setattr("Stemmer.version", lambda: "99")
    monkeypatch.setattr(folder, "code_version", file.code_version.__wrapped__)
    await assert_rebuilt(machine)


@pytest.mark.any_store
async def test_another_store_with_the_same_versions_is_told_apart(machine, tmp_path):
    await fill(machine.start())
    await machine.warmed()
    other = await open_store(str(tmp_path / "other.db"))
    try:
        await fill(machine.start(store=other))
        await assert_rebuilt(machine, store=other)
    finally:
        await other.close()


@pytest.mark.stores("sqlite")
@pytest.mark.parametrize("writes", [0, 2, 3])
async def test_a_backup_that_was_written_to_up_to_the_same_version_is_told_apart(machine, tmp_path, writes):
    api = machine.start()
    await fill(api)
    maintenance.back_up(machine.store.path, tmp_path / "backup.db")
    for name in ("Oslo", "Rome"):
        await api.upsert("g", ("Ines Valk", "visited", name))
    await machine.warmed()
    backup = await open_store(str(tmp_path / "backup.db"))
    try:
        for name in ("Lima", "Kyiv", "Baku")[:writes]:
            await machine.start(store=backup).upsert("g", ("Ines Valk", "visited", name))
        await assert_rebuilt(machine, store=backup)
    finally:
        await backup.close()


async def test_a_group_that_another_machine_deleted_and_made_again_is_built_again(machine, tmp_path):
    await fill(machine.start())
    await machine.warmed()
    elsewhere = machine.start(root=tmp_path / "elsewhere")
    await Scribe(elsewhere.memory, "g").write(delete_group)
    await fill(elsewhere)
    assert machine.kinds() == KINDS
    await assert_rebuilt(machine)


async def test_a_feed_that_lost_its_start_is_not_caught_up_from(machine):
    scribe = await fill(api := machine.start())
    running = await machine.warmed()
    for name in ("Oslo", "Rome"):
        await api.upsert("g", ("Ines Valk", "visited", name))
    await committed(api, deletes=sorted(await scribe.all(Commit), key=lambda commit: commit.version)[:-1])
    await assert_rebuilt(machine)
    await machine.assert_right(running)


@pytest.mark.any_store
async def test_a_leap_of_the_version_builds_even_a_large_view_again(machine, monkeypatch):
    monkeypatch.setattr(feed, "_RECORDS_A_COMMIT", 1e-6)
    await fill(api := machine.start())
    await machine.warmed()
    await committed(api, MOST_COMMITS_BEHIND + 1)
    await assert_rebuilt(machine)


@pytest.mark.any_store
async def test_a_file_too_far_behind_is_built_again(machine, monkeypatch):
    monkeypatch.setattr(feed, "_MOST_ENTRIES", 5)
    await fill(api := machine.start())
    await machine.warmed()
    for name in ("Oslo", "Rome", "Lima", "Kyiv"):
        await api.upsert("g", ("Ines Valk", "visited", name))
    await assert_rebuilt(machine)
