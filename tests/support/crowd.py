"""Writes that are all in line at once, and a watch on the commits that they make."""

import asyncio

from memory.edit.facts import upsert_triples
from store.bookkeeping import Commit
from tests.support.scribe import triple


def stating(*words, **more):
    return lambda draft: upsert_triples(draft, [triple(one, **more) for one in words])


class Crowd:
    """`send` starts writes, and `outcomes` waits for them. `before_commit` may hold a commit up, or refuse it."""

    def __init__(self, memory, monkeypatch, group="notes"):
        self.memory, self.group = memory, group
        self.before_commit = None
        # The actors of the writes in each commit that has landed.
        self.commits = []
        self.tasks = {}
        commit = memory.store.commit

        async def watched(version, changes):
            actors = [record.actor for record, _ in changes.inserts if isinstance(record, Commit)]
            if self.before_commit:
                await self.before_commit(actors, lambda: commit(version, changes))
            await commit(version, changes)
            if actors:
                self.commits.append(actors)

        monkeypatch.setattr(memory.store, "commit", watched)
        # However slow the machine, the writes that are sent together get to share.
        monkeypatch.setattr("memory.write.line._GATHER_SECONDS", 60)
        monkeypatch.setattr("memory.write.line._LONGEST_RUN_SECONDS", 60)

    def send(self, **changes):
        for actor, change in changes.items():
            self.tasks[actor] = asyncio.create_task(self.memory.writer.write(self.group, actor, change, ticks=200))

    async def outcomes(self):
        """What became of each write: its draft, or the name of what it raised."""
        results = await asyncio.gather(*self.tasks.values(), return_exceptions=True)
        named = [type(result).__name__ if isinstance(result, BaseException) else result[1] for result in results]
        return dict(zip(self.tasks, named, strict=True))

    async def failures(self):
        return {actor: outcome for actor, outcome in (await self.outcomes()).items() if isinstance(outcome, str)}
