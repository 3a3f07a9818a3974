"""A program written against a release keeps working, and what it stored opens whole."""

import json
import shutil
from pathlib import Path

import pytest
from graphql import DangerousChangeType, build_schema, find_breaking_changes, find_dangerous_changes

from memory.core import Memory
from store.registry import open_store
from tests.released.surface import surface
from tests.support.api import Api, shared_schema
from tests.support.files import Files

HERE = Path(__file__).parent
RELEASED_SDL = (HERE / "schema.graphql").read_text()
each_format = pytest.mark.parametrize("folder", sorted(HERE.glob("format-*")), ids=Path.name.fget)


def breaks(sdl):
    released, current = build_schema(RELEASED_SDL), build_schema(sdl)
    changed_default = DangerousChangeType.ARG_DEFAULT_VALUE_CHANGE
    dangerous = [change for change in find_dangerous_changes(released, current) if change.type is changed_default]
    return [change.description for change in (*find_breaking_changes(released, current), *dangerous)]


def test_the_schema_keeps_all_that_was_released():
    assert breaks(shared_schema().as_str()) == []


@pytest.mark.parametrize(("old", "new"), [("  retracted: Boolean!", "  retracted: Boolean"), ("Int! = 20", "Int! = 9")])
def test_a_break_is_noticed(old, new):
    assert breaks(RELEASED_SDL.replace(old, new))


def test_commands_flags_settings_and_codes_are_kept():
    assert set((HERE / "surface.txt").read_text().splitlines()) - set(surface()) == set()


async def answers_as_recorded(api, folder):
    assert await api((folder / "questions.graphql").read_text()) == json.loads((folder / "answers.json").read_text())
    # It also takes writes that build on its history.
    (merge,) = (await api.one('{ entityNode(uuid: "kept") { merges { mergeId } } }'))["merges"]
    await api("mutation($id: ID!) { undoMerge(mergeId: $id) { __typename } }", id=merge["mergeId"])
    assert await api.one('{ entityEdge(uuid: "ended") { source { name } } }') == {"source": {"name": "Z. Hart"}}


@each_format
async def test_a_released_store_opens_whole(folder, tmp_path, options):
    store = await open_store(str(shutil.copy(folder / "store.db", tmp_path)))
    try:
        await answers_as_recorded(Api(Memory(store, options)), folder)
    finally:
        await store.close()


@each_format
async def test_a_released_export_is_restored_whole(folder, memory, api):
    await Files(memory, "demo").restore((folder / "export.jsonl").read_bytes())
    await answers_as_recorded(api, folder)
