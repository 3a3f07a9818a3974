"""Finds a model's files: in a folder, in the hub's cache on disk, or by downloading them."""

import asyncio
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

import huggingface_hub

TOKENIZER_FILE = "tokenizer.json"
POOLING_FILE = "1_Pooling/config.json"
# Each of these files may limit the tokens that the model reads, under the key given here.
LENGTH_FILES = {"sentence_bert_config.json": "max_seq_length", "tokenizer_config.json": "model_max_length"}
_WEIGHT_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_NO_MODEL = f"it needs {TOKENIZER_FILE} and one of {', '.join(_WEIGHT_FILES)}"


class ModelFiles(NamedTuple):
    folder: Path
    weights: Path


def files_on_disk(model: str) -> ModelFiles | None:
    """Finds the files with no network call. Returns None for a hub model that is not downloaded yet."""
    folder = Path(model).expanduser()
    if folder.is_dir() or folder.is_absolute() or model.startswith("."):
        if files := _files_in(folder):
            return files
        raise FileNotFoundError(_NO_MODEL if folder.is_dir() else "there is no such folder")
    cached = huggingface_hub.try_to_load_from_cache(model, TOKENIZER_FILE)
    return _files_in(Path(cached).parent) if isinstance(cached, str) else None


async def download(model: str) -> ModelFiles:
    done: Future[ModelFiles] = Future()
    done.set_running_or_notify_cancel()

    def fetch() -> None:
        try:
            done.set_result(_download(model))
        except Exception as error:
            done.set_exception(error)

    # A pool's thread would keep a stopped server alive until the download ended.
    threading.Thread(target=fetch, name="model-download", daemon=True).start()
    return await asyncio.wrap_future(done)


def _download(model: str) -> ModelFiles:
    offered = set(huggingface_hub.list_repo_files(model))
    weights = next((name for name in _WEIGHT_FILES if name in offered), None)
    if weights is None or TOKENIZER_FILE not in offered:
        raise FileNotFoundError(_NO_MODEL)
    # The weights come last, so that a cache which has them has everything.
    wanted = (TOKENIZER_FILE, POOLING_FILE, *LENGTH_FILES, f"{weights}_data", weights)
    paths = [Path(huggingface_hub.hf_hub_download(model, name)) for name in wanted if name in offered]
    return ModelFiles(paths[0].parent, paths[-1])


def _files_in(folder: Path) -> ModelFiles | None:
    weights = next((folder / name for name in _WEIGHT_FILES if (folder / name).is_file()), None)
    return ModelFiles(folder, weights) if weights and (folder / TOKENIZER_FILE).is_file() else None
