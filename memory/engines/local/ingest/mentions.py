"""Resolves the names in one episode to referents: the people, places and things that they stand for.

"Dana Whitlock" and a later "Whitlock" resolve to one referent, which has a uuid if the group already has her.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from memory.common.names import fold
from memory.engines.local.ingest.lexicon import name_parts
from memory.engines.local.ingest.lexicon.nouns import FEMALE_NOUNS, MALE_NOUNS
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.values import Reading
from memory.english.given_names import FEMALE_NAMES, GIVEN_NAMES, MALE_NAMES
from memory.english.tokenizer import keys_of
from memory.english.words import COMMON
from store.records import Entity

MAX_NAME_TOKENS = 12
# After these, a lone word is more likely a firm or a town than a person, and a town than a firm.
_NOT_BEFORE_A_PERSON = ("in", "at", "the", "near", "named", "called")
_NOT_BEFORE_A_FIRM = ("in", "to", "near", "named", "called")
_LABEL_KINDS = {fold(label): kind for kind, labels in name_parts.LABELS.items() for label in labels}


class Gender(Enum):
    FEMALE = auto()
    MALE = auto()


@dataclass(eq=False, slots=True)
class Referent:
    """One thing that the episode names, with what has been learned of it so far. It compares by identity."""

    name: str
    # `kind` is what it can be, given its labels and the statements so far. `likely` is what its name or context
    # suggests among those.
    kind: Kind = Kind.ANY
    likely: Kind = Kind.ANY
    gender: Gender | None = None
    # Set for an entity that the group has.
    uuid: str | None = None
    labels: tuple[str, ...] = ()
    is_speaker: bool = False
    # False for a capitalised word that may not be a name. Such a one is stored only if a fact needs it.
    sure: bool = True
    # Set if it is a value, and no entity.
    value: Reading | None = None

    def narrow(self, kind: Kind) -> None:
        """Rules out every other kind, unless that would leave none."""
        if self.kind & kind:
            self.kind &= kind
            self.likely = self.likely & self.kind or self.kind

    def suggest(self, kind: Kind) -> None:
        """Makes these kinds the likely ones, unless that contradicts earlier hints. It rules nothing out."""
        self.likely = self.likely & kind or self.likely

    def seems(self, kind: Kind) -> bool:
        """Whether every kind that it is likely to be is among these."""
        return self.likely in kind

    def infer_gender(self, noun: str) -> None:
        """Sets the gender from a noun such as "sister" or "mr"."""
        if noun in FEMALE_NOUNS or noun in MALE_NOUNS:
            self.gender = Gender.FEMALE if noun in FEMALE_NOUNS else Gender.MALE


def kind_of_labels(labels: Iterable[str]) -> Kind:
    """Returns the kinds that the labels imply, or ANY if none of them implies one."""
    kind = Kind(0)
    for label in labels:
        kind |= _LABEL_KINDS.get(fold(label), Kind(0))
    return kind or Kind.ANY


class Mentions:
    """The referents of one episode, indexed by every name and short form that leads to them."""

    def __init__(self) -> None:
        self.mentioned: dict[Referent, None] = {}
        # The lone words that may be short for an entity of the group, each with the word before it.
        self.lone_words: set[tuple[str, str]] = set()
        self._by_keys: dict[tuple[str, ...], Referent] = {}
        self._known: dict[tuple[str, ...], str] = {}
        self._known_sizes: defaultdict[str, set[int]] = defaultdict(set)
        # "Dana" and "Whitlock" for Dana Whitlock; None once two names share it.
        self._short: dict[tuple[str, ...], Referent | None] = {}
        self._roles: dict[str, Referent] = {}
        self._values: dict[Reading, Referent] = {}
        # The group's entities, by the first and the last word of their names.
        self._by_end: defaultdict[str, list[Referent]] = defaultdict(list)

    def add_known(self, name: str, uuid: str, aliases: Sequence[str] = (), labels: Sequence[str] = ()) -> Referent:
        """Adds an entity of the group. A name that two of them share leads to neither."""
        referent = _guess_from_name(name, keys_of(name))
        referent.uuid, referent.labels = uuid, tuple(labels)
        referent.narrow(kind_of_labels(labels))
        for spelling in (name, *aliases):
            if keys := keys_of(spelling):
                other = self._by_keys.setdefault(keys, referent)
                if other is not referent:
                    self._by_keys[keys] = _guess_from_name(spelling, keys)
                self._known[keys] = spelling
                self._known_sizes[keys[0]].add(len(keys))
        if len(keys := keys_of(name)) > 1:
            for key in {keys[0], keys[-1]}:
                self._by_end[key].append(referent)
        return referent

    def known_at(self, keys: Sequence[str], index: int) -> tuple[int, str]:
        """Returns the size in tokens and the stored spelling of the longest known name at `index`, or a size of 0."""
        for size in sorted(self._known_sizes.get(keys[index], ()), reverse=True):
            if index + size <= len(keys) and (spelling := self._known.get(tuple(keys[index : index + size]))):
                return size, spelling
        return 0, ""

    def resolve(self, name: str, sure: bool = True) -> Referent:
        """Returns the referent of a full or short name, creating it if it is new, and records it as mentioned."""
        keys = keys_of(name)
        referent = self._by_keys.get(keys) or self._short.get(keys)
        if referent is None:
            referent = self._by_keys[keys] = _guess_from_name(name, keys)
            referent.sure = sure
        referent.sure |= sure
        if referent not in self.mentioned:
            self.mentioned[referent] = None
            for short in _short_forms(referent):
                self._short[short] = None if short in self._short else referent
        return referent

    def is_short_form(self, word: str) -> bool:
        return (word,) in self._short

    def reserve_surname(self, referent: Referent) -> None:
        """Lets a biography's subject keep their surname, whichever relatives are named later."""
        keys = [key for key in keys_of(referent.name) if key not in (",", "jr", "sr", "ii", "iii")]
        if len(keys) > 1 and "of" not in keys and keys[-1] not in name_parts.WELL_KNOWN:
            self._by_keys.setdefault((keys[-1],), referent)

    def resolve_short_name(self, name: str, before: str) -> Referent | None:
        """Resolves one word to the group's entity that it is short for, unless the word already has a referent.

        `before` is the word that precedes it.
        """
        keys = keys_of(name)
        if len(keys) != 1 or keys in self._by_keys or keys in self._short:
            return None
        self.lone_words.add((keys[0], before))
        fitting = [referent for referent in self._by_end.get(keys[0], ()) if _goes_by(referent, keys[0], before)]
        if len(fitting) > 1:
            # The word is ambiguous. A referent of no kind gets no facts, while a new entity would capture the word.
            return Referent(name, Kind(0), fitting[0].likely, sure=False)
        return self.resolve(fitting[0].name) if fitting else None

    def resolve_exact(self, name: str, sure: bool = True) -> Referent:
        """Resolves a name that has a field of its own, and so is never short for another."""
        name = " ".join(name.split())
        self._short.pop(keys_of(name), None)
        return self.resolve(name, sure)

    def thing(self, name: str) -> Referent:
        """Returns the referent of "Pro plan". It has no short form, and is stored only if a fact needs it."""
        return self._by_keys.setdefault(keys_of(name), Referent(name, Kind.THING, Kind.THING, sure=False))

    def speaker(self, name: str) -> Referent:
        referent = self.resolve(name)
        referent.is_speaker = True
        referent.narrow(Kind.PERSON)
        return referent

    def role(self, title: str) -> Referent:
        return self._roles.setdefault(fold(title), Referent(title, Kind.ROLE, Kind.ROLE))

    def value(self, reading: Reading, written: str | None = None) -> Referent:
        """Returns the referent of a value. `written` is how a sentence shows it, if not as its text and unit."""
        name = written or f"{reading.text} {reading.unit or ''}".rstrip()
        key = reading._replace(text=fold(reading.text))
        return self._values.setdefault(key, Referent(name, Kind.VALUE, Kind.VALUE, value=reading))


