"""Opens the encoder that the options name."""

import asyncio
from collections.abc import Callable

from memory.embedding.files import download, files_on_disk
from memory.embedding.model import Encoder
from memory.embedding.onnx import shared_encoder
from memory.options import EmbeddingOptions


async def open_encoder(options: EmbeddingOptions, before_download: Callable[[], None] = lambda: None) -> Encoder:
    if url := options.embedder_url:
        # Its HTTP client is slow to import, and most commands need none.
        from memory.embedding.endpoint import EndpointEncoder

        return await asyncio.to_thread(EndpointEncoder, url, options)
    files = await asyncio.to_thread(files_on_disk, options.embedder)
    if files is None:
        before_download()
        files = await download(options.embedder)
    return await asyncio.to_thread(shared_encoder, files)


def failure_reason(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".") or type(error).__name__
