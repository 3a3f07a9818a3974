import pytest


@pytest.fixture
def options(model):
    return model.options()
