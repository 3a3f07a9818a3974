import pytest

from memory.core import Memory
from tests.support.api import Api


@pytest.fixture
def process(store, model):
    """Another server on the same store, which works only inside `api.working()`."""
    return lambda **options: Api(Memory(store, model.options(**options)))
