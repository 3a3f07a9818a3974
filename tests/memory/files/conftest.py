from dataclasses import replace

import pytest

from memory.core import Memory
from tests.support.files import Files


@pytest.fixture
def files(store, options):
    """No background work runs, as in the command, and batches are tiny, so that small files need several."""
    return Files(Memory(store, replace(options, limits=replace(options.limits, max_batch_items=4))))
