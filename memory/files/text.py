"""Turns a file's bytes into text."""

import re

from charset_normalizer import from_bytes
from charset_normalizer.utils import iana_name

from memory.common.errors import BadInput, quoted
from memory.files.rows import BadFile

_UNICODE = ["utf_8", "utf_16"]
_OPENING_FENCE = re.compile(r"\A\s*```\w*[ \t]*$", re.MULTILINE)


def check_encoding(name: str | None) -> str | None:
    try:
        return name and iana_name(name)
    except ValueError:
        raise BadInput(f"{quoted(name)} is not an encoding. Give one such as cp1252, latin-1 or gb18030.") from None


def decode(file: str, data: bytes, encoding: str | None = None) -> str:
    """Decodes UTF-8, UTF-16 or the given encoding, and turns every line ending into LF."""
    # Older code pages are never guessed: a few accented names are too little to tell them apart by.
    match = from_bytes(data, cp_isolation=[encoding] if encoding else _UNICODE, threshold=float("inf")).best()
    if match is None:
        raise BadFile(
            file,
            f"It is not text in the encoding {encoding or 'UTF-8 or UTF-16'}. "
            "Save it as UTF-8, or name its encoding, as in --encoding cp1252. "
            "Save a workbook or a document as CSV or plain text, and unpack an archive.",
        )
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def strip_code_fence(text: str) -> str:
    """Removes a Markdown code fence around the whole text, without changing its line numbers."""
    if (fence := _OPENING_FENCE.match(text)) and (body := text.rstrip()).endswith("\n```"):
        return "\n" * fence[0].count("\n") + body[fence.end() : -3]
    return text
