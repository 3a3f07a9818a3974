"""Reads running text, a sentence at a time."""

from collections.abc import Sequence

import regex

from memory.engines.local.ingest.grammar.clauses import Clauses
from memory.engines.local.ingest.grammar.descriptions import Scene
from memory.engines.local.ingest.grammar.hedges import stated_part
from memory.engines.local.ingest.grammar.name_spans import NameFinder
from memory.engines.local.ingest.grammar.pronouns import Antecedents
from memory.engines.local.ingest.grammar.sentence import make_line
from memory.engines.local.ingest.grammar.statement_builder import Ledger
from memory.engines.local.ingest.mentions import Cast
from memory.engines.local.ingest.relation_phrases import Phrasebook
from memory.engines.local.ingest.statements import Statement
from memory.english.tokenizer import sentences
from memory.english.words import FIRST_PERSON
from store.instants import Instant

_LOWERCASE_WORD = regex.compile(r"(?<![\w@./-])\p{Ll}++(?![\w@]|\.\w)")


def read_passages(
    passages: Sequence[tuple[str | None, str]], cast: Cast, book: Phrasebook, now: Instant
) -> list[Statement]:
    """Each passage comes with its speaker, if it has one. Pronouns do not reach from one into the next."""
    lowercase = frozenset(word for _, text in passages for word in _LOWERCASE_WORD.findall(text))
    ledger = Ledger(book, now)
    for speaker, text in [(cast.speaker(name) if name else None, text) for name, text in passages if text.strip()]:
        antecedents = Antecedents(book, speaker)
        quoted = False
        for tokens in sentences(text):
            line = make_line(text, tokens, NameFinder(tokens, cast, book, lowercase), cast, now, quoted)
            quoted ^= sum(token.key == '"' for token in tokens) % 2 == 1
            if stated := stated_part(line):
                own = speaker is not None and (not FIRST_PERSON.isdisjoint(line.keys) or line[0].actor is None)
                ledger.sentence = f"{speaker.name}: {line.text}" if speaker and own else line.text
                Clauses(Scene(stated, book, cast, antecedents, ledger)).read()
            antecedents.remember(line)
    return ledger.statements
