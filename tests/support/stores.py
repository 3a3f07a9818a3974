import pytest


@pytest.fixture
def store_address(tmp_path):
    """An empty store. Every test that uses it runs on each backend that was asked for."""
    return str(tmp_path / "everwas.db")
