from tests.support.restarts import endpoint, machine

__all__ = ["endpoint", "machine"]
