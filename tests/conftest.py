import gc
import logging
import os
from logging.handlers import BufferingHandler

import pytest
from hypothesis import HealthCheck, settings

from memory.core import Memory
from memory.engines.registry import choose_engine
from memory.loops.service import Loops
from memory.options import EmbeddingOptions, Options
from server.garbage import collect_less_often
from store.registry import open_store
from tests.support.live import LIVE_PREFIX
from tests.support.scribe import Scribe

pytest_plugins = ["tests.support.server", "tests.support.stores", "tests.support.api", "tests.support.messages_api"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
collect_less_often()

# No test outside tests/live may reach a real model, or depend on the settings of whoever runs it.
for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_", "EVERWAS_"))]:
    if not name.startswith(LIVE_PREFIX):
        del os.environ[name]


def pytest_collection_finish():
    # What collection imported lasts the whole run, and need not be walked by every garbage collection.
    gc.freeze()


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def store(store_address):
    opened = await open_store(store_address)
    yield opened
    await opened.close()


@pytest.fixture
def options():
    """Override it in a test module that needs vectors, the `claude` engine or other limits."""
    return Options(embedding=EmbeddingOptions(embedder="none"))


@pytest.fixture
async def memory(store, options):
    memory = Memory(store, options)
    async with memory.working():
        yield memory


@pytest.fixture
async def loops(memory):
    loops = Loops(memory, choose_engine(memory.options))
    async with loops.working():
        yield loops


@pytest.fixture(autouse=True)
def shortcut_failures():
    """What the executor's shortcuts logged. A reply looks the same when one fails, so the test is failed here."""
    handler, logger = BufferingHandler(capacity=1000), logging.getLogger("schema.executor")
    logger.addHandler(handler)
    yield handler.buffer
    logger.removeHandler(handler)
    assert not handler.buffer


@pytest.fixture
def scribe(memory):
    return Scribe(memory)
