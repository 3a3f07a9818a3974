"""The passages of a group's documents and long messages, with their words. Each episode is split only once."""

from collections.abc import Iterable
from typing import Self, overload

import msgspec
import numpy as np

from memory.common.blanking import BLANK
from memory.common.terms import terms
from memory.embedding.passages import EpisodePassage, Passage
from memory.embedding.texts import document_title
from memory.search.columns import Columns, Mask
from memory.views.inverted import InvertedIndex
from memory.views.parts import Mapped, Parts, renumbering
from memory.views.texts import Texts
from store.records import Episode

_EPISODE_BYTES = 150
_TITLE_CHARS = 200
_COLUMNS = {
    # The episode's row, and which of its vectors is the passage's.
    **dict.fromkeys(("episode", "place"), np.int32),
    "length": np.float32,
    # False if all of it was forgotten.
    "has_words": np.bool_,
}
_decode = msgspec.json.Decoder(Passage).decode


class _Passages:
    """A list of passages, each held as JSON."""

    def __init__(self, texts: Texts) -> None:
        self.texts = texts

    @overload
    def __getitem__(self, rows: int) -> Passage: ...

    @overload
    def __getitem__(self, rows: slice) -> list[Passage]: ...

    def __getitem__(self, rows: int | slice) -> Passage | list[Passage]:
        if isinstance(rows, slice):
            return [self[row] for row in range(len(self.texts))[rows]]
        return _decode(self.texts[rows])

    def append(self, passage: Passage) -> None:
        self.texts.append(msgspec.json.encode(passage).decode())


class PassageIndex:
    """An append-only table with a row for each passage. A row counts while its episode's row is alive."""

    def __init__(self) -> None:
        self.passages = _Passages(Texts())
        self.columns = Columns(_COLUMNS)
        # The rows of each episode, by its row.
        self.rows: dict[int, range] = {}
        # The rows that have a term anywhere, their headings and title included, and those with it in their own heading.
        self.words, self.heading_words = InvertedIndex(), InvertedIndex()

    @classmethod
    def restore(cls, saved: Mapped) -> Self:
        index = cls()
        index.passages, index.columns = _Passages(Texts(saved["passages"])), Columns(_COLUMNS, saved["columns"])
        index.words, index.heading_words = InvertedIndex(saved["words"]), InvertedIndex(saved["heading_words"])
        starts = np.flatnonzero(index.columns["place"] == 0)
        rows = map(range, starts.tolist(), [*starts[1:].tolist(), len(index)])
        index.rows = dict(zip(index.columns["episode"][starts].tolist(), rows, strict=True))
        return index

    def snapshot(self, kept_episodes: Mask) -> Parts:
        kept = kept_episodes[episodes := self.columns["episode"]]
        return {
            "passages": self.passages.texts.snapshot(kept),
            "columns": self.columns.snapshot(kept, episode=renumbering(kept_episodes)[episodes]),
            "words": self.words.snapshot(kept),
            "heading_words": self.heading_words.snapshot(kept),
        }

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def size_bytes(self) -> int:
        parts = (self.passages.texts, self.columns, self.words, self.heading_words)
        return _EPISODE_BYTES * len(self.rows) + sum(part.size_bytes for part in parts)

    def add(self, episode_row: int, episode: Episode, passages: list[Passage]) -> None:
        rows = self.rows[episode_row] = range(len(self), len(self) + len(passages))
        of_episode = _terms_of((document_title(episode)[:_TITLE_CHARS], episode.speaker or ""))
        above, own_heading, has_words = of_episode, set[str](), []
        for row, passage in zip(rows, passages, strict=True):
            part = EpisodePassage(episode, passage)
            if row == rows.start or passage.headings != passages[row - rows.start - 1].headings:
                above, own_heading = of_episode | _terms_of(part.headings), _terms_of(part.headings[-1:])
            self.passages.append(passage)
            self.words.add(row, above | _terms_of((part.table_header, part.text)))
            self.heading_words.add(row, own_heading)
            has_words.append(bool(part.text.replace(BLANK, "").strip(" \t\r\n.")))
        lengths = [max(passage.end - passage.start, 1) for passage in passages]
        self.columns.append(
            len(rows),
            {"episode": episode_row, "place": np.arange(len(rows)), "length": lengths, "has_words": has_words},
        )


def _terms_of(texts: Iterable[str]) -> set[str]:
    return set(terms("\n".join(texts)))
