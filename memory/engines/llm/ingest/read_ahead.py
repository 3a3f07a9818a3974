"""Reads the queued turns of a saga in one call, and keeps what each said until its own job runs.

Every turn still has its own job, quotes and commit, so it can fail, be cancelled or be deleted alone.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from memory.common.errors import BadInput
from memory.common.mentions import occurs
from memory.common.names import fold
from memory.edit.sagas import SAGA_ORDER
from memory.engines.llm.ingest.chunks import Part, whole
from memory.engines.llm.ingest.reading import Item, ReadEntity, ReadFact, Reading
from memory.engines.llm.ingest.references import References
from memory.loops.findings import Findings
from memory.loops.ingest_run import IngestRun
from store.jobs import Job, JobStatus
from store.query import Compare, In, Select
from store.records import Episode

_MOST_TURNS = 20
_KEPT_SECONDS = 900


@dataclass(frozen=True, slots=True)
class TurnReading:
    reading: Reading
    # All that the model was shown, in the order of its handles. If any of it is erased, the turn is read again.
    shown: Findings
    references: References


class ReadAhead:
    def __init__(self) -> None:
        self._kept: dict[str, tuple[TurnReading, asyncio.TimerHandle]] = {}

    def take(self, episode: Episode) -> TurnReading | None:
        turn, timer = self._kept.pop(episode.uuid, (None, None))
        if timer:
            timer.cancel()
        return turn

    def share_out(self, run: IngestRun, parts: Sequence[Part], reading: Reading, references: References) -> Reading:
        """Keeps the later turns' items, and gives those of the first."""
        evidence, readings = run.evidence, [Reading() for _ in parts]
        shown = Findings(
            entities=list(evidence.entities.records.values()),
            facts=list(evidence.facts.records.values()),
            episodes=list(evidence.episodes.records.values()),
        )
        for item in reading.items:
            place = _place_of(item, parts)
            if isinstance(item, ReadEntity) and (first := _first_use(item, parts, reading.items)) < place:
                # A fact needs its entities first, but all that is said of them belongs to its own turn.
                readings[first].items.append(
                    ReadEntity(name=item.name, type=item.type, ref=item.ref, status=item.status)
                )
            readings[place].items.append(item)
        for refusal in reading.malformed:
            turn = refusal.item.get("turn", 1) if isinstance(refusal.item, dict) else 1
            readings[int(turn) - 1 if turn in range(1, len(parts) + 1) else 0].malformed.append(refusal)
        for part, own in zip(parts[1:], readings[1:], strict=True):
            self.take(part.episode)
            timer = asyncio.get_running_loop().call_later(_KEPT_SECONDS, self.take, part.episode)
            self._kept[part.episode.uuid] = TurnReading(own, shown, references), timer
        return readings[0]


async def queued_turns(run: IngestRun, room: int) -> list[Part]:
    """Gives the turns that follow the run's episode in its saga and in the queue, as far as `room` characters go."""
    episode = run.episode
    if episode.saga_uuid is None:
        return []
    in_saga, place = (Compare("saga_uuid", "=", episode.saga_uuid),), (episode.valid_at, episode.arrival)
    following = await run.reader.select(Select(Episode, run.groups, in_saga, SAGA_ORDER, False, place, _MOST_TURNS - 1))
    jobs = await run.reader.select(Select(Job, run.groups, (In("episode_uuid", [one.uuid for one in following]),)))
    queued = {job.episode_uuid for job in jobs if job.status is JobStatus.QUEUED}
    parts: list[Part] = []
    for turn in following:
        room -= len(turn.content)
        if room < 0 or turn.uuid not in queued or turn.arrival < episode.arrival:
            break
        parts.append(whole(episode := turn))
    return parts


def _first_use(entity: ReadEntity, parts: Sequence[Part], items: Sequence[Item]) -> int:
    """Gives the index of the first turn whose facts call the entity by a ref such as "#1", or one past the last."""
    if not entity.ref.startswith("#") or entity.status == "renamed":
        return len(parts)
    using = (one for one in items if isinstance(one, ReadFact) and entity.ref in (one.subject, one.object))
    return min((_place_of(fact, parts) for fact in using), default=len(parts))


def _place_of(item: Item, parts: Sequence[Part]) -> int:
    """Gives the index of the item's turn. Where the model's number does not fit the text, the text decides."""
    stated = [item.turn - 1] if 0 < item.turn <= len(parts) else []
    if isinstance(item, ReadEntity):
        naming = (at for at, part in enumerate(parts) if occurs(fold(item.name), fold(part.text)))
        return stated[0] if stated else next(naming, 0)
    for place in (*stated, *range(len(parts))):
        with suppress(BadInput):
            parts[place].passage.find(item.quote)
            return place
    return stated[0] if stated else 0
