"""What an operator may choose about how memory works. The server's settings fill it in."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import SecretStr

from memory.common.limits import Limits
from memory.common.setting import setting

EngineName = Literal["local", "claude", "openai"]
CLAUDE_MODEL = "claude-sonnet-5-6"


@dataclass(frozen=True, slots=True)
class EmbeddingOptions:
    embedder: str = setting(
        "Xenova/all-MiniLM-L6-v2",
        "The embedding model: an ONNX model's hub name or folder, or the endpoint's name for it. "
        "`none` turns vectors off.",
    )
    embedder_url: str | None = setting(
        None, "An OpenAI-compatible API to get vectors from, such as `http://localhost:11434/v1`. Texts are sent to it."
    )
    embedder_key: SecretStr | None = setting(None, "The bearer key for that API.")
    embedder_query_prefix: str = setting("", "Put before each query, for models that expect it, such as `query: `.")
    embedder_text_prefix: str = setting("", "Put before each stored text, such as `passage: `.")

    @property
    def is_off(self) -> bool:
        return self.embedder.lower() == "none"

    @property
    def model_name(self) -> str:
        """What a group records. A prefix changes every vector, so it makes another model."""
        prefix = self.embedder_text_prefix.strip()
        return f"{self.embedder} ({prefix})" if prefix else self.embedder


@dataclass(frozen=True, slots=True)
class LoopOptions:
    engine: EngineName = setting("local", "What drives ingest and ask.")
    model: str | None = setting(
        None, f"The provider's name for the model. `openai` needs it, and `claude` defaults to `{CLAUDE_MODEL}`."
    )
    model_url: str | None = setting(
        None, "The API of the `openai` engine, such as `http://localhost:11434/v1`. Unset, it is OpenAI's."
    )
    model_key: SecretStr | None = setting(None, "The bearer key for that API. A local server needs none.")
    model_workspace: str | None = setting(None, "The workspace's id, for an Anthropic key that is not tied to one.")
    thinking: Literal["adaptive", "off"] = setting(
        "adaptive", "`off` asks for no thinking. It cannot stop a model that always thinks."
    )
    effort: Literal["default", "low", "medium", "high", "xhigh", "max"] = setting(
        "default", "How hard the model thinks; `default` leaves it to the model."
    )
    model_schema: Literal["full", "compact"] = setting(
        "full", "`compact` suits a small model: it lists plain facts, answers from one search, and is offered no tools."
    )
    model_reply_tokens: int = setting(16_000, "Tokens in one reply of the model, its thinking included.")
    model_retries: int = setting(2, "Times that a model call is repeated at once after a retryable failure.")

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
    job_attempts: int = setting(5, "Times that a job is tried, apart from an outage that it waits out.")
    job_backoff_seconds: float = setting(1.0, "The pause after a job's first failed attempt; each later one doubles.")
    job_outage_hours: float = setting(
        24.0, "Hours for which a job waits for a model that is busy or down. 0 if only EVERWAS_JOB_ATTEMPTS is set."
    )
    job_lease_seconds: float = setting(20.0, "Seconds after which the job of a process that died is taken over.")

    @property
    def chars_a_call(self) -> int:
        """The most of an episode that the model reads at a time. A small model loses track of more than a paragraph."""
        return max(min(self.ingest_chunk_chars, 600) if self.model_schema == "compact" else self.ingest_chunk_chars, 1)


@dataclass(frozen=True, slots=True)
class Credentials:
    """How to reach the chosen engine's language model."""

    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None
    # Where the key comes from, for an error to name.
    key_variable: str = "EVERWAS_MODEL_KEY"


@dataclass(frozen=True, slots=True)
class Options:
    limits: Limits = field(default_factory=Limits)
    embedding: EmbeddingOptions = field(default_factory=EmbeddingOptions)
    loops: LoopOptions = field(default_factory=LoopOptions)
    credentials: Credentials = field(default_factory=Credentials)
    cache_mb: int = setting(1024, "Megabytes for the in-process search and path indexes of recently used groups.")
    index_folder: str | None = setting(
        None,
        "Where large indexes are saved for a quick start. Unset, it is beside a SQLite file, or else in the user's "
        "cache folder. `none` saves nothing.",
    )
    index_folder_mb: int = setting(8192, "Megabytes that the saved indexes may take. The least recently used go first.")
