"""What an operator may choose about the ingest and ask loops."""

from dataclasses import dataclass
from typing import Literal

from memory.setting import setting


@dataclass(frozen=True, slots=True)
class LoopOptions:
    engine: Literal["local", "claude"] = setting("local", "What drives ingest and ask.")
    model: str = setting("claude-sonnet-5-6", "The model of the `claude` engine.")
    thinking: Literal["adaptive", "off"] = setting("adaptive", "`off` suits a model without adaptive thinking.")
    effort: Literal["default", "low", "medium", "high", "xhigh", "max"] = setting(
        "default", "How hard the model thinks; `default` leaves it to the model."
    )
    model_reply_tokens: int = setting(16_000, "Tokens in one reply of the model, its thinking included.")
    model_retries: int = setting(2, "Times that a model call is repeated at once after a passing failure.")

    max_ask_steps: int = setting(50, "The largest `maxSteps` of a question.")
    ask_tokens: int = setting(500_000, "Tokens, in and out, after which a question gets no further model call.")
    ask_seconds: float = setting(120.0, "Seconds that the model and its tools have for one question.")

    ingest_chunk_chars: int = setting(8000, "Characters of an episode that the model reads at a time.")
    ingest_calls: int = setting(8, "Model calls for one chunk of an episode.")
    ingest_tokens: int = setting(300_000, "Tokens, in and out, after which a chunk gets no further model call.")
    ingest_seconds: float = setting(300.0, "Seconds that the model and its tools have for one chunk.")
    ingest_wait_seconds: float = setting(120.0, "Seconds for which `wait: true` waits for jobs to end.")
    match_similarity: float = setting(0.92, "How alike an extracted name must be to a known one to merge with it.")

    job_concurrency: int = setting(4, "Groups whose ingest jobs one process runs at the same time.")
    job_attempts: int = setting(5, "Times that a job is tried before a passing failure makes it FAILED.")
    job_backoff_seconds: float = setting(1.0, "The pause after a job's first failed attempt; each later one doubles.")
    job_lease_seconds: float = setting(20.0, "Seconds after which the job of a process that died is taken over.")
