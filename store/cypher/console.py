"""What both databases ask of a caller's own Cypher."""

import math
from typing import Any

from store.protocol import CypherRefused

TIME_LIMIT_SECONDS = 10


def leaves_the_database(what: str) -> CypherRefused:
    return CypherRefused(f"The query uses {what}, which could reach beyond the graph. Use MATCH, WITH and RETURN.")


def would_write() -> CypherRefused:
    return CypherRefused("The query would write, and only reading is allowed. Use a mutation to change the graph.")


def too_slow() -> CypherRefused:
    return CypherRefused(f"The query ran past its limit of {TIME_LIMIT_SECONDS} seconds. Narrow it.")


def plain_float(value: float) -> Any:
    """JSON has no infinity and no NaN."""
    return value if math.isfinite(value) else str(value)
