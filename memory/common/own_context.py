"""Recognises a `context` or a `profile` that comes back inside an episode, so that memory is not taken for news.

A block is a heading and the bullets under it, in the forms that `memory.search` writes or that release 0.1.0 wrote.
Notes have headings and bullets too. So a block counts only if its lines have our dates, or it adjoins another block.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

SECTIONS = ("Profile", "Facts", "Episodes", "Entities", "Communities")
_OPENINGS = ("Profile of ", *(f"{section}:" for section in SECTIONS[1:]))
# Indentation, and the marks of a quotation or a comment.
_MARGIN = r"(?>[ \t>|#/]|&gt;){0,40}+"
_HEADING = r"(Profile(?= of )|Facts|Episodes|Entities|Communities)(?:(?<=Profile)[^\n]{5,400}?)?:[ \t]{0,8}+"

_DATE = r"\d{4}(?:-\d\d){0,2}(?:T[\d:.]{8,15}Z)?"
_SPELL = rf"(?:(?:from|as of) {_DATE}(?: until {_DATE})?|(?:until|in|on) {_DATE}|…|\\u2026)"
_NOTE = re.compile(
    rf"\((?:undated|retracted|never held|(?:ended: |not yet: )?{_SPELL}(?:; {_SPELL}){{0,3}}"
    r"|[\d,]{1,12} pinned facts? not shown)\)"
)
# A person would hardly end a bullet in these ways.
_TELLING_NOTE = re.compile(r"\((?:undated|as of \d{4}-\d\d-\d\d|ended: |not yet: |[\d,]+ pinned)")
_RELEASED_NOTE = re.compile(r"\((?:retracted|never held|(?:from|until) \d{4}-\d\d-\d\d)")
_SAID_AT = re.compile(r"\[\d{4}-\d\d-\d\d(?:T[\d:.]{8,15}(?:Z|[+-][\d:]{5,8}))?\] ")
_DESCRIBED = re.compile(r"[^:()]{1,200}+(?:\([^()]{1,200}\)(?:$|: )|: Members: )|([^:()]{1,200}): \1")
# It has no quotation mark, so that blanking it leaves JSON whole.
_STRAY_LINE = re.compile(r'[^\n"\\]+|\\.')
_TAG_OR_FENCE = re.compile(r"""<(?P<opens>[\w:.-]{1,60})[ >]|</(?P<closes>[\w:.-]{1,60})>|```|\"\"\"""")
_WRAPPING = re.compile(r"""\s*+(?:$|</|["'`”»\])])""")


@dataclass(frozen=True, slots=True)
class _Syntax:
    heading: re.Pattern[str]
    bullet: re.Pattern[str]
    # What stands between two of our blocks.
    gap: re.Pattern[str]

    @classmethod
    def of(cls, line_break: str, character: str) -> "_Syntax":
        return cls(
            re.compile(rf"{_HEADING}(?={line_break}{_MARGIN}- )"),
            re.compile(rf"{line_break}{_MARGIN}- ({character}*+)"),
            re.compile(rf"[ \t]*+(?:{line_break}{_MARGIN}){{2}}"),
        )


# As plain text, and inside a JSON string.
_SYNTAXES = (_Syntax.of(r"\r?\n", r"[^\r\n]"), _Syntax.of(r"(?:\\r)?\\n", r'(?:[^\\"\r\n]|\\[^rn])'))


@dataclass(slots=True)
class _Block:
    section: int
    start: int
    # The start of each bullet's text, and that text.
    bullets: list[tuple[int, str]] = field(default_factory=list)

    @property
    def end(self) -> int:
        start, text = self.bullets[-1]
        return start + len(text)


def own_context_spans(text: str) -> list[tuple[int, int]]:
    """Gives the start and end of each part of the text that Everwas wrote, in order. The time is linear in the text."""
    if "- " not in text or not any(opening in text for opening in _OPENINGS):
        return []
    spans: list[tuple[int, int]] = []
    for start, end in sorted(span for syntax in _SYNTAXES for run in _runs(text, syntax) for span in _spans(run)):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def stray_fact_spans(text: str) -> list[tuple[int, int]]:
    """Gives the facts' lines of a context that has lost its heading, if one has dates that only Everwas writes."""
    if not _TELLING_NOTE.search(text):
        return []
    lines = [(line.start(), note) for line in _STRAY_LINE.finditer(text) if (note := _last_note(line[0]))]
    is_own = any(_TELLING_NOTE.match(note[0]) for _, note in lines)
    return [(start, start + note.end()) for start, note in lines] if is_own else []


