"""Splits a long episode into parts that the model reads one at a time."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec

from store.records import Episode, EpisodeSource

# From the most natural place to break to the least.
_BREAKS = ("\n\n", "\n", "。", ". ", "? ", "! ", " ")
_DEEPEST_SPLIT = 8
_PATH_CHARS = 200


def chunks(episode: Episode, size: int) -> list[str]:
    if len(episode.content) <= size:
        return [episode.content]
    if episode.source_type is EpisodeSource.JSON:
        return _packed(_json_lines(episode.content, "$", size, _DEEPEST_SPLIT), size)
    return [part for part in _text_parts(episode.content, size) if part.strip()]


def _text_parts(text: str, size: int) -> Iterator[str]:
    start = 0
    while len(text) - start > size:
        places = ((text.rfind(mark, start + size // 2, start + size), len(mark)) for mark in _BREAKS)
        end = next((place + length for place, length in places if place >= 0), start + size)
        yield text[start:end]
        start = end
    yield text[start:]


def _json_lines(text: str, path: str, size: int, depth: int) -> Iterator[str]:
    """Yields lines such as `$.people[3] = {…}`, so that no record is cut in two if it fits in a chunk."""
    label = f"{path[-_PATH_CHARS:]} = "
    parts: dict[str, msgspec.Raw] | list[msgspec.Raw] = []
    if len(label) + len(text) > size and depth:
        # Anything but an object or a list is split as text.
        with suppress(msgspec.DecodeError):
            parts = msgspec.json.decode(text, type=dict[str, msgspec.Raw] | list[msgspec.Raw])
    if not parts:
        yield from (label + part for part in _text_parts(text, max(size - len(label), size // 2)))
    for key, value in parts.items() if isinstance(parts, dict) else enumerate(parts):
        step = f".{key}" if isinstance(key, str) else f"[{key}]"
        yield from _json_lines(bytes(value).decode(), path + step, size, depth - 1)


def _packed(lines: Iterator[str], size: int) -> list[str]:
    packed: list[str] = []
    for line in lines:
        if packed and len(packed[-1]) + len(line) < size:
            packed[-1] += f"\n{line}"
        else:
            packed.append(line)
    return packed
