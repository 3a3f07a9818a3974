"""Once an erasure has returned, no saved view holds a word, name, uuid or vector of what it erased."""

import asyncio
import threading
from contextvars import Context

import numpy as np
import pytest
from msgspec.structs import replace

from memory.common.terms import stem
from memory.edit.erase.erase import delete_edges, delete_group, delete_nodes
from memory.edit.erase.forget import forget_edges
from memory.embedding.vectors import stored_vectors
from memory.search.episode_index import EpisodeIndex
from memory.search.vector_index import quantize
from memory.views import saving
from memory.views.parts import stable_hash
from memory.write.leftovers import leave
from store.bookkeeping import Erasing, Leftovers
from store.protocol import ChangeSet
from store.records import Entity, Episode, Fact, Link
from tests.support.handbook import filler
from tests.support.restarts import KINDS, all_embedded, answers, fill
from tests.support.scribe import Scribe, triple


def hashed(text):
    return np.int64(stable_hash(text)).tobytes()


class Secret:
    """A titled document, with a speaker, a saga, a relation and an entity that nothing else has."""

    @classmethod
    async def told(cls, machine):
        secret, api = cls(), machine.start()
        scribe = await fill(api)
        content = f"# Xylograph\n\nInes Valk owes Quibblewick. Mumpsimus.\n\n{filler('debts', 20)}"
        more = {"name": "Zugzwang", "speaker": "Snollygoster", "saga": "chat"}
        secret.episode = await scribe.note(content, "2024-01-04", triple("Ines Valk|owes|Quibblewick"), **more)
        await all_embedded(api)
        secret.entity = await scribe.entity("Quibblewick")
        (secret.fact,) = [fact for fact in await scribe.all(Fact) if fact.name == "owes"]
        secret.traces = {Fact: [b"owes"], Entity: [b"quibblewick"], Episode: [b"zugzwang", b"Snollygoster"]}
        secret.traces[Episode] += [hashed(stem(word)) for word in ("xylograph", "mumpsimus", "quibblewick")]
        secret.traces[Episode] += [
            link.uuid.encode()
            for link in await scribe.all(Link)
            if link.type == "MENTIONS" and link.source == secret.episode.uuid
        ]
        for record in (secret.episode, secret.entity, secret.fact):
            vectors = (await stored_vectors(machine.store, type(record), [record.uuid]))[record.uuid]
            first = quantize(vectors.reshape(-1, 64))[0][0].tobytes()
            secret.traces[type(record)] += [record.uuid.encode(), hashed(record.uuid), first]
        # Forgetting blanks the sentence, and the passage is embedded again.
        secret.traces["words"] = [secret.traces[Episode][-1], hashed(stem("owes"))]
        return secret

    def found_in(self, machine, *kinds):
        saved = machine.saved_bytes()
        return [trace for kind in kinds or (Fact, Entity, Episode) for trace in self.traces[kind] if trace in saved]


ERASURES = {
    "fact": (lambda draft, secret: delete_edges(draft, [secret.fact.uuid]), (Fact,)),
    "entity": (lambda draft, secret: delete_nodes(draft, [secret.entity.uuid]), (Fact, Entity)),
    "episode": (lambda draft, secret: delete_nodes(draft, [secret.episode.uuid]), (Fact, Entity, Episode)),
    "forget": (lambda draft, secret: forget_edges(draft, [secret.fact.uuid]), (Fact, Entity, "words")),
}


async def erase(api, secret, what="episode"):
    await Scribe(api.memory, "g").write(ERASURES[what][0], secret)


@pytest.mark.parametrize("is_loaded", [True, False])
@pytest.mark.parametrize("what", ERASURES)
async def test_an_erasure_leaves_no_trace_and_the_warm_start_comes_back(machine, what, is_loaded):
    secret, kinds = await Secret.told(machine), ERASURES[what][1]
    warmed = await machine.warmed()
    assert secret.found_in(machine, *kinds) == [trace for kind in kinds for trace in secret.traces[kind]]

    await erase(api := warmed if is_loaded else machine.start(), secret, what)
    assert not secret.found_in(machine, *kinds)
    await api.memory.saver.save_due()
    assert machine.kinds() == KINDS
    assert not secret.found_in(machine, *kinds)
    await machine.assert_right(machine.start())
    assert not machine.builds


async def test_a_deleted_group_leaves_nothing_and_no_other_group_loses_its_files(machine):
    await fill(machine.start(), "other")
    await machine.warmed("other")
    others = machine.files()
    await fill(machine.start())
    first, second = await machine.warmed(), await machine.warmed()

    await Scribe(first.memory, "g").write(delete_group)
    assert machine.files() == others
    for api in (first, second):
        await api.memory.saver.review()
        await api.memory.saver.save_due()
        assert not api.memory.views.large
    assert sorted(machine.root.glob("*/")) == [others[0].parent]


