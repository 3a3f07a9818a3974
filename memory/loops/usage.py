"""What model calls have cost, and how much more a run may spend."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from msgspec.structs import astuple

from memory.common.access import Grant
from store.jobs import Usage


def total_usage(left: Usage, right: Usage) -> Usage:
    sums = map(sum, zip(astuple(left), astuple(right), strict=True))
    return Usage(**dict(zip(Usage.__struct_fields__, sums, strict=True)))


class ModelMeter:
    """Counts a process's model calls, and holds each credential to its rate limit."""

    def __init__(self) -> None:
        # Since the process started.
        self.usage = Usage()
        # The server sets it. It is given a number of calls, and raises LimitExceeded to refuse them.
        self.rate_limit: Callable[[Grant, int], Awaitable[None]] | None = None

    async def charge(self, grant: Grant, calls: int) -> None:
        """Call it before work that uses the model on a caller's behalf."""
        if self.rate_limit and calls:
            await self.rate_limit(grant, calls)

    def count(self, usage: Usage) -> None:
        self.usage = total_usage(self.usage, usage)


@dataclass(frozen=True, slots=True)
class Budget:
    calls: int
    tokens: int
    seconds: float
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds_left(self) -> float:
        return self.started + self.seconds - time.monotonic()

    def limit_reached(self, spent: Usage) -> str | None:
        """Names the limit that forbids another call, or gives None."""
        if spent.model_calls >= self.calls:
            return f"{self.calls} model call{'s' * (self.calls != 1)}"
        if spent.input_tokens + spent.output_tokens >= self.tokens:
            return f"{self.tokens:,} tokens"
        return None

    def allows_one_more_only(self, spent: Usage) -> bool:
        """Tells whether the next call is the last. Each resends the conversation, so it costs at least the mean."""
        tokens = spent.input_tokens + spent.output_tokens
        return spent.model_calls + 1 >= self.calls or tokens + tokens / max(spent.model_calls, 1) >= self.tokens
