"""The people, places and things that one episode names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from memory.common.names import fold
from memory.engines.local.ingest.lexicon import name_parts
from memory.engines.local.ingest.lexicon.nouns import FEMALE_NOUNS, MALE_NOUNS
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.english.given_names import FEMALE_NAMES, GIVEN_NAMES, MALE_NAMES
from memory.english.tokenizer import keys_of
from memory.english.words import COMMON

MAX_NAME_TOKENS = 12
# After these, a lone word is more likely a firm or a town than a person, and a town than a firm.
_NOT_BEFORE_A_PERSON = ("in", "at", "the", "near", "named", "called")
_NOT_BEFORE_A_FIRM = ("in", "to", "near", "named", "called")
_LABEL_KINDS = {fold(label): kind for kind, labels in name_parts.LABELS.items() for label in labels}


class Gender(Enum):
    FEMALE = auto()
    MALE = auto()


@dataclass(eq=False, slots=True)
class Actor:
    name: str
    # What it can be, given its labels and the statements so far, and what its name or its setting suggests.
    kind: Kind = Kind.ANY
    likely: Kind = Kind.ANY
    gender: Gender | None = None
    # Set for an entity that the group has.
    uuid: str | None = None
    labels: tuple[str, ...] = ()
    speaks: bool = False
    # False for a capitalised word that may be no name at all; that is stored only as the end of a fact.
    sure: bool = True

    def narrow(self, kind: Kind) -> None:
        if self.kind & kind:
            self.kind &= kind
            self.likely = self.likely & self.kind or self.kind

    def suggest(self, kind: Kind) -> None:
        self.likely = self.likely & kind or self.likely

    def seems(self, kind: Kind) -> bool:
        return self.likely in kind

    def called(self, noun: str) -> None:
        """Takes note of a noun such as "sister" or "Mr"."""
        if noun in FEMALE_NOUNS or noun in MALE_NOUNS:
            self.gender = Gender.FEMALE if noun in FEMALE_NOUNS else Gender.MALE


def kind_of_labels(labels: Iterable[str]) -> Kind:
    """ANY when none of them says."""
    kind = Kind(0)
    for label in labels:
        kind |= _LABEL_KINDS.get(fold(label), Kind(0))
    return kind or Kind.ANY


class Cast:
    def __init__(self) -> None:
        self.mentioned: dict[Actor, None] = {}
        self._by_keys: dict[tuple[str, ...], Actor] = {}
        self._known: dict[tuple[str, ...], str] = {}
        self._known_sizes: defaultdict[str, set[int]] = defaultdict(set)
        # "Dana" and "Whitlock" for Dana Whitlock; None once two names share it.
        self._short: dict[tuple[str, ...], Actor | None] = {}
        self._roles: dict[str, Actor] = {}
        # The group's entities, by the first and the last word of their names.
        self._by_end: defaultdict[str, list[Actor]] = defaultdict(list)

    def know(self, name: str, uuid: str, aliases: Sequence[str] = (), labels: Sequence[str] = ()) -> Actor:
        """Adds an entity of the group. A name that two of them share leads to neither."""
        actor = _guessed(name, keys_of(name))
        actor.uuid, actor.labels = uuid, tuple(labels)
        actor.narrow(kind_of_labels(labels))
        for spelling in (name, *aliases):
            if keys := keys_of(spelling):
                other = self._by_keys.setdefault(keys, actor)
                if other is not actor:
                    self._by_keys[keys] = _guessed(spelling, keys)
                self._known[keys] = spelling
                self._known_sizes[keys[0]].add(len(keys))
        if len(keys := keys_of(name)) > 1:
            for key in {keys[0], keys[-1]}:
                self._by_end[key].append(actor)
        return actor

    def known_at(self, keys: Sequence[str], index: int) -> tuple[int, str]:
        """The size in tokens and the stored spelling of the longest known name at `index`, or a size of 0."""
        for size in sorted(self._known_sizes.get(keys[index], ()), reverse=True):
            if index + size <= len(keys) and (spelling := self._known.get(tuple(keys[index : index + size]))):
                return size, spelling
        return 0, ""

    def named(self, name: str, sure: bool = True) -> Actor:
        keys = keys_of(name)
        actor = self._by_keys.get(keys) or self._short.get(keys)
        if actor is None:
            actor = self._by_keys[keys] = _guessed(name, keys)
            actor.sure = sure
        actor.sure |= sure
        if actor not in self.mentioned:
            self.mentioned[actor] = None
            for short in _short_forms(actor):
                self._short[short] = None if short in self._short else actor
        return actor

    def recalled(self, name: str, before: str) -> Actor | None:
        """The group's entity that one word is short for, when the episode has no name of its own for it."""
        keys = keys_of(name)
        if len(keys) != 1 or keys in self._by_keys or keys in self._short:
            return None
        fitting = [actor for actor in self._by_end.get(keys[0], ()) if _goes_by(actor, keys[0], before)]
        if len(fitting) > 1:
            # Of no kind, so nothing is stated of it. A new entity would take every later use of the word.
            return Actor(name, Kind(0), fitting[0].likely, sure=False)
        return self.named(fitting[0].name) if fitting else None

    def exactly(self, name: str, sure: bool = True) -> Actor:
        """For a name that comes in a field of its own, and so is never short for another."""
        name = " ".join(name.split())
        self._short.pop(keys_of(name), None)
        return self.named(name, sure)

    def speaker(self, name: str) -> Actor:
        actor = self.named(name)
        actor.speaks = True
        actor.narrow(Kind.PERSON)
        return actor

    def role(self, title: str) -> Actor:
        return self._roles.setdefault(fold(title), Actor(title, Kind.ROLE, Kind.ROLE))


