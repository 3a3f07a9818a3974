"""The history that a merge of format 1 keeps for its undoing shrinks too, and comes back as it was."""

import msgspec
import pytest
from msgspec.structs import replace

from memory.common.times import DAY
from memory.edit.erase.erase import delete_nodes
from memory.edit.merge.merge import merge_entities, undo_merge
from memory.write.upgrading import upgrade_history
from store.bookkeeping import Merge
from store.protocol import ChangeSet
from tests.memory.edit.test_shelves import Life, shelving
from tests.support.files import Files
from tests.support.scribe import triple


async def merged_without_shelves(store, options, group):
    life = Life(store, options, group, seed=1)
    life.rarely = 0
    with shelving(10_000):
        await life.scribe.upsert(triple("Annie|lives_in|Oslo", "2005-01-02"))
        for _ in range(40):
            life.clock.time += 1000
            life.moments.append(life.clock.time)
            await life.say()
        annie, ana = await life.scribe.entity("Annie"), await life.scribe.entity("Ana")
        await life.scribe.write(merge_entities, annie.uuid, [ana.uuid])
    stored = await life.memory.reader().group(group)
    await store.commit(stored.version, ChangeSet(replace(stored, version=stored.version + 1, has_shelves=False)))
    return life


async def undone(life):
    life.clock.time += DAY
    await life.scribe.write(delete_nodes, [f"{life.group}-001", f"{life.group}-020"])
    await life.scribe.write(undo_merge, (await life.scribe.all(Merge))[0].uuid)
    return await life.facts(), [await life.facts(at) for at in life.moments[3::15]]


async def size(life):
    return len(msgspec.json.encode(await life.scribe.all(Merge)))


@pytest.mark.parametrize("through_an_export", [False, True])
@pytest.mark.any_store
async def test_a_folded_history_shrinks_and_an_undo_restores_it(store, options, through_an_export):
    plain = await merged_without_shelves(store, options, "plain")
    with shelving(10_000):
        expected = await undone(plain)
    await plain.api('mutation { deleteGroup(groupId: "plain") { deletedCount } }')
    old = await merged_without_shelves(store, options, "old")
    old_size, files = await size(old), Files(old.memory, "old")
    with shelving(4):
        if through_an_export:
            export = await files.export()
            await old.api('mutation { deleteGroup(groupId: "old") { deletedCount } }')
            await files.restore(export)
        else:
            await upgrade_history(store, old.memory.writer)
        assert await size(old) < old_size / 4
        assert await undone(old) == expected
