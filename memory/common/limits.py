"""The bounds on what one request may carry, and the checks that hold a caller's values to them."""

import math
from collections.abc import Sized
from dataclasses import dataclass
from itertools import chain
from typing import Any

from memory.common.errors import BadInput, LimitExceeded, quoted
from memory.common.setting import setting

MAX_PAGE_SIZE = 1000


@dataclass(frozen=True, slots=True)
class Limits:
    max_batch_items: int = setting(10_000, "Items in one list argument, such as the triples of an upsert.")
    max_name_chars: int = setting(1000, "Characters in a name, label, relation or id.")
    max_text_chars: int = setting(1_000_000, "Characters in an episode, summary, fact or attribute value.")
    max_query_chars: int = setting(10_000, "Characters in a search or a question.")
    max_attribute_depth: int = setting(32, "Levels of nesting in `attributes`.")
    max_file_text_chars: int = setting(5_000_000, "Characters in the text of a file that becomes one episode.")
    convert_seconds: int = setting(120, "Seconds in which a document or an uploaded file must be read.")
    convert_memory_mb: int = setting(2048, "Megabytes of memory in which it must be read. Linux enforces this.")

    def batch(self, argument: str, items: Sized) -> None:
        if len(items) > self.max_batch_items:
            raise LimitExceeded(
                f"{argument} has {len(items):,} items, and the limit is {self.max_batch_items:,}. Send them in parts."
            )

    def name(self, field: str, value: str) -> str:
        """Checks a name, label or relation, and gives it without the white space around it."""
        return self.identifier(field, value).strip()

    def identifier(self, field: str, value: str) -> str:
        _check_text(field, value, self.max_name_chars)
        if not value.strip():
            raise BadInput(f"{field} is empty. Give it a value.")
        if "\0" in value:
            raise BadInput(f"{field} holds a NUL character. Remove it.")
        return value

    def text(self, field: str, value: str) -> str:
        return _check_text(field, value, self.max_text_chars)

    def document(self, text: str) -> str:
        if len(text) > self.max_file_text_chars:
            raise LimitExceeded(
                f"Its text has {len(text):,} characters, and the limit is {self.max_file_text_chars:,}. "
                "Split it, or raise EVERWAS_MAX_FILE_TEXT_CHARS."
            )
        return _check_text("Its text", text, self.max_file_text_chars)

    def query(self, field: str, value: str) -> str:
        """Checks the text of a search or a question."""
        return _check_text(field, value, self.max_query_chars)

    def attributes(self, value: Any) -> dict[str, Any]:
        if value is None:
            return {}
        if not isinstance(value, dict):
            raise BadInput(f'attributes is {quoted(value)}, not an object. Send one such as {{"key": "value"}}.')
        self._check_json(value, 1)
        return value

    def _check_json(self, value: Any, depth: int) -> None:
        if isinstance(value, str):
            self.text("A value in attributes", value)
        elif isinstance(value, float) and not math.isfinite(value):
            raise BadInput(f"attributes holds {value}, which JSON cannot carry. Send it as text.")
        elif isinstance(value, dict | list):
            if depth > self.max_attribute_depth:
                raise LimitExceeded(f"attributes nests deeper than {self.max_attribute_depth} levels. Flatten it.")
            for part in chain(value, value.values()) if isinstance(value, dict) else value:
                self._check_json(part, depth + 1)


def check_first(first: int) -> int:
    if not 0 <= first <= MAX_PAGE_SIZE:
        error = BadInput if first < 0 else LimitExceeded
        raise error(f"first is {first}. Give a number from 0 to {MAX_PAGE_SIZE}.")
    return first


def check_fraction(field: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise BadInput(f"{field} is {value}. Give a number from 0 to 1.")
    return float(value)


def _check_text(field: str, value: str, limit: int) -> str:
    if len(value) > limit:
        raise LimitExceeded(f"{field} has {len(value):,} characters, and the limit is {limit:,}. Shorten or split it.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise BadInput(f"{field} holds half of a surrogate pair, which is not text. Send whole characters.") from None
    return value
