"""The checks of `everwas doctor`. None of them creates, upgrades or writes to a store."""

import time
from collections.abc import AsyncIterator, Awaitable
from typing import NamedTuple

from memory.common.errors import Conflict, EverwasError, ModelUnavailable, quoted
from memory.embedding.loading import failure_reason, open_encoder
from memory.embedding.model import Model
from memory.engines.registry import choose_engine, probe_model
from memory.options import EmbeddingOptions
from server.opening import open_memory
from server.options import Settings
from server.settings import with_credentials
from store.bookkeeping import Group
from store.protocol import StoreUnavailable
from store.query import Compare, Select
from store.registry import needs_migration
from store.sqlite.backend import is_missing_file


class Check(NamedTuple):
    part: str
    passed: bool
    finding: str


async def diagnose(settings: Settings) -> AsyncIterator[Check]:
    yield await _checked("store", _check_store(settings))
    yield await _checked("embedder", _check_embedder(settings.memory.embedding))
    yield await _checked("model", _check_model(settings))


async def _checked(part: str, finding: Awaitable[str]) -> Check:
    try:
        return Check(part, True, await finding)
    except (EverwasError, StoreUnavailable) as error:
        return Check(part, False, str(error))


async def _check_store(settings: Settings) -> str:
    if await needs_migration(settings.store):
        if is_missing_file(settings.store):
            return f"There is no store at {settings.store} yet. The first use creates it."
        return "It is new, or from an earlier release. The first use sets it up or upgrades it, so back it up before."
    async with open_memory(settings) as memory:
        (groups,) = await memory.store.select([Select(Group, None, (Compare("erased", "=", False),))])
        for group in groups:
            if not memory.embeddings.is_off and not memory.embeddings.fits(group):
                raise Conflict(memory.embeddings.mismatch(group))
        return f"The {memory.store.name} store has {len(groups):,} group{'s' * (len(groups) != 1)}."


async def _check_embedder(options: EmbeddingOptions) -> str:
    if options.is_off:
        return "Vectors are turned off, so search is by keyword alone."
    try:
        encoder = await open_encoder(options)
        try:
            model = await Model.calibrate(encoder, options)
        finally:
            await encoder.close()
    except Exception as error:
        suspects = ", EVERWAS_EMBEDDER_URL and EVERWAS_EMBEDDER_KEY" if options.embedder_url else " and the network"
        raise ModelUnavailable(
            f"{quoted(options.model_name)} cannot be loaded: {failure_reason(error)}. "
            f"Check EVERWAS_EMBEDDER{suspects}, or set EVERWAS_EMBEDDER=none to search by keyword alone."
        ) from None
    return f"{quoted(options.model_name)} gives vectors of {model.dimensions} numbers."


async def _check_model(settings: Settings) -> str:
    options = with_credentials(settings).memory
    if (name := choose_engine(options).model) is None:
        return "The local engine calls no model."
    started = time.monotonic()
    seen = await probe_model(options)
    return f"{quoted(name)} {seen}, in {time.monotonic() - started:.1f} s."
