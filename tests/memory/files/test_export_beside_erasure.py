"""An export never holds half of an erasure, which its copy could not finish."""

import pytest

from memory.common.errors import Conflict
from memory.write.upgrading import upgrade_history
from store.shelves import ShelvedClaim
from tests.memory.edit.erase.test_parts import Chat, commit_sizes, parts_of
from tests.support.files import Files
from tests.support.scribe import Scribe


@pytest.mark.parametrize(("how", "commits", "noted"), [("forget", 2, "erasing"), ("fact", 4, "leftovers")])
@pytest.mark.any_store
async def test_an_export_is_refused_until_the_erasure_has_ended(store, options, how, commits, noted):
    chat = await Chat(store, options, "half").talk(30, changing=False)
    with parts_of(5), commit_sizes(store, failing_at=commits), pytest.raises(Exception, match="The store is gone"):
        await chat.erase(how)
    assert getattr(await chat.memory.reader().group("half"), noted)
    files = Files(chat.memory, "half")
    with pytest.raises(Conflict, match="A delete is under way"):
        await files.export()

    await upgrade_history(store, chat.memory.writer)
    await Files(chat.memory, "copy").restore(await files.export())
    copy = Scribe(chat.memory, "copy")
    assert "dana works at corvid" not in await copy.stored_text()
    assert len(await copy.all(ShelvedClaim)) == len(await chat.all(ShelvedClaim))