def _guessed(name: str, keys: tuple[str, ...]) -> Actor:
    actor = Actor(name)
    if not keys:
        return actor
    head = keys[keys.index("of") - 1] if "of" in keys[1:] else keys[-1]
    if kind := name_parts.WELL_KNOWN.get(" ".join(keys)):
        actor.suggest(kind)
    elif len(keys) > 1 and (kind := name_parts.NAME_KINDS.get(head) or name_parts.NAME_KINDS.get(keys[0])):
        # "Jude Law" and "Ann Lane" are people, but "Ann Taylor Inc." is not.
        surname = len(keys) == 2 and keys[0] in GIVEN_NAMES and (kind is Kind.PLACE or head == "law")
        actor.suggest(Kind.PERSON if surname else kind)
    elif keys[0] in GIVEN_NAMES and "&" not in keys:
        actor.suggest(Kind.PERSON)
        if keys[0] in FEMALE_NAMES or keys[0] in MALE_NAMES:
            actor.gender = Gender.FEMALE if keys[0] in FEMALE_NAMES else Gender.MALE
    elif name.lower() in name_parts.DEPARTMENTS:
        actor.suggest(Kind.TEAM)
    elif "&" in name:
        actor.suggest(Kind.COMPANY)
    elif name.isupper() and len(keys) == 1:
        actor.suggest(~Kind.PERSON)
    return actor


def _goes_by(actor: Actor, word: str, before: str) -> bool:
    """A given name, a surname after a title, or a firm's name without its "Systems"."""
    keys = keys_of(actor.name)
    if (word,) not in _short_forms(actor):
        return False
    if actor.seems(Kind.PERSON):
        return before in name_parts.HONORIFICS if word != keys[0] else before not in _NOT_BEFORE_A_PERSON
    is_firm = keys[0] == word and all(name_parts.NAME_KINDS.get(key) is Kind.COMPANY for key in keys[1:])
    return is_firm and word not in GIVEN_NAMES and before not in _NOT_BEFORE_A_FIRM


def _short_forms(actor: Actor) -> set[tuple[str, ...]]:
    keys = keys_of(actor.name)
    if len(keys) < 2 or "of" in keys or actor.seems(Kind.PLACE):
        return set()
    forms = {keys[:1], keys[:-1] if keys[-1] in name_parts.NAME_KINDS else keys[-1:]}
    return {form for form in forms if form[0] not in COMMON and " ".join(form) not in name_parts.WELL_KNOWN}
