"""Declares an option, so that the server's settings and their reference page can be made from it."""

from dataclasses import field
from typing import TypeVar

T = TypeVar("T")


def setting(default: T, description: str) -> T:
    """The field `some_name` is set by EVERWAS_SOME_NAME."""
    return field(default=default, metadata={"description": description})