@pytest.mark.any_store
@pytest.mark.parametrize("has_written", [False, True])
async def test_a_save_that_is_under_way_is_withdrawn(machine, monkeypatch, has_written):
    secret, saver = await Secret.told(machine), machine.start()
    await answers(saver)
    reached, erased, write_view = threading.Event(), threading.Event(), saving.write_view

    def held_up(*arguments):
        if has_written:
            write_view(*arguments)
        reached.set()
        erased.wait(60)
        if not has_written:
            write_view(*arguments)

    monkeypatch.setattr(saving, "write_view", held_up)
    saved = asyncio.create_task(saver.memory.saver.save_due())
    await asyncio.to_thread(reached.wait, 60)
    await erase(machine.start(), secret)
    assert not machine.files()
    erased.set()
    await saved
    assert not secret.found_in(machine)
    await saver.memory.saver.save_due()
    assert machine.kinds() == KINDS
    assert not secret.found_in(machine)


@pytest.mark.any_store
async def test_the_files_are_gone_before_the_commit_and_after_a_save_that_came_between(machine, monkeypatch):
    secret = await Secret.told(machine)
    await machine.warmed()
    commit = machine.store.commit

    async def after_a_save(version, changes):
        assert not machine.files()
        await asyncio.create_task(machine.warmed(), context=Context())
        assert secret.found_in(machine)
        await commit(version, changes)

    monkeypatch.setattr(machine.store, "commit", after_a_save)
    await erase(machine.start(), secret)
    assert not machine.files()


@pytest.mark.any_store
@pytest.mark.parametrize("left", [{"leftovers": Leftovers(shelves=("a shelf",))}, {"erasing": Erasing()}], ids=min)
async def test_nothing_is_saved_between_the_commits_of_one_erasure(machine, left):
    await fill(machine.start())
    api = await machine.warmed()
    draft = await api.memory.writer.draft("g")
    await api.memory.writer._store.commit(
        draft.group.version, ChangeSet(replace(draft.group, version=draft.group.version + 1, **left))
    )
    await api.memory.saver.save_due()
    assert not machine.files()
    await api.memory.writer.finish_erasing("g")
    await api.memory.saver.save_due()
    assert machine.kinds() == KINDS


@pytest.mark.any_store
async def test_a_view_that_caught_up_with_part_of_another_machines_erasure_is_not_saved(machine, monkeypatch, tmp_path):
    secret, api, other = await Secret.told(machine), machine.start(), machine.start(root=tmp_path / "elsewhere")
    await answers(api)
    snapshot, finish_erasing = api.memory.saver._snapshot, other.memory.writer.finish_erasing

    async def first_part(draft):
        await delete_edges(draft, [secret.fact.uuid])
        leave(draft, shelves=["a shelf"])

    async def after_a_search(group_id):
        await asyncio.create_task(answers(api), context=Context())
        await finish_erasing(group_id)

    async def during_the_erasure(key, group):
        monkeypatch.setattr(api.memory.saver, "_snapshot", snapshot)
        await asyncio.create_task(Scribe(other.memory, "g").write(first_part), context=Context())
        return await snapshot(key, group)

    monkeypatch.setattr(other.memory.writer, "finish_erasing", after_a_search)
    monkeypatch.setattr(api.memory.saver, "_snapshot", during_the_erasure)
    await api.memory.saver._renew((EpisodeIndex, "g"))
    assert not machine.files()
    await api.memory.saver.save_due()
    assert machine.kinds() == KINDS


async def test_another_machine_clears_its_files_at_its_next_review(machine, tmp_path):
    secret = await Secret.told(machine)
    await machine.warmed()
    idle = machine.start()
    await idle.memory.saver.review()
    await erase(machine.start(root=tmp_path / "elsewhere"), secret)
    assert secret.found_in(machine)

    await idle.memory.saver.review()
    assert not machine.files()
    await idle.memory.saver.save_due()
    assert machine.kinds() == KINDS
    assert not secret.found_in(machine)
    assert not machine.builds


@pytest.mark.any_store
async def test_a_file_that_cannot_be_removed_is_named_in_the_log(machine, monkeypatch, caplog):
    secret = await Secret.told(machine)
    api = await machine.warmed()

    def refuse(*_, **__):
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr("pathlib.Path.unlink", refuse)
    await erase(api, secret)
    assert f"{machine.files()[0].parent} may hold erased data" in caplog.text
    await machine.assert_right(machine.start())