def is_short_for(entity: Entity, word: str, before: str) -> bool:
    """Whether the word, after the word `before`, could be short for the entity."""
    if not entity.name_key.startswith(word) and before not in name_parts.HONORIFICS:
        return False
    return _goes_by(Mentions().add_known(entity.name, entity.uuid, (), entity.labels), word, before)


def _guess_from_name(name: str, keys: tuple[str, ...]) -> Referent:
    """Makes a referent whose likely kind and gender are guessed from its name."""
    referent = Referent(name)
    if not keys:
        return referent
    head = keys[keys.index("of") - 1] if "of" in keys[1:] else keys[-1]
    if kind := name_parts.WELL_KNOWN.get(" ".join(keys)):
        referent.suggest(kind)
    elif len(keys) > 1 and (kind := name_parts.NAME_KINDS.get(head) or name_parts.NAME_KINDS.get(keys[0])):
        # "Jude Law" and "Ann Lane" are people, but "Ann Taylor Inc." is not.
        surname = len(keys) == 2 and keys[0] in GIVEN_NAMES and (kind is Kind.PLACE or head == "law")
        referent.suggest(Kind.PERSON if surname else kind)
    elif keys[0] in GIVEN_NAMES and "&" not in keys:
        referent.suggest(Kind.PERSON)
        if keys[0] in FEMALE_NAMES or keys[0] in MALE_NAMES:
            referent.gender = Gender.FEMALE if keys[0] in FEMALE_NAMES else Gender.MALE
    elif name.lower() in name_parts.DEPARTMENTS:
        referent.suggest(Kind.TEAM)
    elif "&" in name:
        referent.suggest(Kind.COMPANY)
    elif name.isupper() and len(keys) == 1:
        referent.suggest(~Kind.PERSON)
    return referent


def _goes_by(referent: Referent, word: str, before: str) -> bool:
    """Whether the word is its short name: a given name, a surname after a title, or a firm's name without "Systems"."""
    keys = keys_of(referent.name)
    if (word,) not in _short_forms(referent):
        return False
    if referent.seems(Kind.PERSON):
        return before in name_parts.HONORIFICS if word != keys[0] else before not in _NOT_BEFORE_A_PERSON
    is_firm = keys[0] == word and all(name_parts.NAME_KINDS.get(key) is Kind.COMPANY for key in keys[1:])
    return is_firm and word not in GIVEN_NAMES and before not in _NOT_BEFORE_A_FIRM


def _short_forms(referent: Referent) -> set[tuple[str, ...]]:
    keys = keys_of(referent.name)
    if len(keys) < 2 or "of" in keys or referent.seems(Kind.PLACE):
        return set()
    forms = {keys[:1], keys[:-1] if keys[-1] in name_parts.NAME_KINDS else keys[-1:]}
    return {form for form in forms if form[0] not in COMMON and " ".join(form) not in name_parts.WELL_KNOWN}
