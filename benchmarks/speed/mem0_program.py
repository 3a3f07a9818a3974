"""Times Mem0 in its own environment. Each line in is a call, and each line out its result."""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

_MAX_TOKENS = 512


class SameModel:
    """Everwas's model, run as Everwas runs it. It spares Mem0 the HTTP call or the PyTorch of its own embedders."""

    def __init__(self, _config: object) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._tokenizer, self._truncation = Tokenizer.from_file(tokenizer).compile(), Truncation(_MAX_TOKENS)

    def embed(self, text: str, _action: str | None = None) -> list[float]:
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return self._session.run(None, inputs)[0][0].mean(axis=0).tolist()


class Calls:
    def open(self, model_url: str) -> None:
        from mem0 import Memory
        from mem0.utils.factory import EmbedderFactory

        # Its configuration takes only the names of its own providers.
        EmbedderFactory.provider_to_class["huggingface"] = f"{__name__}.SameModel"
        vectors = {
            "path": str(folder / "qdrant"),
            "on_disk": True,
            "embedding_model_dims": len(SameModel(None).embed("")),
        }
        self.memory = Memory.from_config(
            {
                "embedder": {"provider": "huggingface"},
                "vector_store": {"provider": "qdrant", "config": vectors},
                "history_db_path": str(folder / "history.db"),
                # It insists on a client, which `infer=False` never calls.
                "llm": {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": model_url}},
            }
        )

    def add(self, user: str, texts: list[str]) -> list[str]:
        added = self.memory.add([{"role": "user", "content": text} for text in texts], user_id=user, infer=False)
        return [one["id"] for one in added["results"]]

    def search(self, user: str, query: str, first: int) -> list[str]:
        return [hit["id"] for hit in self.memory.search(query, top_k=first, filters={"user_id": user})["results"]]


def _stay_offline(event: str, _arguments: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("Mem0 tried to use the network, so its benchmark stops.", file=sys.stderr, flush=True)
        os._exit(1)


if __name__ == "__main__":
    folder, weights, tokenizer = map(Path, sys.argv[1:])
    # Each library reads these as it is imported.
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder), ORT_DISABLE_TELEMETRY="1")
    sys.addaudithook(_stay_offline)
    calls = Calls()
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        started = time.perf_counter()
        result = getattr(calls, name)(*arguments)
        print(json.dumps([(time.perf_counter() - started) * 1000, result]), flush=True)
