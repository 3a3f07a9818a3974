"""Finds where proper names start and stop in a sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from memory.engines.local.ingest.lexicon import name_parts, nouns
from memory.engines.local.ingest.lexicon.name_parts import DIRECTIONS, is_demonym
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import MAX_NAME_TOKENS, Mentions
from memory.engines.local.ingest.relation_phrases import RelationPhrases
from memory.english.dates import MONTHS, WEEKDAYS, word_at
from memory.english.given_names import GIVEN_NAMES
from memory.english.lexicon import Form, Part, has_form, parts, singular, verbs
from memory.english.tokenizer import Token
from memory.english.words import (
    ADVERBS,
    ARTICLES,
    AUXILIARIES,
    COMMON,
    FUNCTION_WORDS,
    INTERJECTIONS,
    NOT_NAMES,
    PREPOSITIONS,
)

_NEVER_INSIDE = FUNCTION_WORDS | INTERJECTIONS | frozenset(WEEKDAYS)
# Longer nouns are mostly abstract, and so stand with no article as a name does.
_LONGEST_WORD_NAME = 8
# Before one of these, "I" is a numeral.
_AFTER_ONE = PREPOSITIONS | {".", ",", ")"}
_BEFORE_A_NAME = ("at", "in", "to", "from", "for", "joined", "left")
_UNITS = ("team", "department", "division", "group", "committee")
# "Pilot Labs" is a name.
_NEVER_AFTER_A_TITLE = name_parts.NAME_KINDS.keys() - nouns.TITLE_WORDS
_IN_A_TITLE = ARTICLES | PREPOSITIONS | {"and", "'s", "'", ",", ":", "&", "not", "am", "are", "will", "have"}
# What may follow a subject, besides a verb.
_AFTER_A_SUBJECT = AUXILIARIES | ADVERBS | {"'s", "'", "and", ",", "(", ":", "-based", "from", "of", "no", "who"}


class NameSpan(NamedTuple):
    stop: int
    # False for a lone word at the start of a sentence, where any word has a capital.
    sure: bool = True


class NameFinder:
    def __init__(
        self, tokens: Sequence[Token], mentions: Mentions, phrases: RelationPhrases, lowercase: frozenset[str]
    ) -> None:
        """`lowercase` has the words that the same text also writes without a capital."""
        self._tokens = tokens
        self._keys = [token.key for token in tokens]
        self._mentions = mentions
        self._phrases = phrases
        self._lowercase = lowercase
        self._titles = self._title_words()
        self._has_capitals = any(token.capitalised for token in tokens[1:] if token.key != "i")
        # In a heading, every word has a capital.
        self._is_prose = any(token.text.islower() for token in tokens)

    def at(self, index: int) -> NameSpan | None:
        """Returns the name that starts at `index`: the longer of a known name and a run of capitalised words."""
        known, new = self._known_name(index), self._title_at(index) or self._new_name(index)
        return new if new and (not known or new.stop > known.stop) else known

    def _known_name(self, index: int) -> NameSpan | None:
        size, spelling = self._mentions.known_at(self._keys, index)
        keys = self._keys[index : index + size]
        if not size or (index in self._titles and index + size - 1 in self._titles):
            return None
        if all(self._is_ordinary(key) or not key[0].isalnum() for key in keys):
            # An entity called "It" or "Work" is not meant by every "it" and "work".
            capitalised = self._tokens[index].capitalised and (size > 1 or not self._opens_sentence(index))
            plain_noun = spelling.islower() and not any(self._is_parser_word(key) for key in keys)
            if keys == ["i"] or not (capitalised or plain_noun):
                return None
        return NameSpan(index + size)

    def _title_at(self, index: int) -> NameSpan | None:
        """Finds a name with small words in it: one in quotation marks, or the subject of "Salt and Iron is a film"."""
        keys, is_quoted = self._keys, word_at(self._keys, index - 1) == '"'
        if not (is_quoted or index == (keys[0] == "the")) or not self._tokens[index].capitalised:
            return None
        inside, stop = _IN_A_TITLE if is_quoted else ("of", "the", "and"), index
        while stop < len(keys) and stop - index < MAX_NAME_TOKENS:
            if not (self._tokens[stop].capitalised or keys[stop] in inside or keys[stop].isdigit()):
                break
            stop += 1
        if is_quoted:
            closer, stop = stop, stop - (keys[stop - 1] == ",")
            is_spoken = keys[index] in INTERJECTIONS or word_at(keys, index - 2) == ":" or keys[stop - 1] in _IN_A_TITLE
            is_whole = word_at(keys, closer) == '"' and self._tokens[index].start == self._tokens[index - 1].end
            return NameSpan(stop) if is_whole and stop > index + 1 and not is_spoken and "am" not in keys else None
        verb = keys.index(")", stop) + 1 if word_at(keys, stop) == "(" and ")" in keys[stop:] else stop
        is_defined = word_at(keys, verb) in ("is", "was") and word_at(keys, verb + 1) in ARTICLES
        is_described = keys[index] in GIVEN_NAMES or not self._titles.isdisjoint(range(index, stop))
        if not is_defined or is_described or stop < index + 2 or keys[index] in name_parts.HONORIFICS:
            return None
        # In "Maybe Ana Pike is" and "Bo Rask of Acme is", the name is shorter.
        is_joined = keys[index + 1] in inside and (keys[index] in PREPOSITIONS or keys[index] not in FUNCTION_WORDS)
        opens_name = index > 0 or is_joined or not (keys[0] in COMMON or self._is_noun(keys[0]))
        owned = keys[index : keys.index("of", index)] if "of" in keys[index + 2 : stop] else ()
        return NameSpan(stop) if opens_name and (index > 0 or all(map(parts, owned))) else None

    def _new_name(self, index: int) -> NameSpan | None:
        token, key = self._tokens[index], self._keys[index]
        if not token.capitalised:
            return self._uncapitalised(index)
        if (
            (key in NOT_NAMES and self._phrases.is_verb(key))
            or index in self._titles
            or not key[0].isalnum()
            or "@" in key
        ):
            return None
        stop = index + 1
        while step := self._continuation_size(index, stop):
            stop += step
            if stop - index > MAX_NAME_TOKENS:
                return None
        if key in name_parts.HONORIFICS or key.startswith("http"):
            return None
        words = self._keys[index:stop]
        is_of_a_people = all(word in DIRECTIONS or is_demonym(word) for word in words) and is_demonym(words[-1])
        if is_of_a_people or (is_demonym(key) and words[1] in GIVEN_NAMES):
            return None
        if stop == index + 1:
            return self._one_word_name(index)
        if self._opens_sentence(index) and self._is_ordinary(key) and not self._starts_name(index, stop):
            return None
        if key in ("i", "the") or key in INTERJECTIONS or self._is_opening_word(index, stop):
            return None
        return NameSpan(stop, not all(word in COMMON for word in words))

    def _uncapitalised(self, index: int) -> NameSpan | None:
        """Finds "12 Elm Street", "7 Bridges", and the names of a chat's "ana lives in london"."""
        key, is_object = self._keys[index], word_at(self._keys, index - 1) in _BEFORE_A_NAME
        if not is_object:
            return self._unknown_word(index, is_subject=True) if self._opens_sentence(index) else None
        if key.isdigit() and self._is_name_word(index + 1) and (rest := self._new_name(index + 1)):
            is_firm = self._keys[index - 1] in ("at", "joined") and rest.sure and len(self._keys[index + 1]) > 3
            return rest if is_firm or self._keys[rest.stop - 1] in ("street", "road", "avenue", "lane") else None
        for stop in (index + 2, index + 1):
            if stop <= len(self._keys) and " ".join(self._keys[index:stop]) in name_parts.WELL_KNOWN:
                return None if key in name_parts.ALSO_WORDS else NameSpan(stop)
        return self._unknown_word(index, is_subject=False)

    def _unknown_word(self, index: int, is_subject: bool) -> NameSpan | None:
        """Where a writer uses no capitals, takes a word that the dictionary lacks for a name, with any "labs"."""
        key = self._keys[index]
        if self._has_capitals or not key.isalpha() or len(key) < 3 or parts(key) or key in COMMON or is_demonym(key):
            return None
        following = word_at(self._keys, index + 1)
        stop = index + 1 + (following in name_parts.NAME_KINDS and not self._phrases.is_verb(following))
        # A sentence also opens with slang and slips, so a subject needs more.
        is_likely = key in GIVEN_NAMES or stop > index + 1
        has_verb = has_form(word_at(self._keys, stop), Form.THIRD | Form.PAST)
        return NameSpan(stop, sure=False) if key.isascii() and (not is_subject or (is_likely and has_verb)) else None

    def _one_word_name(self, index: int) -> NameSpan | None:
        key, opens = self._keys[index], self._opens_sentence(index)
        if key in GIVEN_NAMES or key in name_parts.WELL_KNOWN:
            ordinary = key in FUNCTION_WORDS and (opens or not self._tokens[index].capitalised)
            return None if ordinary else NameSpan(index + 1, not (opens and key in self._lowercase))
        is_number = key[0].isdigit() and not key[1:].isalpha()
        if is_number or (len(key) == 1 and opens) or key in _NEVER_INSIDE or key in NOT_NAMES:
            return None
        is_generic = key in name_parts.TAKES_OF or nouns.KINDS.get(key) in (Kind.COMPANY, Kind.PLACE)
        if is_generic and word_at(self._keys, index - 1) == "the":
            return None  # "The Council" is short for a name that may never be given.
        if not opens:
            # "joined Engineering" names something, but "loves Christmas" should not make an entity.
            return NameSpan(index + 1, not (self._is_ordinary(key) or key in MONTHS or len(key) == 1))
        if self._is_ordinary(key) or key in self._lowercase:
            return None
        # "Wells" is a name before a singular verb, and after "Ivo Wells".
        following = word_at(self._keys, index + 1)
        is_singular = singular(key) != key and (following == "was" or Form.THIRD in verbs(following).values())
        is_named = is_singular or self._mentions.is_short_form(key) or not self._tokens[index].text.istitle()
        if not is_named and (not _may_be_a_name(key) or self._is_opening_word(index, index + 1)):
            return None
        return NameSpan(index + 1, not self._tokens[index].text.istitle())

    def _is_opening_word(self, index: int, stop: int) -> bool:
        """Whether a run of capitals starts with a verb or adverb that opens its sentence: "Ping Dana", "Send it"."""
        key, following = self._keys[index], word_at(self._keys, index + 1)
        if key in GIVEN_NAMES or not (parts(key) and self._opens_sentence(index)):
            return False
        if stop > index + 1:
            is_verb = Form.BASE in verbs(key).get(key, Form.PAST) and self._keys[stop - 1] not in name_parts.NAME_KINDS
            return Part.NOUN not in parts(key) and (is_verb or parts(key) is Part.ADV or following in GIVEN_NAMES)
        is_finite = any(form & (Form.THIRD | Form.PAST) for form in verbs(following).values())
        return Part.VERB in parts(key) and bool(following) and not (is_finite or following in _AFTER_A_SUBJECT)

    def _starts_name(self, index: int, stop: int) -> bool:
        """True of "New York" and "First Solar Inc.", but not of "Meet Dana" or "Yesterday Dana"."""
        key, following = self._keys[index], self._keys[index + 1]
        if key in GIVEN_NAMES or self._tokens[index].text == "US":
            return following not in GIVEN_NAMES
        if " ".join(self._keys[index:stop]) in name_parts.WELL_KNOWN or following in ("of", "&"):
            return key not in FUNCTION_WORDS
        return not self._is_parser_word(key) and stop == index + 2 and following in name_parts.NAME_KINDS

    def _continuation_size(self, start: int, index: int) -> int:
        """Returns how many tokens from `index` on belong to the name that began at `start`."""
        key, before = word_at(self._keys, index), self._keys[index - 1]
        if self._is_name_word(index):
            return 0 if before in name_parts.LEGAL_FORMS and key not in name_parts.LEGAL_FORMS else 1
        if key == "'s" and self._keys[start] in ("st", "saint"):
            return 1
        if key == "'s" and word_at(self._keys, start - 1) == "at":
            following = word_at(self._keys, index + 1)
            return int(not following.isalnum() or following in FUNCTION_WORDS)  # "Works at Trader Joe's."
        if key == "," and word_at(self._keys, index + 1) in ("inc", "ltd", "llc", "llp", "jr", "sr"):
            return 2
        if key == "and" and word_at(self._keys, index + 1) in ("sons", "co", "company"):
            return 2 * self._is_name_word(index + 1)
        if key == "and" and word_at(self._keys, start - 1) == "the" and word_at(self._keys, index + 2) in _UNITS:
            return 2 * self._is_name_word(index + 1)
        if key in PREPOSITIONS and self._tokens[index].text.istitle() and self._is_prose:
            size = 2 + (word_at(self._keys, index + 1) == "the")
            return size * self._is_name_word(index + size - 1)  # "Race Against the Tide"
        if key == '"' and word_at(self._keys, index + 2) == '"' and self._is_name_word(index + 1):
            return 4 * self._is_name_word(index + 3)  # A nickname
        if key == "and" and not {"of", "for"}.isdisjoint(self._keys[start:index]):
            # "Academy of Arts and Sciences"
            is_last = self._is_name_word(index + 1) and not self._is_name_word(index + 2)
            return 2 * (is_last and _is_plain_noun(before) and _is_plain_noun(self._keys[index + 1]))
        if key == "&" or (key in ("of", "for") and before in name_parts.TAKES_OF) or self._takes_of(start, index):
            size = 2 + (word_at(self._keys, index + 1) == "the")
            return size * (self._is_name_word(index + size - 1) and self._keys[index + size - 1] not in MONTHS)
        size = 0
        while size < 2 and word_at(self._keys, index + size) in name_parts.PARTICLES:
            size += 1
        if size and self._is_name_word(index + size):
            return size + 1
        # "Studio 54", "Vision 2030" and "Plan A", but not the count in "gave Dana 3 books".
        following = word_at(self._keys, index + 1)
        is_letter = key in ("a", "i") and self._tokens[index].capitalised and (key == "a" or following in _AFTER_ONE)
        is_year = len(key) == 4 and following not in ("-", "to") and before not in name_parts.WELL_KNOWN
        numbered = key.isdigit() and (len(key) < 4 or is_year) and not self._tokens[start].key[0].isdigit()
        is_last = not following.isalpha() or following in FUNCTION_WORDS or self._phrases.is_verb(following)
        return int(
            (numbered or is_letter) and (is_last or (numbered and not is_year and self._is_name_word(index + 1)))
        )

    def _takes_of(self, start: int, index: int) -> bool:
        """True of "Hall of Fame" and "Battle of Tarn", but not of "Ana Pike of Acme" or "Photos of Tarn"."""
        words = self._keys[start:index]
        if word_at(self._keys, index) != "of" or words[0] in GIVEN_NAMES or self._is_noun(words[-1]):
            return False
        is_common = word_at(self._keys, start - 1) == "the" or all(map(parts, words))
        return is_common and not self._opens_sentence(start) and Part.NOUN in parts(words[-1])

    def _is_name_word(self, index: int) -> bool:
        if index >= len(self._tokens) or not self._tokens[index].capitalised or index in self._titles:
            return False
        key = self._keys[index]
        if len(key) == 1 and self._tokens[index].text.endswith("."):
            return True
        headline_verb = key in NOT_NAMES and self._phrases.is_verb(key)
        return key not in _NEVER_INSIDE and not headline_verb and key not in ("today", "yesterday")

    def _title_words(self) -> set[int]:
        """Returns the indexes of job titles, such as the "Senior Engineer" of "Acme Senior Engineer Dana Pike"."""
        found: set[int] = set()
        for index, key in enumerate(self._keys):
            following = word_at(self._keys, index + 1)
            if not self._tokens[index].capitalised or following in _NEVER_AFTER_A_TITLE:
                continue
            titled = nouns.is_role(key) or key in (
                "founder",
                "co-founder",
                "cofounder",
                "chairman",
                "chair",
                "mayor",
                "governor",
            )
            if titled and (key not in nouns.SURNAME_ROLES or following == "of" or self._after_title(index)):
                found.add(index)
                while index and self._keys[index - 1] in nouns.TITLE_WORDS:
                    index -= 1
                    found.add(index)
        return found

    def _after_title(self, index: int) -> bool:
        return word_at(self._keys, index - 1) in nouns.TITLE_WORDS

    def _opens_sentence(self, index: int) -> bool:
        before = word_at(self._keys, index - 1)
        return not before[:1].isalnum() and before not in (",", "&", "'s", "(", ";")

    def _is_parser_word(self, key: str) -> bool:
        return key in FUNCTION_WORDS or key in ADVERBS or self._phrases.is_verb(key) or self._is_noun(key)

    def _is_ordinary(self, key: str) -> bool:
        return key in COMMON or key in NOT_NAMES or key in nouns.KINDS or self._is_parser_word(key)

    def _is_noun(self, key: str) -> bool:
        return nouns.is_role(key) or bool(self._phrases.noun(key))


def _is_plain_noun(word: str) -> bool:
    return Part.NOUN in parts(word) and word not in GIVEN_NAMES and word not in name_parts.WELL_KNOWN


def _may_be_a_name(word: str) -> bool:
    """True of "Atlas" and "Slack" at the start of a sentence, but not of "Prices", "Hiring" or "Management"."""
    if not parts(word):
        return True
    is_inflected = singular(word) != word or any(Form.BASE not in form for form in verbs(word).values())
    return not is_inflected and len(word) <= _LONGEST_WORD_NAME and bool(parts(word) & (Part.NOUN | Part.VERB))
