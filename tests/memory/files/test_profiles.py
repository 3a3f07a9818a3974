import pytest

from memory.files.profiles import load_profiles
from memory.files.rows import BadFile, BadRows
from tests.support.files import Files, json_lines, row

pytestmark = pytest.mark.any_store


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "profiles"


def write(folder, profile, name, *rows):
    (folder / profile / "triplets").mkdir(parents=True, exist_ok=True)
    (folder / profile / "triplets" / name).write_text(json_lines(*rows), encoding="utf-8")


async def test_each_profile_is_a_group_and_only_changed_files_are_read(files, folder):
    write(folder, "team", "a.jsonl", row("a b c"))
    write(folder, "team", "b.jsonl", row("d e f"))
    write(folder, "team", "empty.jsonl")
    write(folder, "team", "._a.jsonl", "not a row")
    write(folder, "other", "a.jsonl", row("x y z"))
    await load_profiles(files.memory, folder)
    once = await files.state()
    assert await Files(files.memory, "other").facts() == [("x y z", "", "")]

    assert await load_profiles(files.memory, folder) == {"other": None, "team": None}
    assert await files.state() == once

    write(folder, "team", "b.jsonl", row("d e f"), row("g h i"))
    report = (await load_profiles(files.memory, folder))["team"]
    assert (report.created, report.unchanged) == (1, 1)


async def test_a_bad_row_leaves_its_profile_to_be_loaded_next_time(files, folder):
    write(folder, "team", "a.jsonl", row("a b c"))
    write(folder, "team", "b.jsonl", row("d e f", "soon"))
    with pytest.raises(BadRows, match=r"b\.jsonl, line 1"):
        await load_profiles(files.memory, folder)
    assert not await files.facts()
    write(folder, "team", "b.jsonl", row("d e f"))
    assert (await load_profiles(files.memory, folder))["team"].created == 2


async def test_folders_that_cannot_be_profiles(files, folder):
    with pytest.raises(BadFile, match="no such folder"):
        await load_profiles(files.memory, folder)
    write(folder, "my team", "a.jsonl", row("a b c"))
    with pytest.raises(BadFile, match="not a group id"):
        await load_profiles(files.memory, folder)
