"""What an operator may choose about vectors."""

from dataclasses import dataclass

from pydantic import SecretStr

from memory.setting import setting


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
