"""`remember`: an episode from the speaker, with the facts that the caller or the engine reads in it."""

from collections.abc import Sequence

from msgspec.structs import replace

from memory.common.errors import BadInput, BadItems, ItemErrors, NotFound
from memory.common.names import fold
from memory.common.triple import Triple
from memory.common.when import When
from memory.edit.entities import EntityUpsert, upsert_entities
from memory.edit.episodes import NewEpisode
from memory.loops.jobs.delay import Delay, delay_of
from memory.search.speaker import find_speakers
from server.mcp.access import Access
from server.mcp.arguments import FactArgument, Remember
from server.mcp.results import Remembered
from server.mcp.tools.call import Call, ending, stated
from server.mcp.tools.showing import shown_facts
from store.instants import Instant
from store.jobs import Job, JobStatus
from store.query import RowIn, Select
from store.records import EpisodeSource, Fact

_MOST_STILL_HOLDING = 10
_TRANSLATED = {"subject", "subject_id", "object", "object_id", "fact", "valid_at", "invalid_at", "fact_embedding"}


async def remember(call: Call, arguments: Remember) -> Remembered:
    if not call.memory.limits.text("text", arguments.text).strip():
        raise BadInput("text is empty. Give the user's words.")
    said_at = call.moment("said_at", arguments.said_at)
    now = said_at.at if said_at else call.now()
    episode = NewEpisode(
        content=arguments.text,
        source_type=EpisodeSource.MESSAGE,
        speaker=call.access.speaker,
        valid_at=said_at.at if said_at else None,
        utc_offset=said_at.utc_offset if said_at else 0,
        facts=None if arguments.facts is None else await _triples(call, arguments.facts, now),
    )
    try:
        jobs = await call.loops.jobs.ingest(call.access.grant, call.access.group_id, [episode])
    except BadItems as refusal:
        # The caller sent no list of episodes, so the error is to name none.
        raise refusal.errors[0] from None
    if not jobs:
        raise NotFound("The text was deleted while it was being read. Send it again to store it.")
    job = jobs[0]
    stored = await call.reader.many(Fact, list(dict.fromkeys(job.edge_uuids)))
    ended = set(job.invalidated_uuids)
    return Remembered(
        episode_id=job.episode_uuid,
        facts=await shown_facts(call, [fact for fact in stored if fact.uuid not in ended]),
        ended=await shown_facts(call, await call.reader.many(Fact, job.invalidated_uuids)),
        still_holding=await shown_facts(call, await _still_holding(call, stored)),
        note=_note(job, await delay_of(call.reader, job), arguments, stored),
    )


async def _triples(call: Call, facts: Sequence[FactArgument], now: Instant) -> list[Triple]:
    triples, errors = [], ItemErrors("facts")
    speaker_id = await _speaker_id(call, facts) if facts else None
    for index, fact in enumerate(facts):
        with errors.at(index):
            triple = _triple(call.access, speaker_id, fact, now)
            if fact.fact_embedding:
                pack = await call.memory.embeddings.vector_packer()
                triple = replace(triple, vector=pack(fact.fact_embedding))
            triples.append(triple)
    errors.raise_any()
    return triples


async def _speaker_id(call: Call, facts: Sequence[FactArgument]) -> str | None:
    """Gives the speaker's uuid. Before a namesake is stored, the speaker gets an id, or it would take that one's."""
    name = call.access.speaker
    found = await find_speakers(call.reader, call.groups, name)
    ends = (end for fact in facts for end in ((fact.subject, fact.subject_id), (fact.object, fact.object_id)))
    if any(given_id and fold(end) == fold(name) for end, given_id in ends) and not (found and found[0].external_id):
        found, _ = await call.write(lambda draft: upsert_entities(draft, [EntityUpsert(name=name, external_id=name)]))
    return found[0].uuid if found else None


def _triple(access: Access, speaker_id: str | None, fact: FactArgument, now: Instant) -> Triple:
    def end(name: str, given_id: str | None) -> tuple[str, str | None]:
        is_speaker = not given_id and fold(access.named(name)) == fold(access.speaker)
        return (access.speaker, speaker_id) if is_speaker else (name, given_id)

    subject, subject_id = end(fact.subject, fact.subject_id)
    object_, object_id = (fact.object, fact.object_id) if fact.value_type else end(fact.object, fact.object_id)
    start = stated("valid_at", fact.valid_at)
    return Triple(
        **fact.model_dump(exclude=_TRANSLATED),
        subject=subject,
        subject_id=subject_id,
        object=object_,
        object_id=object_id,
        sentence=fact.fact,
        valid_at=start,
        invalid_at=None if fact.invalid_at is None else ending("invalid_at", fact.invalid_at, start, now),
    )


async def _still_holding(call: Call, stored: Sequence[Fact]) -> list[Fact]:
    """Shows a model the old value that it forgot to replace, while it can still mend that."""
    if not stored:
        return []
    siblings = RowIn(("source", "name_key"), {(fact.source, fact.name_key) for fact in stored})
    where = (siblings, *When().fact_conditions(call.now()))
    query = Select(Fact, call.groups, where, ("created_at",), descending=True, limit=len(stored) + _MOST_STILL_HOLDING)
    own = {fact.uuid for fact in stored}
    return [fact for fact in await call.reader.select(query) if fact.uuid not in own][:_MOST_STILL_HOLDING]


def _note(job: Job, delay: Delay | None, arguments: Remember, stored: Sequence[Fact]) -> str | None:
    if job.status is JobStatus.FAILED and job.error:
        return f"The server could not read facts from it. {job.error.message} Do not send it again without `facts`."
    if cause := delay or (job.error and job.error.message):
        return f"The text is stored and searchable, and the server is waiting to read it. {cause} Do not send it again."
    if job.status is not JobStatus.SUCCEEDED:
        return "The server is still reading it, and its facts will appear later. Do not send it again."
    if job.dropped:
        return f"{job.summary} If that leaves out something true, call remember with it in `facts`."
    if any(fact.retracted for fact in stored):
        return "A retracted fact stays so. If it is true after all, `correct` it with never_true: false."
    if arguments.facts is None and not (stored or job.invalidated_uuids):
        return "The server found no fact in it. If it states one, call remember with `facts`."
    return None