def without_own_context(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Gives the parts of `text[start:end]` before, between and after what Everwas wrote. A part may be empty."""
    return outside(own_context_spans(text), start, end)


def outside(spans: Iterable[tuple[int, int]], start: int, end: int) -> list[tuple[int, int]]:
    """Does the work of `without_own_context`, for a text whose spans are known."""
    parts, position = [], start
    for first, last in spans:
        if last > start and first < end:
            parts.append((position, max(first, position)))
            position = min(last, end)
    return [*parts, (position, end)]


def _runs(text: str, syntax: _Syntax) -> Iterator[list[_Block]]:
    """Yields the blocks, keeping together those that follow each other as the sections of a context do."""
    run: list[_Block] = []
    position = 0
    while heading := syntax.heading.search(text, position):
        block, position = _Block(SECTIONS.index(heading[1]), heading.start()), heading.end()
        while bullet := syntax.bullet.match(text, position):
            block.bullets.append((bullet.start(1), bullet[1].rstrip()))
            position = bullet.end()
        if run and not (run[-1].section < block.section and syntax.gap.fullmatch(text, run[-1].end, block.start)):
            yield run
            run = []
        run.append(block)
    if run:
        yield run


def _spans(run: list[_Block]) -> Iterator[tuple[int, int]]:
    # Of the sections that a context has, only these two could be in any form.
    while run and SECTIONS[run[0].section] in ("Profile", "Episodes") and _own_end(run[0], True) is None:
        run = run[1:]
    while run and (end := _own_end(run[-1], len(run) > 1)) is None:
        run = run[:-1]
    if run and end is not None:
        yield run[0].start, end


def _own_end(block: _Block, adjoins: bool) -> int | None:
    """Gives where our part of the block ends, or None if it has none. More bullets or words may follow ours."""
    match SECTIONS[block.section]:
        case "Profile":
            return _end_of_facts(block, adjoins)
        case "Facts":
            notes = (_last_note(line) for _, line in block.bullets)
            is_released = any(note and _RELEASED_NOTE.match(note[0]) for note in notes)
            has_telling_note = any(_TELLING_NOTE.search(line) for _, line in block.bullets)
            if is_released and not has_telling_note:
                return _end_before_wrapping(*block.bullets[-1])
            return _end_of_facts(block, adjoins)
        case "Episodes":
            count = next(
                (n for n, (_, line) in enumerate(block.bullets) if not _SAID_AT.match(line)), len(block.bullets)
            )
            return _end_before_wrapping(*block.bullets[count - 1]) if count else None
    is_own = adjoins or any(_DESCRIBED.match(line) for _, line in block.bullets)
    return _end_before_wrapping(*block.bullets[-1]) if is_own else None


def _end_of_facts(block: _Block, adjoins: bool) -> int | None:
    end, is_sure = None, adjoins
    for start, line in block.bullets:
        if (note := _last_note(line)) is None:
            return end if is_sure else None
        end, is_sure = start + note.end(), is_sure or _TELLING_NOTE.match(note[0]) is not None
    return end


def _last_note(line: str) -> re.Match[str] | None:
    """Finds the dates that end a fact's line, which may be followed by what closes a wrapping."""
    notes = [note for note in _NOTE.finditer(line) if _TELLING_NOTE.match(note[0]) or _WRAPPING.match(line, note.end())]
    return notes[-1] if notes else None


def _end_before_wrapping(start: int, line: str) -> int:
    """A tag that the line itself opened is a part of the text that it shows."""
    opened: Counter[str] = Counter()
    for found in _TAG_OR_FENCE.finditer(line):
        if name := found["opens"]:
            opened[name] += 1
        elif opened[name := found["closes"]]:
            opened[name] -= 1
        else:
            return start + found.start()
    return start + len(line)
