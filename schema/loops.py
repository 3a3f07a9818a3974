"""What `ask` and `ingest` take and give: steps, answers and jobs."""

import asyncio
from typing import Annotated, Any

import strawberry
from strawberry import ID, Parent

from memory.common.concurrency import paced
from memory.common.errors import ItemErrors
from memory.edit.episodes import NewEpisode
from memory.embedding.service import Embeddings
from memory.loops import ask_run, asking, steps
from memory.loops.jobs.delay import Delay, delay_of
from schema.context import Info
from schema.enums import Engine, EpisodeSource
from schema.facts import EntityEdge
from schema.fields import describe_enum, described, flat, from_sent, related
from schema.filters import TimeFilter, to_instant, to_when
from schema.interfaces import Node
from schema.nodes import EntityNode, EpisodicNode
from schema.passages import Passage, fields_of
from schema.scalars import JSON, DateTime, Moment
from schema.upserts import TripleInput, to_triples
from store import jobs
from store.instants import BEGINNING, FOREVER
from store.jobs import Job, JobStatus, Step, StepKind
from store.records import AnyFact, Entity, Episode, Fact

describe_enum(
    StepKind,
    "What a step of `ask` or of an ingest job is.",
    THOUGHT="The engine's reasoning.",
    TOOL_CALL="A tool is about to be used, with these arguments.",
    TOOL_RESULT="What a tool found or wrote, or why it failed.",
    FINISH="The answer, or the job's summary. It is the last step.",
)
describe_enum(
    ask_run.Outcome,
    "How a question ended. A failure of the model is an error, never one of these.",
    name="AskOutcome",
    ANSWERED="The answer draws on what the memory holds.",
    NO_EVIDENCE="The memory holds nothing that answers it.",
    BUDGET_EXHAUSTED="It ran out of model calls, tokens or time first.",
)
describe_enum(
    ask_run.Basis,
    "What an answer rests on.",
    name="AnswerBasis",
    FACTS="Facts, or what else the graph holds: an entity's attribute, or a count.",
    EXCERPTS="The text quoted is the closest that is recorded, and may not settle the question.",
    NONE="Nothing: there is no answer, or it cites no record.",
)
describe_enum(
    JobStatus,
    "Where an ingest job stands.",
    QUEUED="It waits for its turn, or for the end of a pause, which `delay` explains.",
    RUNNING="An engine is reading its episode.",
    SUCCEEDED="All that it extracted is stored, apart from what `dropped` lists.",
    FAILED="It failed or was cancelled, so only its episode is stored. `retryIngest` tries again.",
)


@strawberry.type(description="One step of an engine's work.")
class ReasoningStep:
    index: int = described("Its place, from 0.")
    kind: StepKind = described("What kind of step it is.")
    text: str = described("The step in words, for people to read.")
    tool: str | None = described("The tool's name, for a call or a result.")
    arguments: JSON | None = described("What the tool was called with.")
    node_uuids: list[ID] = described("The entities and episodes that it found or touched, for a client to highlight.")
    edge_uuids: list[ID] = described("The facts that it found or touched.")
    elapsed_ms: int = described("Milliseconds from the start of the question, or of the job's attempt, to this step.")

    @classmethod
    def is_type_of(cls, value: object, _: Any) -> bool:
        return isinstance(value, Step)


@strawberry.type(description="Text that the model is still writing. A step's parts add up to its `text`.")
class TextDelta:
    index: int = described("The index of the step, which is sent when its text is whole.")
    text: str = described("The next part.")

    @classmethod
    def is_type_of(cls, value: object, _: Any) -> bool:
        return isinstance(value, steps.TextDelta)


@strawberry.type(description="What the model was asked to do. All zero on the local engine.")
class Usage:
    model_calls: int = described("Replies that the model began.")
    input_tokens: int = described("Tokens sent, the cached ones included.")
    cached_input_tokens: int = described("Those of the input tokens that were read from the prompt cache.")
    output_tokens: int = described("Tokens written, thinking included.")


@strawberry.input(description="An earlier question, with the answer that it got.")
class Turn:
    question: str = described("What was asked.")
    answer: str = described("Its `finalAnswer`.")


