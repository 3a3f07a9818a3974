"""When and where views are saved, and what happens if they cannot be."""

import asyncio
import errno
import os
import shutil
import stat
import threading
from pathlib import Path

import pytest

from memory.options import Options
from memory.views import cache, file, saving
from memory.views.placing import folder_for_file, folder_for_server
from tests.support.restarts import KINDS, answers, fill

pytestmark = pytest.mark.any_store


async def test_a_small_group_gets_no_file(machine, monkeypatch):
    monkeypatch.setattr(cache, "FEWEST_RECORDS_SAVED", 100)
    await fill(machine.start())
    await machine.warmed()
    assert not machine.root.exists()


async def test_the_files_are_private_and_their_names_tell_no_group(machine):
    await fill(machine.start(), "ada@example.com|..")
    await machine.warmed("ada@example.com|..")
    paths = [machine.root, *machine.root.rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o700, 0o600}
    assert not any("example" in str(path.relative_to(machine.root)) for path in paths)


async def test_a_file_is_written_again_only_after_many_changes_even_if_nobody_searches(machine, monkeypatch):
    monkeypatch.setattr(saving, "_FEWEST_MISSED_CHANGES", 12)
    await fill(machine.start())
    await machine.warmed()
    api, versions = machine.start(), [machine.file("FactIndex").read_bytes()]
    for number in range(14):
        await api.upsert("g", ("Ines Valk", "counted", f"n{number}"))
        await api.memory.saver.review()
        await api.memory.saver.save_due()
        versions.append(machine.file("FactIndex").read_bytes())
    assert len(set(versions)) == 3
    assert not machine.builds


async def test_of_workers_that_save_at_once_one_writes_each_file_and_all_map_it(machine, monkeypatch):
    await fill(machine.start())
    workers, written, write_view = [machine.start() for _ in range(3)], [], saving.write_view
    monkeypatch.setattr(saving, "write_view", lambda *given: (written.append(given[1].kind), write_view(*given)))
    for worker in workers:
        await answers(worker)
    await asyncio.gather(*(worker.memory.saver.save_due() for worker in workers))
    assert sorted(written) == sorted(KINDS)
    assert all(workers[0].memory.views.large.values())
    assert workers[0].memory.views.large == workers[1].memory.views.large == workers[2].memory.views.large


async def test_writes_and_searches_go_on_while_a_file_is_written(machine, monkeypatch):
    scribe = await fill(api := machine.start())
    await answers(api)
    loop, write_view = asyncio.get_running_loop(), saving.write_view

    async def meanwhile(kind):
        await api.upsert("g", ("Ines Valk", "saved", f"harbour {kind}"))
        await scribe.note(f"The harbour {kind}", saga="chat", name=f"Harbour {kind}")
        await answers(api)

    def slowly(*given):
        asyncio.run_coroutine_threadsafe(meanwhile(given[1].kind), loop).result(60)
        write_view(*given)

    monkeypatch.setattr(saving, "write_view", slowly)
    await api.memory.saver.save_due()
    machine.builds.clear()
    await machine.assert_right(api)
    await machine.assert_right(machine.start())
    assert not machine.builds


async def test_stopping_waits_for_no_slow_save(machine, monkeypatch):
    await fill(api := machine.start())
    await answers(api)
    stopped = threading.Event()
    monkeypatch.setattr(saving, "write_view", lambda *_: stopped.wait(60))
    await api.memory.saver.finish(0.2)
    assert not machine.files()
    stopped.set()


@pytest.mark.parametrize("trouble", ["no folder", "full disk", "little space", "budget"])
async def test_a_disk_that_takes_no_file_costs_only_speed(machine, monkeypatch, caplog, trouble):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    if trouble == "no folder":
        machine.root.touch()
    elif trouble == "full disk":
        monkeypatch.setattr(file, "_sync", full)
    elif trouble == "little space":
        usage = shutil.disk_usage(machine.root.parent)._replace(free=100)
        monkeypatch.setattr("shutil.disk_usage", lambda _: usage)
    await fill(machine.start())
    api = await machine.warmed(budget_bytes=100 if trouble == "budget" else 2**30)
    await machine.assert_right(api)
    assert not machine.files()
    assert caplog.text.count("An index cannot be saved") == 1


async def test_the_least_recently_used_files_make_room_but_not_those_in_use(machine):
    for group in "abc":
        await fill(machine.start(), group)
    await machine.warmed("a")
    of_a, budget = machine.files(), int(2.01 * len(machine.saved_bytes()))
    await machine.warmed("b", budget_bytes=budget)
    of_both = machine.files()
    await machine.warmed("c", budget_bytes=budget)
    assert set(of_both) <= set(machine.files())
    assert len(machine.saved_bytes()) <= budget

    for path in of_a:
        os.utime(path, (0, 0))
    await machine.warmed("c", budget_bytes=budget)
    assert len(machine.saved_bytes()) <= budget
    for group in "bc":
        await answers(machine.start(), group=group)
    assert not machine.builds


async def test_what_a_killed_save_left_is_removed_and_nothing_of_another_program(machine):
    await fill(machine.start())
    await machine.warmed()
    (left := machine.files()[0].with_name("tmp1.unfinished")).touch()
    (machine.root / "notes").mkdir()
    (own := machine.root / "notes" / "plans.unfinished").touch()
    await machine.start().memory.saver.review()
    assert (left.exists(), own.exists()) == (False, True)


def test_where_the_folder_is(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    beside, chosen = tmp_path / "a.db-indexes", Options(index_folder="~/fast")
    assert folder_for_file(tmp_path / "a.db", Options()).root == beside
    first, second = (folder_for_file(tmp_path / name, chosen) for name in ("a.db", "b.db"))
    assert (first.root, first.other_roots) == (Path.home() / "fast", (beside,))
    assert first.store_name != second.store_name
    for off in (Options(index_folder="None"), Options(index_folder_mb=0)):
        assert (folder_for_file(tmp_path / "a.db", off).root, first.other_roots) == (None, (beside,))

    addresses = ("neo4j://u:old@db/one", "neo4j://u:new@db/one?password=x", "neo4j://u:old@db/two")
    old, new, other = (folder_for_server(address, Options()) for address in addresses)
    assert old.root == other.root == tmp_path / "everwas" / "indexes"
    assert old.store_name == new.store_name != other.store_name
