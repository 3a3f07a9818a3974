"""An erasure whose request stops is finished, though nobody writes to its group again."""

import asyncio

import pytest

from memory.common.times import DAY
from tests.memory.edit.erase.test_parts import Chat, commit_sizes, parts_of

pytestmark = pytest.mark.any_store


@pytest.mark.parametrize("share_done", [0.1, 0.5, 1])
async def test_a_running_server_finishes_it(store, options, monkeypatch, share_done):
    monkeypatch.setattr("memory.write.finishing._LOOK_SECONDS", 0.01)
    whole, stopped = [await Chat(store, options, group).talk(36) for group in ("whole", "stopped")]
    with parts_of(5):
        with commit_sizes(store) as commits:
            await whole.erase("fact")
        failing_at = max(int((len(commits) - 1) * share_done), 1)
        with commit_sizes(store, failing_at), pytest.raises(Exception, match="The store is gone"):
            await stopped.erase("fact")

        async def is_unfinished():
            group = await stopped.memory.reader().group("stopped")
            return group.erasing or group.leftovers

        assert await is_unfinished()
        stopped.clock.time += DAY
        async with stopped.memory.working(), asyncio.timeout(60):
            while await is_unfinished():  # noqa: ASYNC110
                await asyncio.sleep(0.01)
    assert await stopped.state() == await whole.state()