@strawberry.input(description="A question for the memory.")
class AskInput:
    group_ids: list[str] = described("The groups to read; at least one. No tool can reach another.")
    question: str = described("The question, in plain words.")
    time: TimeFilter | None = described("The default time of the tools. None of them sees past its `knownAt`.")
    history: list[Turn] | None = described("The conversation so far, oldest first, if this is a follow-up.")
    max_steps: int = described("The most model calls to make.", default=12)
    speaker: str | None = described("Who 'I' is: an entity's name, alias or id. An unknown one is no error.")


def to_question(given: AskInput) -> ask_run.Question:
    history = [ask_run.Turn(turn.question, turn.answer) for turn in given.history or ()]
    when = to_when(given.time)
    return ask_run.Question(given.group_ids, given.question, when, history, given.max_steps, given.speaker)


@strawberry.type(description="A span of time that a question names.")
class Period:
    start: DateTime | None = described("Its first instant; null if it has no beginning.", name="from")
    end: DateTime | None = described("The first instant after it; null if it has no end.", name="to")


@strawberry.type(description="An answer. It cites only what a tool returned while the question was worked on.")
class Answer:
    text: str = described("The answer in words.", name="finalAnswer")
    steps: list[Step] = described("Every step taken.", name="chainOfThought", graphql_type=list[ReasoningStep])
    outcome: ask_run.Outcome = described("Whether the question was answered.")
    basis: ask_run.Basis = described("What it rests on.")
    engine: Engine = described("The engine that answered.")
    entities: list[Entity] = described("The entities that are the answer, best first.", graphql_type=list[EntityNode])
    facts: list[AnyFact] = described("The facts that it cites.", name="edges", graphql_type=list[EntityEdge])
    episodes: list[Episode] = described(
        "The episodes that it cites, then the sources of its facts.", graphql_type=list[EpisodicNode]
    )
    usage: jobs.Usage = described("What it cost.", graphql_type=Usage)
    speakers: list[Entity] = described(
        "Who 'I' was: the entity of `speaker` in each group that has one.", graphql_type=list[EntityNode]
    )

    @strawberry.field(
        description="The time that it answers for, if the question names one, which overrides `time.validAt`. "
        "Null on a language model, whose steps show the times that it read."
    )
    @staticmethod
    def period(answer: Parent[asking.Answer]) -> Period | None:
        if (span := answer.period) is None:
            return None
        start, end = (None if at in (BEGINNING, FOREVER) else DateTime(at) for at in (span.start, span.end))
        return Period(start=start, end=end)

    @strawberry.field(
        description="Where in `episodes` it is said: the passages that it cites, then those of its facts."
    )
    @staticmethod
    def passages(answer: Parent[asking.Answer]) -> list[Passage]:
        return [Passage(**fields_of(part)) for part in answer.passages]

    @classmethod
    def is_type_of(cls, value: object, _: Any) -> bool:
        return isinstance(value, asking.Answer)


AskEvent = Annotated[
    ReasoningStep | TextDelta | Answer,
    strawberry.union("AskEvent", description="A step, a part of a step's text, or at last the answer."),
]


@flat
@strawberry.input(description="Something that was said or written, to be remembered.")
class EpisodeInput:
    content: str = described("Its text, which is kept as sent.")
    name: str | None = described("A title; by default, its opening words.")
    uuid: ID | None = described("The uuid to give it.")
    source_type: EpisodeSource = described("The form of its content.", default=EpisodeSource.TEXT)
    source_description: str | None = described("Where it came from.")
    speaker: str | None = described("Who 'I' is. For a MESSAGE, the default is the name before its first colon.")
    attributes: JSON | None = described("Your own data about it, as a JSON object.")
    valid_at: Moment | None = described("When it was said or written, which 'yesterday' counts from; by default, now.")
    external_id: str | None = described("An id of your own, unique in the group, that makes sending it again harmless.")
    saga: str | None = described("The name of the series that it belongs to, which is created if it is new.")
    facts: list[TripleInput] | None = described(
        "Facts that you have read from it, to store with it as their source. With these, even none, no engine runs."
    )
    new_version: bool = described(
        "It is a new version of the episode with this `externalId`. Facts that only earlier versions state then end.",
        default=False,
    )


