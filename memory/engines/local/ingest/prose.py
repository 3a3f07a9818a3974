"""Reads running text, a sentence at a time."""

from collections.abc import Sequence

import regex

from memory.engines.local.ingest.grammar.clauses import ClauseParser
from memory.engines.local.ingest.grammar.descriptions import ParseContext
from memory.engines.local.ingest.grammar.hedges import stated_part
from memory.engines.local.ingest.grammar.name_spans import NameFinder
from memory.engines.local.ingest.grammar.pronouns import Antecedents
from memory.engines.local.ingest.grammar.sentence import make_sentence
from memory.engines.local.ingest.grammar.statement_builder import StatementBuilder
from memory.engines.local.ingest.mentions import Mentions
from memory.engines.local.ingest.relation_phrases import RelationPhrases
from memory.engines.local.ingest.statements import Statement
from memory.english.tokenizer import sentences
from memory.english.words import FIRST_PERSON
from store.instants import Instant

_LOWERCASE_WORD = regex.compile(r"(?<![\w@./-])\p{Ll}++(?![\w@]|\.\w)")


def read_passages(
    passages: Sequence[tuple[str | None, str]], mentions: Mentions, phrases: RelationPhrases, now: Instant
) -> list[Statement]:
    """Reads the statements of (speaker, text) pairs. Pronouns do not reach from one passage into the next."""
    lowercase = frozenset(word for _, text in passages for word in _LOWERCASE_WORD.findall(text))
    builder = StatementBuilder(phrases, now)
    for speaker, text in [(mentions.speaker(name) if name else None, text) for name, text in passages if text.strip()]:
        antecedents = Antecedents(phrases, speaker)
        quoted = False
        for tokens in sentences(text):
            sentence = make_sentence(
                text, tokens, NameFinder(tokens, mentions, phrases, lowercase), mentions, now, quoted
            )
            quoted ^= sum(token.key == '"' for token in tokens) % 2 == 1
            if stated := stated_part(sentence):
                own = speaker is not None and (
                    not FIRST_PERSON.isdisjoint(sentence.keys) or sentence[0].referent is None
                )
                builder.sentence_text = f"{speaker.name}: {sentence.text}" if speaker and own else sentence.text
                ClauseParser(ParseContext(stated, phrases, mentions, antecedents, builder)).read()
            antecedents.remember(sentence)
    return builder.statements
