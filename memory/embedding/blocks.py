"""Finds the headings, paragraphs, tables and code of a Markdown or plain text, in one pass over its lines.

Stored vectors depend on the result, so it is not left to a library whose next version may read a text differently.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from store.records import TextSpan

# A longer line is prose, whatever its marks.
_HEADING_CHARS = 300
_LINE = re.compile(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_ATX = re.compile(r" {0,3}(#{1,6})[ \t]++(?=\S)")
_UNDERLINE = re.compile(r" {0,3}(?:=++|-{3,}+)")
_ITEM = re.compile(r" {4}|\t| *+(?:[>|]|(?:[-*+]|\d{1,9}[.)])\s)")
_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,}+)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:| \t]++")
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*+\r?\n(?>#[^\n]*+\n)*+[\w\"'-][^\n:=]*+[:=]")
_LETTER = re.compile(r"[^\W_]")


class Kind(Enum):
    HEADING = auto()
    PARAGRAPH = auto()
    TABLE = auto()
    # Fenced code, or front matter.
    CODE = auto()


@dataclass(slots=True)
class Block:
    kind: Kind
    # A heading's span is its words, without their marks.
    start: int
    end: int
    # Of a heading, from 1 for the outermost.
    level: int = 0
    # The row that names a table's columns.
    header: TextSpan | None = None


class _Line(NamedTuple):
    start: int
    # Without the white space at its end.
    text: str
    starts_page: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def blocks(text: str, page_starts: Sequence[int] = ()) -> list[Block]:
    """Gives the blocks in order. Only a table goes on from one page to the next."""
    start = int(text.startswith("\ufeff"))
    scanner = _Scanner()
    if end := _front_matter_end(text, start):
        scanner.blocks.append(Block(Kind.CODE, start, end))
        start = end
    for line in _lines(text, start, page_starts):
        scanner.read(line)
    return scanner.blocks


def _front_matter_end(text: str, start: int) -> int | None:
    opening = _FRONT_MATTER.match(text, start)
    closing = opening and re.compile(rf"\n{re.escape(opening[1])}(?=[ \t]*+(?:[\r\n]|\Z))").search(text, opening.end())
    return closing.end() if closing else None


def _lines(text: str, start: int, page_starts: Sequence[int]) -> Iterator[_Line]:
    for first, last in pairwise(sorted({start, *(at for at in page_starts if start < at < len(text)), len(text)})):
        for found in _LINE.finditer(text, first, last):
            if found.start() < last:
                yield _Line(found.start(), found[1].rstrip(), found.start() == first)


class _Scanner:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        # The block that the next line may go on with, and its last line.
        self._open: Block | None = None
        self._previous = _Line(0, "", False)
        self._fence = ""
        self._needs_header = False

    def read(self, line: _Line) -> None:
        if line.starts_page and self._open and self._open.kind is not Kind.TABLE:
            self._open = None
        block = self._open
        if block and block.kind is Kind.CODE:
            self._read_code(block, line)
        elif not line.text:
            self._open = None
        elif fence := _FENCE.match(line.text):
            self._open, self._fence = self._add(Block(Kind.CODE, line.start, line.end)), fence[1]
        elif len(line.text) <= _HEADING_CHARS and (marks := _ATX.match(line.text)):
            self._read_heading(line, marks)
        elif block and block.kind is Kind.PARAGRAPH:
            self._read_paragraph(block, line)
        elif block and "|" in line.text:
            self._read_row(block, line)
        else:
            self._open = self._add(Block(Kind.PARAGRAPH, line.start, line.end))
        self._previous = line

    def _add(self, block: Block) -> Block:
        self.blocks.append(block)
        return block

    def _read_code(self, block: Block, line: _Line) -> None:
        block.end = line.end if line.text else block.end
        marks = line.text.lstrip()
        if marks.startswith(self._fence) and not marks.strip(self._fence[0]):
            self._open = None

    def _read_heading(self, line: _Line, marks: re.Match[str]) -> None:
        words = line.text[marks.end() :]
        if (unclosed := words.rstrip("#")).endswith((" ", "\t")):
            words = unclosed.rstrip()
        start = line.start + marks.end()
        self._add(Block(Kind.HEADING, start, start + len(words), level=len(marks[1])))
        self._open = None

    def _read_paragraph(self, block: Block, line: _Line) -> None:
        above = self._previous
        if _UNDERLINE.fullmatch(line.text) and block.start == above.start and _may_be_title(above.text):
            block.kind, block.level = Kind.HEADING, 1 if "=" in line.text else 2
            block.start += len(above.text) - len(above.text.lstrip())
            self._open = None
        elif "|" in above.text and _TABLE_RULE.fullmatch(line.text):
            if block.start == above.start:
                self.blocks.pop()
            block.end = above.start
            self._open = self._add(Block(Kind.TABLE, above.start, line.end, header=(above.start, above.end)))
            self._needs_header = not _LETTER.search(above.text)
        else:
            block.end = line.end

    def _read_row(self, table: Block, line: _Line) -> None:
        table.end = line.end
        # A converter writes an empty header for a table that marks none, and its first row then names the columns.
        if self._needs_header:
            table.header, self._needs_header = (line.start, line.end), False


def _may_be_title(line: str) -> bool:
    return len(line) <= _HEADING_CHARS and not _ITEM.match(line) and bool(_LETTER.search(line))