async def to_episodes(given: list[EpisodeInput], embeddings: Embeddings) -> list[NewEpisode]:
    episodes, errors = [], ItemErrors("episodes")
    async for index, episode in paced(enumerate(given)):
        with errors.at(index):
            episodes.append(await _to_episode(episode, embeddings))
    errors.raise_any()
    return episodes


async def _to_episode(given: EpisodeInput, embeddings: Embeddings) -> NewEpisode:
    fields: dict[str, Any] = vars(given) | {"valid_at": to_instant(given.valid_at)}
    fields["utc_offset"] = given.valid_at.utc_offset if given.valid_at else 0
    facts = given.facts and [from_sent(TripleInput, sent) async for sent in paced(fields["facts"])]
    fields["facts"] = facts and await to_triples(facts, embeddings, "facts")
    return NewEpisode(**fields)


@strawberry.type(description="Why a job's last attempt failed.")
class JobError:
    code: str = described("One of the API's error codes, such as MODEL_UNAVAILABLE, or else CANCELLED.")
    message: str = described("The cause, and what to do about it.")


@strawberry.type(description="The pause that a group's queue makes after a retryable failure, such as an outage.")
class JobDelay:
    reason: jobs.JobError = described("The failure.", graphql_type=JobError)
    next_attempt_at: DateTime = described("When the queue tries again.")

    @classmethod
    def is_type_of(cls, value: object, _: Any) -> bool:
        return isinstance(value, Delay)


@strawberry.type(description="The extraction of entities and facts from one episode. It survives restarts.")
class IngestJob(Node):
    uuid: ID = described("What `ingestJob`, `ingestProgress`, `retryIngest` and `cancelIngest` take.")
    group_id: str = described("The group that it writes to.")
    status: JobStatus = described("Where it stands.")
    attempts: int = described("How many times it has been tried.")
    created_at: DateTime = described("When its episode was stored.")
    finished_at: DateTime | None = described("When it succeeded or failed.")
    error: jobs.JobError | None = described("Set once an attempt fails, until one works.", graphql_type=JobError | None)
    engine: Engine | None = described(
        "The engine that ran it; null until one has, and with `extract: false` or `facts`."
    )
    episode = related("episode_uuid", Episode, EpisodicNode, "The episode that it reads.")
    summary: str | None = described("What it did, in a sentence or two. Erased with the steps.")
    dropped: list[str] = described("What a model read that could not be stored, and why. Erased with the steps.")
    steps: list[Step] = described(
        "The steps of its attempts. They are erased when anything that they drew on is deleted.",
        name="chainOfThought",
        graphql_type=list[ReasoningStep],
    )
    usage: jobs.Usage = described("What all of its attempts cost.", graphql_type=Usage)

    @strawberry.field(
        graphql_type=JobDelay | None,
        description="Set while it is queued, and it or a job before it waits to try again.",
    )
    @staticmethod
    async def delay(job: Parent[Job], info: Info) -> Delay | None:
        return await delay_of(info.context.reader, job)

    @strawberry.field(graphql_type=list[EntityNode], description="The entities that its episode names.")
    @staticmethod
    async def entities(job: Parent[Job], info: Info) -> list[Entity]:
        found = await asyncio.gather(*map(info.context.reader.entity, job.entity_uuids))
        return list({entity.uuid: entity for entity in found if entity}.values())

    @strawberry.field(
        graphql_type=list[EntityEdge], description="The facts that it stored or restated, as they are now."
    )
    @staticmethod
    async def edges(job: Parent[Job], info: Info) -> list[Fact]:
        return await info.context.reader.many(Fact, job.edge_uuids)

    @strawberry.field(graphql_type=list[EntityEdge], description="The stored facts that it cut short.")
    @staticmethod
    async def invalidated(job: Parent[Job], info: Info) -> list[Fact]:
        return await info.context.reader.many(Fact, job.invalidated_uuids)


IngestEvent = Annotated[
    ReasoningStep | JobDelay | IngestJob,
    strawberry.union("IngestEvent", description="A step, a delay if those were asked for, or at last the ended job."),
]


@strawberry.type(description="The jobs of a call to `ingest`, `ingestFile`, `retryIngest` or `cancelIngest`.")
class IngestPayload:
    jobs: list[Job] = described("One for each item, in the order sent.", graphql_type=list[IngestJob])
    notes: list[str] = strawberry.field(description="What `ingestFile` left out of the file.", default_factory=list)
