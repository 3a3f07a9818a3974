"""What an operator may choose about the ingest and ask loops."""

from dataclasses import dataclass
from typing import Literal

from memory.setting import setting


@dataclass(frozen=True, slots=True)
class LoopOptions:
    engine: Literal["local", "claude"] = setting("local", "What drives ingest and ask.")
    model: str = setting("claude-sonnet-5-6", "The model of the `claude` engine.")
