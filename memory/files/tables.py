"""Reads CSV and TSV files as records, skipping any lines above the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from memory.common.errors import BadInput, quoted
from memory.files.cells import column_parsers, unescape_formula
from memory.files.column_map import DATES, REQUIRED, ColumnMap
from memory.files.dates import DateParser
from memory.files.rows import BadFile

_DELIMITERS = (",", ";", "\t", "|")
_LINES_ABOVE_HEADER = 100
_MAX_HEADER_CHARS = 20_000
_HEADER_WORD = re.compile(r"\b(subject|relation|object)\b", re.IGNORECASE)
_MAP_THEM = "say which column is which with --column FIELD=HEADER"

# The limits on text are Everwas's own, and are checked with a better message.
csv.field_size_limit(2**31 - 1)


class Header(NamedTuple):
    line: int
    columns: list[str]
    delimiter: str
    quote: str
    fields: ColumnMap

    @property
    def missing(self) -> list[str]:
        return [field for field in REQUIRED if field not in map(self.fields.field_of, self.columns)]


def find_header(text: str, fields: ColumnMap, within: int = _LINES_ABOVE_HEADER) -> Header | None:
    """Finds the first line that names the most of subject, relation and object, or None if no line names any."""
    best: Header | None = None
    is_renamed = not fields.mapped.keys().isdisjoint(REQUIRED)
    for number, line in enumerate(text[: within * _MAX_HEADER_CHARS].split("\n", within)[:within], 1):
        if len(line) > _MAX_HEADER_CHARS or not (line.strip() if is_renamed else _HEADER_WORD.search(line)):
            continue
        # Imported here, since it is slow to load and other formats need none of it.
        from clevercsv import Detector

        # Only the header is used, since apostrophes and backslashes in names would pass for quotes and escapes.
        dialect = Detector().detect(re.sub(r"[^\s\"',;|]+", "x", line), delimiters=_DELIMITERS)
        delimiter = dialect.delimiter if dialect and dialect.delimiter else ","
        quote = dialect.quotechar if dialect and dialect.quotechar else '"'
        (cells,) = csv.reader([line], delimiter=delimiter, quotechar=quote, skipinitialspace=True)
        columns = list(map(_column_name, cells))
        header = Header(number, columns, delimiter, quote, fields.for_file(columns))
        if not header.missing:
            return header
        if len(header.missing) < len(best.missing if best else REQUIRED):
            best = header
    return best


def _column_name(cell: str) -> str:
    """`Start Year` and `START_YEAR` both give the attribute `start_year`, and `startYear` stays as it is."""
    words = cell.removeprefix("\ufeff").split()
    return words[0] if len(words) == 1 and words[0][0].islower() else "_".join(words).lower()


class Table:
    def __init__(self, file: str, text: str, notes: list[str], day_first: bool | None, fields: ColumnMap) -> None:
        self._file = file
        self._header = header = _check_header(file, find_header(text, fields))
        self.fields = header.fields
        # Where the comma is the decimal mark, spreadsheets separate cells with something else.
        self.decimal_marks = {"."} if header.delimiter == "," else set()
        self._body = "".join(text.split("\n", header.line)[header.line :])
        self._quoted = True
        # Many programs write tab-separated files with no quoting at all, in which a quotation mark is just text.
        if header.delimiter == "\t" and header.quote in text and not self._is_well_quoted():
            self._quoted = False
        self._parsers = self._attribute_parsers(notes, day_first)

    def records(self) -> Iterator[tuple[int, Any]]:
        columns = self._header.columns
        named = [(position, column, self._parsers.get(position)) for position, column in enumerate(columns) if column]
        nameless = [position for position, column in enumerate(columns) if not column and position]
        for line, cells in self._rows():
            if isinstance(cells, BadInput):
                yield line, cells
            elif stray := [
                cell for cell in (*(cells[position] for position in nameless), *cells[len(columns) :]) if cell
            ]:
                fix = f"Name its column, or put quotes around a cell that holds {self._header.delimiter!r}."
                yield line, BadInput(f"The cell {quoted(stray[0])} is under no column's name. {fix}")
            else:
                yield (
                    line,
                    {
                        column: parse(cells[position]) if parse else unescape_formula(cells[position])
                        for position, column, parse in named
                        if cells[position]
                    },
                )

    def _reader(self) -> Any:
        return csv.reader(
            io.StringIO(self._body),
            delimiter=self._header.delimiter,
            quotechar=self._header.quote,
            quoting=csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )

    def _is_well_quoted(self) -> bool:
        try:
            for _ in self._reader():
                pass
        except csv.Error:
            return False
        return True

    def _rows(self) -> Iterator[tuple[int, list[str] | BadInput]]:
        """Yields trimmed rows, padded to the header's width. Blank rows and repeats of the header are left out."""
        header, reader = self._header, self._reader()
        while True:
            line = header.line + reader.line_num + 1
            try:
                cells = [cell.strip() for cell in next(reader)]
            except StopIteration:
                return
            except csv.Error:
                cause = "A quoted cell does not end where it should. Close it, and double any quotation mark inside."
                if header.line + reader.line_num > line:
                    # The cell spans several lines, so skipping this row would silently lose the rows inside it.
                    raise BadFile(self._file, cause, line) from None
                yield line, BadInput(cause)
            else:
                if any(cells) and not self._repeats_header(cells):
                    yield line, cells + [""] * (len(header.columns) - len(cells))

    def _repeats_header(self, cells: list[str]) -> bool:
        return all(
            _column_name(cell) == column for cell, column in zip_longest(cells, self._header.columns, fillvalue="")
        )

    def _attribute_parsers(self, notes: list[str], day_first: bool | None) -> dict[int, Callable[[str], Any]]:
        columns, field_of, marks = self._header.columns, self.fields.field_of, self.decimal_marks
        seen: dict[int, set[str]] = {
            position: set()
            for position, column in enumerate(columns)
            if column and not field_of(column) and column != "source"
        }
        if not seen:
            return {}
        confidence = [position for position, column in enumerate(columns) if field_of(column) == "confidence"]
        dated = [position for position, column in enumerate(columns) if field_of(column) in DATES]
        fact_dates: set[str] = set()
        for _, cells in self._rows():
            if isinstance(cells, list):
                for position, values in seen.items():
                    values.add(cells[position])
                marks.update(mark for position in confidence for mark in ".," if mark in cells[position])
                fact_dates.update(cells[position] for position in dated)
        parsers, causes = column_parsers(
            seen, marks, lambda cells: DateParser(lambda: chain(cells, fact_dates), day_first)
        )
        notes += (
            f"{self._file}: The column {quoted(columns[position])} is kept as text, since {cause}"
            for position, cause in sorted(causes.items())
        )
        return parsers


def _check_header(file: str, header: Header | None) -> Header:
    if header is None:
        raise BadFile(
            file, f"No row names the columns. Add a header with subject, relation and object, or {_MAP_THEM}."
        )
    if header.missing:
        found = ", ".join(map(quoted, islice(header.columns, 20)))
        cause = f"The header has {found}, and no {' or '.join(header.missing)}. Add it, or {_MAP_THEM}."
        raise BadFile(file, cause, header.line)
    # An attribute may have the name of a field that another column is mapped to.
    meanings = {column: header.fields.field_of(column) or ("attribute", column) for column in header.columns}
    counts = Counter(meanings[column] for column in header.columns if column)
    for column in header.columns:
        if counts[meanings[column]] > 1:
            raise BadFile(file, f"The header has the column {quoted(column)} twice. Rename one.", header.line)
    return header
