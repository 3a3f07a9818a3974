"""One run of a loop: what it may read, what it has been shown, and its steps."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar

import msgspec

from memory.common.errors import EverwasError
from memory.common.when import When
from memory.core import Memory
from memory.loops.evidence import Evidence
from memory.loops.findings import Findings, clipped
from memory.loops.steps import StepLog
from memory.loops.usage import ModelMeter, total_usage
from memory.read import history
from store.instants import Instant
from store.jobs import StepKind, Usage
from store.query import In, R, Select
from store.records import AnyFact, Entity, Fact

_CALL_CHARS = 200


class Tool(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """One call of a tool; the fields are its arguments. None of them names a group: the run sets those."""

    NAME: ClassVar[str]

    async def use(self, run: Any) -> Findings:
        raise NotImplementedError


class Run:
    def __init__(
        self, memory: Memory, meter: ModelMeter, groups: tuple[str, ...], when: When | None, log: StepLog
    ) -> None:
        self.memory = memory
        self.meter = meter
        self.groups = groups
        # Sees `groups` and no others.
        self.reader = memory.reader(groups)
        # The tools' default time. Its `known_at` binds every read.
        self.when = when
        self.known_at = when.known_at if when else None
        self.log = log
        self.evidence = Evidence()
        self.usage = Usage()

    @property
    def now(self) -> Instant:
        return self.memory.clock.now()

    @property
    def has_model(self) -> bool:
        """Whether a model reads the tools' results. It can weigh weak hits and hints, which the local engine cannot."""
        return self.memory.options.loops.engine != "local"

    @property
    def speaker(self) -> str | None:
        """Who "I" is in a search."""
        return None

    @property
    def looks_back(self) -> bool:
        """Whether it must do without entities' attributes and summaries, which have no history."""
        return False

    async def before_model_call(self) -> None:
        """Raises LimitExceeded if the run may not call the model again."""

    def count_usage(self, usage: Usage) -> None:
        self.usage = total_usage(self.usage, usage)
        self.meter.count(usage)

    def think(self, text: str) -> None:
        self.log.add(StepKind.THOUGHT, text)

    async def call(self, tool: Tool) -> Findings:
        """Uses a tool, as a TOOL_CALL step and a TOOL_RESULT step. A failure is logged, then raised."""
        self.log_call(tool.NAME, msgspec.to_builtins(tool))
        try:
            return await self.log_result(tool.NAME, await tool.use(self))
        except EverwasError as error:
            self.log_failure(tool.NAME, error)
            raise

    async def show(self, tool: str, arguments: dict[str, Any], findings: Findings) -> Findings:
        """Logs what the engine found by its own reads as if it were a call. `tool` names the nearest tool."""
        self.log_call(tool, arguments)
        return await self.log_result(tool, findings)

    def log_call(self, tool: str, arguments: Any) -> None:
        text = f"{tool} {clipped(msgspec.json.encode(arguments).decode(), _CALL_CHARS)}"
        self.log.add(StepKind.TOOL_CALL, text, tool, arguments)

    async def log_result(self, tool: str, findings: Findings) -> Findings:
        await self.add_evidence(findings)
        text = findings.as_text(self.evidence.sentences)
        self.log.add(StepKind.TOOL_RESULT, text, tool, None, findings.node_uuids, findings.edge_uuids)
        return findings

    def log_failure(self, tool: str, error: EverwasError) -> None:
        self.log.add(StepKind.TOOL_RESULT, f"Failed: {error.message}", tool)

    async def add_evidence(self, findings: Findings) -> None:
        """Makes the findings citable, and the entities at the ends of their facts too. A stand-in is none."""
        evidence = self.evidence
        for entity in findings.entities:
            evidence.entities.add(entity.uuid, entity)
        ends = [end for fact in findings.facts for end in fact.entity_ends]
        for entity in await self.records(Entity, [end for end in ends if end not in evidence.entities.records]):
            evidence.entities.add(entity.uuid, entity)
        for fact in findings.facts:
            evidence.facts.add(fact.fact_uuid, fact)
        for episode in findings.episodes:
            evidence.episodes.add(episode.uuid, episode)
        evidence.marked_facts.update(fact.uuid for marks in findings.marks.values() for fact in marks.lapsed)
        evidence.has_figures |= bool(findings.figures)

    async def select(self, query: Select[R]) -> list[R]:
        return await self.reader.select(query)

    async def versions(self, query: Select[Fact]) -> Sequence[AnyFact]:
        """Gives the facts that the query finds, as they were known at `known_at`."""
        if self.known_at is None:
            return await self.select(query)
        return await history.versions(self.reader, query, self.known_at)

    async def records(self, kind: type[R], uuids: Collection[str]) -> list[R]:
        """Gives the records in the order asked, once each, without those that do not exist."""
        found = await self.select(Select(kind, self.groups, (In("uuid", set(uuids)),))) if uuids else []
        by_uuid = {record.uuid: record for record in found}
        return [by_uuid[uuid] for uuid in dict.fromkeys(uuids) if uuid in by_uuid]

    def staged(self, kind: type[R]) -> list[R]:
        """Gives what the run has written and not committed, which the search and path indexes cannot know."""
        return []
