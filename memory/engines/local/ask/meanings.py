"""Compares words by their embeddings.

Any two single words have much in common to a sentence model. With the mean of ordinary words taken away, unrelated
ones have a similarity near 0, whatever the model.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from memory.embedding.service import Embeddings
from memory.embedding.vectors import Floats, unit_rows
from memory.engines.local.ask.entity_linking import is_unspaced
from memory.english.words import words

_ORDINARY_WORDS = sorted(
    words(
        "table river idea window market paper morning engine garden letter problem music bridge coffee service system "
        "story animal meeting picture friend office walk bring change open carry think found quick bright simple"
    )
)
# No text is empty, so this key is free for the mean.
_MEAN = ""


@dataclass(slots=True)
class Meanings:
    embeddings: Embeddings
    # A cache that outlives the question. It stays empty if there is no embedder.
    vectors: dict[str, Floats]

    async def learn(self, texts: Iterable[str]) -> None:
        # An English model finds all Chinese words alike.
        wanted = {text for text in texts if text and not is_unspaced(text)}
        if _MEAN not in self.vectors and (ordinary := await self.embeddings.embed(_ORDINARY_WORDS)) is not None:
            self.vectors[_MEAN] = ordinary.mean(axis=0)
        mean, missing = self.vectors.get(_MEAN), sorted(wanted - self.vectors.keys())
        if mean is not None and missing and (made := await self.embeddings.embed(missing)) is not None:
            self.vectors.update(zip(missing, unit_rows(made - mean), strict=True))

    def similarity(self, one: str, other: str) -> float | None:
        first, second = self.vectors.get(one), self.vectors.get(other)
        return None if first is None or second is None or not other else float(first @ second)
