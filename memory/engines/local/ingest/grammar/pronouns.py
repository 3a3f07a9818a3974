"""Decides whom a pronoun means. With two who would fit, it means nobody."""

from collections import deque
from collections.abc import Iterator

from memory.engines.local.ingest.grammar.sentence import NAME, Line
from memory.engines.local.ingest.lexicon.nouns import PEOPLE, is_role
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Actor, Gender
from memory.engines.local.ingest.relation_phrases import Phrasebook
from memory.english.words import BE, DETERMINERS, FIRST_PERSON

_GENDERS = {"he": Gender.MALE, "him": Gender.MALE, "his": Gender.MALE, "she": Gender.FEMALE, "her": Gender.FEMALE}
_SENTENCES_BACK = 3


class Antecedents:
    """What one speaker's last few sentences were about."""

    def __init__(self, book: Phrasebook, speaker: Actor | None) -> None:
        self.speaker = speaker
        # The people of the latest "Ana and Ben", for "they".
        self.group: list[Actor] = []
        self._book = book
        self._recent: deque[list[Actor]] = deque(maxlen=_SENTENCES_BACK)

    def resolve(self, line: Line, index: int, as_object: bool = False) -> Actor | None:
        """The one whom the name or pronoun at `index` stands for."""
        item = line[index]
        if item.actor is None:
            if item.key in FIRST_PERSON and not item.quoted:
                return self.speaker
            if item.key in _GENDERS:
                item.actor = self._only(line, index, Kind.PERSON, _GENDERS[item.key], as_object)
            elif item.key in ("it", "its"):
                item.actor = self._only(line, index, Kind.ORGANIZATION | Kind.THING, None, as_object)
        return item.actor

    def the(self, line: Line, index: int, kind: Kind) -> Actor | None:
        """For "the company"."""
        return self._only(line, index, kind, None, as_object=False)

    def remember(self, line: Line) -> None:
        for index, key in enumerate(line.keys):
            if key in ("he", "she", "his", "her"):
                self.resolve(line, index)
        named = list(self._named(line, len(line.items)))
        self._recent.appendleft(named)
        if not {*self.group} <= {*named} and "they" not in line.keys:
            self.group = []

    def _only(self, line: Line, index: int, kind: Kind, gender: Gender | None, as_object: bool) -> Actor | None:
        # In "Acme hired her", she is not the subject.
        as_object &= gender is not None or "and" not in line.keys[:index]
        here = [] if as_object else list(self._named(line, index))
        for actors in (here, *self._recent):
            fitting = {
                actor
                for actor in actors
                if actor.likely & kind and actor is not self.speaker and (not gender or actor.gender in (gender, None))
            }
            if fitting:
                actor = fitting.pop()
                if fitting or not actor.name or not (actor.sure or actor.seems(kind) or actors is here):
                    return None
                if gender:
                    actor.gender = gender
                    actor.narrow(kind)
                return actor
        return None

    def _named(self, line: Line, stop: int) -> Iterator[Actor]:
        """With a nameless stand-in for each "her sister" or "a lawyer", whom a pronoun could mean as well."""
        for index, item in enumerate(line.items[:stop]):
            if item.actor:
                yield item.actor
            elif self._is_somebody(line, index):
                somebody = Actor("", Kind.PERSON, Kind.PERSON)
                somebody.called(item.key)
                yield somebody

    def _is_somebody(self, line: Line, index: int) -> bool:
        key = line.key(index)
        kin = any(sense.relation and sense.relation.subject is Kind.PERSON for sense in self._book.noun(key))
        if not (kin or key in PEOPLE or is_role(key)) or line.key(index + 1) == NAME:
            return False
        if line.key(index + 1) in (",", "is", "named", "called") and line.key(index + 2) == NAME:
            return False
        for start in range(index - 1, max(index - 5, -1), -1):
            if line.key(start) in DETERMINERS or line.key(start) == "'s":
                before = line.key(start - 1 - (line.key(start) == "'s"))
                return before not in BE and before not in (",", "as", "became", "'s", "(", "and")
        return False
