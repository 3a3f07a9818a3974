"""Which way a fact is followed from an entity."""

from enum import StrEnum


class Direction(StrEnum):
    OUT = "OUT"
    IN = "IN"
    BOTH = "BOTH"
