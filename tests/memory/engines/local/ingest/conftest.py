import pytest

from tests.support.local_group import Group


@pytest.fixture
def group(loops):
    return Group(loops)
