"""An ONNX sentence model, run in this process."""

import asyncio
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from tokenizers import Tokenizer, Truncation

from memory.embedding.files import LENGTH_FILES, POOLING_FILE, TOKENIZER_FILE, ModelFiles
from memory.embedding.vectors import Floats

_MAX_TOKENS = 512
_TEXTS_PER_CHUNK = 8


class OnnxEncoder:
    def __init__(self, files: ModelFiles) -> None:
        # Imported here, since commands that load no model should not wait for it.
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Callers bring their own threads, so a backlog takes one core and a query never queues behind it.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(files.weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [made.name for made in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._pooling = _config(files.folder / POOLING_FILE)
        self._tokenizer = Tokenizer.from_file(files.folder / TOKENIZER_FILE).compile()
        lengths = (_config(files.folder / name).get(key) or _MAX_TOKENS for name, key in LENGTH_FILES.items())
        self._truncation = Truncation(int(min(_MAX_TOKENS, *lengths)))

    async def encode(self, texts: Sequence[str]) -> Floats:
        chunks = (texts[start : start + _TEXTS_PER_CHUNK] for start in range(0, len(texts), _TEXTS_PER_CHUNK))
        return np.concatenate([await asyncio.to_thread(self._encode_each, chunk) for chunk in chunks])

    async def close(self) -> None:
        """Does nothing, because the encoder is shared and stays loaded for the life of the process."""

    def _encode_each(self, texts: Sequence[str]) -> Floats:
        # A quantized model scales its numbers by the whole batch, so texts run one by one to always get the same
        # vector.
        return np.stack([self._encode(text) for text in texts])

    def _encode(self, text: str) -> Floats:
        tokens = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        known = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
            "position_ids": list(range(len(tokens))),
        }
        ((states,),) = self._session.run([self._output], {n: np.array([known[n]], np.int64) for n in self._inputs})
        return np.asarray(states if states.ndim == 1 else self._pooled(states), np.float32)

    def _pooled(self, states: Floats) -> Any:
        if self._pooling.get("pooling_mode_cls_token"):
            return states[0]
        if self._pooling.get("pooling_mode_lasttoken"):
            return states[-1]
        return states.max(axis=0) if self._pooling.get("pooling_mode_max_tokens") else states.mean(axis=0)


@cache
def shared_encoder(files: ModelFiles) -> OnnxEncoder:
    return OnnxEncoder(files)


def _config(path: Path) -> dict[str, Any]:
    return msgspec.json.decode(path.read_bytes(), type=dict[str, Any]) if path.is_file() else {}
