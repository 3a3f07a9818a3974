"""Bounds how much of the language model each credential may use."""

from limits import RateLimitItemPerHour
from limits.storage import MemoryStorage
from limits.strategies import SlidingWindowCounterRateLimiter

from memory.common.access import Grant
from memory.common.errors import LimitExceeded


class ModelRate:
    """Counted in the process. Each worker has an equal share, so that together they stay within the limit."""

    def __init__(self, calls_per_hour: int, workers: int) -> None:
        self._share = RateLimitItemPerHour(max(calls_per_hour // workers, 1))
        self._limiter = SlidingWindowCounterRateLimiter(MemoryStorage())

    async def charge(self, grant: Grant, calls: int) -> None:
        if calls and not self._limiter.hit(self._share, grant.credential_id, cost=calls):
            left = self._limiter.get_window_stats(self._share, grant.credential_id).remaining
            raise LimitExceeded(
                f"This credential may make {self._share.amount:,} model calls an hour. It has {left:,} left, "
                f"and this needs {calls:,}. Try again later, or raise EVERWAS_MODEL_CALLS_PER_HOUR."
            )
