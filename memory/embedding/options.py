"""What an operator may choose about vectors."""

from dataclasses import dataclass

from memory.setting import setting


@dataclass(frozen=True, slots=True)
class EmbeddingOptions:
    embedder: str = setting("Xenova/all-MiniLM-L6-v2", "The embedding model; `none` turns vectors off.")
