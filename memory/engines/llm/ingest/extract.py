"""Has the model read an episode, records what it read, and has it mend what was refused."""

from collections import deque

from memory.common.concurrency import run_in_thread_if_large
from memory.common.errors import LimitExceeded, ModelUnavailable, RetryableModelError
from memory.engines.llm.api_errors import PromptTooLong
from memory.engines.llm.chat_model import ChatModel
from memory.engines.llm.ingest import compact
from memory.engines.llm.ingest.briefing import briefing
from memory.engines.llm.ingest.chunks import Part, halves, parts_of
from memory.engines.llm.ingest.conversation import Conversation
from memory.engines.llm.ingest.read_ahead import ReadAhead, queued_turns
from memory.engines.llm.ingest.reading import Reading, Refusal
from memory.engines.llm.ingest.recording import Recorder
from memory.engines.llm.ingest.references import References
from memory.engines.llm.ingest.refusals import described, not_tried_again
from memory.engines.llm.tool_loop import BudgetExceeded, TooLong
from memory.loops.findings import Findings
from memory.loops.ingest_run import IngestRun

_MENDING_ROUNDS = 2
_MOST_TO_MEND = 40


class Extraction:
    def __init__(self, model: ChatModel, run: IngestRun, read_ahead: ReadAhead) -> None:
        self._model = model
        self._run = run
        self._read_ahead = read_ahead
        options = run.memory.options.loops
        self._is_compact = options.model_schema == "compact"
        self._size = options.chars_a_call

    async def extract(self) -> None:
        try:
            await self._extract()
        except BudgetExceeded as limit:
            raise LimitExceeded(
                f"The model did not finish within the limit of {limit}, so nothing was extracted. "
                "Raise that limit or lower EVERWAS_INGEST_CHUNK_CHARS, then use retryIngest."
            ) from None

    async def _extract(self) -> None:
        run, content = self._run, await self._run.readable_content()
        parts = deque(
            await run_in_thread_if_large(len(content) // 1000, lambda: parts_of(run.episode, content, self._size))
        )
        if turn := self._read_ahead.take(run.episode):
            await run.add_evidence(turn.shown)
            run.think("The model read this turn together with earlier ones.")
            for part in parts:
                await self._record(Conversation(self._model, run), part, turn.reading, turn.references)
            return
        is_whole = len(parts) == 1 and not self._is_compact
        following = await queued_turns(run, self._size - len(content)) if is_whole else []
        while parts:
            part = parts.popleft()
            try:
                await self._extract_part(part, following)
            except (TooLong, PromptTooLong):
                if not (smaller := [part] if following else halves(part)):
                    raise
                run.think("That is too much for the model, so it reads less at a time.")
                parts.extendleft(reversed(smaller))
                following = following[: len(following) // 2]
            except ModelUnavailable as error:
                if not following or isinstance(error, RetryableModelError):
                    raise
                run.think("The model refused these turns together, so it reads this one alone.")
                parts.appendleft(part)
                following = []

    async def _extract_part(self, part: Part, following: list[Part]) -> None:
        run, conversation, references = self._run, Conversation(self._model, self._run), References()
        if self._is_compact:
            reading = await compact.read_compact(conversation, run, part)
        else:
            parts = [part, *following]
            await run.add_evidence(Findings(episodes=[one.episode for one in parts] if following else ()))
            reading = await conversation.read(await briefing(run, parts))
            if following:
                reading = self._read_ahead.share_out(run, parts, reading, references)
        await self._record(conversation, part, reading, references)

    async def _record(self, conversation: Conversation, part: Part, reading: Reading, references: References) -> None:
        run = self._run
        refused = await self._refusals(part, reading, references)
        given_up: list[Refusal] = []
        for _ in range(0 if self._is_compact else _MENDING_ROUNDS):
            if not refused:
                break
            mended = await conversation.mend({**await briefing(run, [part]), "refused": refused[:_MOST_TO_MEND]})
            given_up += not_tried_again(refused[:_MOST_TO_MEND], mended.items) + refused[_MOST_TO_MEND:]
            refused = await self._refusals(part, mended, references)
        for what, why in {described(run, one.item): one.why for one in (*given_up, *refused)}.items():
            run.drop(what, why)

    async def _refusals(self, part: Part, reading: Reading, references: References) -> list[Refusal]:
        recorder = Recorder(self._run, part.passage, references)
        await recorder.record(reading.items)
        return [*reading.malformed, *recorder.refusals]
