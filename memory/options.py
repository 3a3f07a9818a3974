"""What an operator may choose about how memory works. The server's settings fill it in."""

from dataclasses import dataclass, field

from memory.embedding.options import EmbeddingOptions
from memory.limits import Limits
from memory.loops.options import LoopOptions
from memory.setting import setting


@dataclass(frozen=True, slots=True)
class Credentials:
    """Read by the server only when the engine is `claude`."""

    anthropic_api_key: str | None = field(default=None, repr=False)
    anthropic_base_url: str | None = None


@dataclass(frozen=True, slots=True)
class Options:
    limits: Limits = field(default_factory=Limits)
    embedding: EmbeddingOptions = field(default_factory=EmbeddingOptions)
    loops: LoopOptions = field(default_factory=LoopOptions)
    credentials: Credentials = field(default_factory=Credentials)
    cache_mb: int = setting(1024, "Megabytes for the in-process search and path indexes of recently used groups.")
