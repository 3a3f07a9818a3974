import asyncio
import json

import huggingface_hub
import numpy as np
import pytest

from memory.core import Memory
from memory.embedding import loading, service
from memory.embedding.files import download, files_on_disk
from memory.options import EmbeddingOptions, Options
from tests.support.api import Api
from tests.support.embedder import embedded
from tests.support.searching import found, searched

pytestmark = pytest.mark.any_store

DEFAULT = EmbeddingOptions().embedder


@pytest.fixture
async def files():
    return files_on_disk(DEFAULT) or await download(DEFAULT)


def copy_to(folder, files, pooling=None):
    (folder / "1_Pooling").mkdir(parents=True)
    if pooling:
        (folder / "1_Pooling" / "config.json").write_text(json.dumps({pooling: True}))
    (folder / "tokenizer.json").symlink_to(files.folder / "tokenizer.json")
    (folder / "model.onnx").symlink_to(files.weights)
    return folder


def using(store, embedder):
    return Memory(store, Options(embedding=EmbeddingOptions(embedder=str(embedder))))


async def test_a_cached_model_loads_with_no_network_call(store, files, monkeypatch):
    def refuse(*_, **__):
        raise AssertionError("The hub was called.")

    monkeypatch.setattr(huggingface_hub, "list_repo_files", refuse)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    doctor, physician, gravel = await using(store, DEFAULT).embeddings.embed(["doctor", "physician", "gravel"])
    assert doctor @ physician > 0.7 > 0.4 > doctor @ gravel


async def test_a_texts_vector_does_not_depend_on_its_batch(store, files):
    embeddings = using(store, DEFAULT).embeddings
    alone, among = await embeddings.embed(["Ivo rows"]), await embeddings.embed(["word " * 2000, "Ivo rows", "\0"])
    np.testing.assert_array_equal(alone[0], among[1])


async def test_a_folder_is_pooled_as_its_configuration_says(store, files, tmp_path):
    (default,) = await using(store, DEFAULT).embeddings.embed(["Ivo rows"])
    (mean,) = await using(store, copy_to(tmp_path / "mean", files)).embeddings.embed(["Ivo rows"])
    (first,) = await using(store, copy_to(tmp_path / "cls", files, "pooling_mode_cls_token")).embeddings.embed(
        ["Ivo rows"]
    )
    np.testing.assert_array_equal(default, mean)
    assert default @ first < 0.9


async def test_with_no_model_it_searches_by_keyword_until_one_appears(store, files, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(service, "FIRST_RETRY_SECONDS", 0.05)
    memory = using(store, tmp_path / "late")
    api = Api(memory)
    async with memory.working():
        await api.upsert("g", ("Ivo", "works as", "physician"))
        assert await found(api, "edges", "physicians") == ["Ivo works as physician"]
        assert await found(api, "edges", "doctor") == []
        assert memory.embeddings.model is None
        assert "no such folder" in caplog.text
        copy_to(tmp_path / "late", files)
        await embedded(memory, "g")
        assert await found(api, "edges", "doctor") == ["Ivo works as physician"]


async def test_a_slow_download_holds_up_no_request(store, files, monkeypatch):
    arrived = asyncio.Event()

    async def slowly(_):
        await arrived.wait()
        return files

    monkeypatch.setattr(loading, "files_on_disk", lambda _: None)
    monkeypatch.setattr(loading, "download", slowly)
    monkeypatch.setattr(service, "WAIT_SECONDS", 0.2)
    memory = using(store, DEFAULT)
    api = Api(memory)
    async with memory.working():
        await api.upsert("g", ("Ivo", "works as", "physician"))
        result = await searched(api, "notices edges { score }", "Ivo")
        assert len(result["edges"]) == 1
        assert "being downloaded" in result["notices"][0]
        arrived.set()
        await embedded(memory, "g")


async def test_batched_texts_get_nearly_their_own_vectors(store, files):
    embeddings = using(store, DEFAULT).embeddings
    texts = ["Ivo", "word " * 30, "Ivo rows to the far shore", "gravel", "Corvid Systems", "a doctor on call"] * 25
    alone, batched = await embeddings.embed(texts[:6]), await embeddings.embed(texts, batched=True)
    assert (np.tile(alone, (25, 1)) * batched).sum(axis=1).min() > 0.97
