"""Finds the subjects of a sentence, and follows each through the things that are said of it."""

from dataclasses import replace

from memory.engines.local.ingest.grammar.descriptions import Scene, describe, read_description
from memory.engines.local.ingest.grammar.gaps import mutual, stranded
from memory.engines.local.ingest.grammar.hedges import asserted
from memory.engines.local.ingest.grammar.modifiers import Manner
from memory.engines.local.ingest.grammar.noun_phrases import Parties, Party
from memory.engines.local.ingest.grammar.predicates import Predicates, Said, Subject
from memory.engines.local.ingest.grammar.sentence import END, NAME
from memory.engines.local.ingest.grammar.verb_groups import Expects, VerbGroup
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.relation_phrases import Aspect
from memory.engines.local.ingest.statements import Effect, Tense
from memory.english.verbs import Form
from memory.english.words import (
    ARTICLES,
    AUXILIARIES,
    CONNECTIVES,
    DETERMINERS,
    FACTIVES,
    INTERJECTIONS,
    PREPOSITIONS,
    PRONOUNS,
    RELATIVES,
)

_MAX_PREDICATES = 12
_MAX_SKIPPED_ITEMS = 15
_REDUCED = VerbGroup(Expects.COMPLEMENT, reduced=True)
_DONE = VerbGroup(Expects.GERUND, Tense.PAST)
# Past one of these, a verb may have another subject.
_NEW_SUBJECT = RELATIVES | (CONNECTIVES - {"and", "but", "as"}) | (PRONOUNS - DETERMINERS - {"it", "me"}) | {";", ":"}


class Clauses:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._line = scene.line
        self._asserted = asserted(scene.line)
        self._parties = Parties(scene)
        self._predicates = Predicates(scene, self._parties)

    def read(self) -> None:
        subject_stop = 0
        for index, key in enumerate(self._line.keys[:-1]):
            if index >= subject_stop and self._starts_clause(index):
                subject_stop = self._clause(index)
            if key == NAME:
                self._relative_clause(index)

    def _starts_clause(self, index: int) -> bool:
        line = self._line
        before = line.key(index - 1)
        if "later" in line[index].adverbs and before in ("year", "years", "month", "months", "weeks"):
            return True
        if before == "that":
            return line.key(index - 2) in FACTIVES or "now" in line[index - 1].adverbs
        if before == "and" and line.key(index - 2) == NAME and line.key(index - 3) in ("of", "with", "between"):
            # "Friends of Ana and Ben moved", unless a verb came earlier.
            return any(key in AUXILIARIES or self._scene.book.is_verb(key) for key in line.keys[: index - 3])
        if before in CONNECTIVES or before in INTERJECTIONS or before in FACTIVES:
            return True
        return not before[:1].isalnum() and before not in (NAME, "'s", "'", "-based", "&", "/")

    def _clause(self, index: int) -> int:
        """Reads the clause at `index`, and returns the index after its subject."""
        party = self._parties.listed(index)
        if party and self._line.key(party.name_stop) in ("'s", "'") and self._identity(index):
            return index
        if party is None:
            if not self._identity(index):
                self._unspoken_subject(index)
            return index
        subject = self._subject(index, party)
        if len(party.actors) > 1 and self._scene.antecedents.speaker not in party.actors:
            self._scene.antecedents.group = party.actors
        self._opening(index, subject)
        start = self._after_origin(party)
        if self._line.key(index - 1) in ("when", "after", "before", "until") and not self._is_past(start):
            return party.name_stop  # "Call me when Ana joins Acme."
        if len(party.actors) == 2 and self._asserted[start] and mutual(self._predicates, subject, start):
            return party.name_stop
        subordinate = self._line.key(index - 1) in CONNECTIVES - {"and", "but", "so"}
        self._follow(subject, start, VerbGroup(), within_aside=subordinate)
        return party.name_stop

    def _subject(self, index: int, party: Party) -> Subject:
        line = self._line
        # "In 2019, Ana ..." has its date on the comma; in "... in 2019, Ana ..." that date is another clause's.
        fronted = line.key(index - 1) in (",", ":", "-") and (index == 1 or line.key(index - 2) in CONNECTIVES | {";"})
        first = index - fronted
        plural = len(party.actors) > 1 or line.key(index) in ("i", "we", "they")
        return Subject(party.actors, plural, tuple(line.times(first, index)), frozenset(line.adverbs(first, index)))

    def _is_past(self, index: int) -> bool:
        key = self._line.key(index)
        return key in ("was", "were", "had") or any(Form.PAST in form for form in self._scene.book.verbs(key).values())

    def _after_origin(self, party: Party) -> int:
        """Past the "from Acme" of "Ana from Acme lives in Oslo"."""
        if self._line.key(party.stop) in ("from", "at", "of") and (origin := self._scene.name_at(party.stop + 1)):
            return origin[1] if party.actors[-1].seems(Kind.PERSON) else party.stop
        return party.stop

    def _follow(self, subject: Subject, index: int, group: VerbGroup, within_aside: bool = False) -> Said | None:
        """Reads one predicate after another, and returns the first."""
        first = said = self._read(subject, index, group)
        earlier = said
        if said is None and not self._is_a_verb(index):
            return None
        for _ in range(_MAX_PREDICATES):
            stop = said.stop if said else index + 1
            if said and (attached := self._attached(subject, said)):
                earlier = said = attached
                continue
            index = self._next_verb(stop, within_aside, after_denial=bool(said and said.group.negated))
            if index < 0:
                break
            shared = subject if self._line.key(index - 1) == "and" else subject._replace(times=())
            shared = shared._replace(adverbs=frozenset())
            said = None
            if earlier and earlier.group.expects is not Expects.FINITE and self._line.key(index) not in AUXILIARIES:
                # "Was born in Oslo and raised in Tarn" shares its auxiliary.
                said = self._read(shared, index, replace(earlier.group, reduced=True, negated=False), earlier)
            said = said or self._read(shared, index, VerbGroup(), earlier)
            earlier = said or earlier
        return first

    def _read(self, subject: Subject, index: int, group: VerbGroup, earlier: Said | None = None) -> Said | None:
        if index >= len(self._asserted) or not self._asserted[index]:
            return None
        return self._predicates.read(subject, index, group, earlier)

    def _attached(self, subject: Subject, said: Said) -> Said | None:
        """Reads "... before joining Acme", "... to join Acme", and "is a firm based in Oslo"."""
        line, stop = self._line, said.stop
        stop += line.key(stop) == "," and line.key(stop + 1) in ("before", "after", "having")
        key, plain = line.key(stop), Subject(subject.actors, subject.plural)
        if said.group.negated:
            return None
        if key in ("before", "after", "since"):
            return self._read(plain, stop + 1, _DONE, said)
        if key == "and" and line.key(stop + 1) in ARTICLES and said.group.expects is Expects.COMPLEMENT:
            # "Is the head of Acme and a trustee of Halden"
            return self._read(plain, stop + 1, said.group)
        if key == "having":
            return self._read(plain, stop, _DONE, said)
        moved = any(statement.timing.effect in (Effect.ENDS, Effect.REPLACES) for statement in said.statements)
        if key == "to" and moved and said.manner.tense is not Tense.PRESENT:
            purpose = plain._replace(times=said.manner.times)
            return self._read(purpose, stop + 1, VerbGroup(Expects.BASE, Tense.PAST, Aspect.BEGINS), said)
        if line.key(stop - 1) != NAME and self._scene.is_noun(line.key(stop - 1)):
            if key in ("who", "that", "which"):
                return self._read(plain._replace(plural=False), stop + 1, VerbGroup())
            return self._read(plain, stop, _REDUCED)
        return None

    def _next_verb(self, index: int, within_aside: bool, after_denial: bool) -> int:
        """Where the same subject's next predicate could start, or -1."""
        line = self._line
        for at in range(index, index + _MAX_SKIPPED_ITEMS):
            key = line.key(at)
            if key == END or key in _NEW_SUBJECT or (key == "," and within_aside):
                break
            if key in ("and", "but", ",") and line.key(at + 1) not in ("and", "but"):
                if self._is_a_verb(at + 1) or line.key(at + 1) == "raised":
                    return at + 1 if key == "but" or not after_denial else -1
                if key != "," and not (line.key(at + 1) == NAME and self._scene.ends_phrase(at + 2)):
                    break
            elif at > index and line.key(at - 1) == NAME and self._is_a_verb(at):
                break
        return -1

    def _is_a_verb(self, index: int) -> bool:
        key = self._line.key(index)
        if key in AUXILIARIES or key == "'s" or self._scene.book.is_verb(key):
            return key != "'s" or self._line.key(index - 1) != NAME
        return key.endswith(("ed", "s")) and key not in PREPOSITIONS | DETERMINERS and not self._scene.is_noun(key)

    def _opening(self, index: int, subject: Subject) -> None:
        """Reads "Born in Oslo, Ana ...", "After leaving Acme, Ana ..." and "A native of Oslo, Ana ..."."""
        line = self._line
        if index < 2 or line.key(index - 1) != "," or "," in line.keys[1 : index - 1]:
            return
        start, plain = int(line.key(0) == ","), Subject(subject.actors, subject.plural)
        if line.key(start) in ("after", "before", "since", "upon"):
            if line.key(start) != "before" or self._asserted[-1]:
                self._follow(plain, start + 1, _DONE, within_aside=True)
        elif line.keys[start : start + 2] == ["prior", "to"]:
            self._read(plain, start + 2, _DONE)
        elif line.key(start) == "having":
            self._read(plain, start, _DONE)
        elif found := read_description(self._scene, start + (line.key(start) == "as")):
            general = not found.possessed and line.key(start) != "the"
            if general and found.stop == index - 1 and found.owners and self._asserted[-1]:
                describe(self._scene, subject.actors[0], found, Manner())
        elif line.key(start) not in PREPOSITIONS - {"from"}:
            self._follow(plain, start, _REDUCED, within_aside=True)

    def _identity(self, index: int) -> bool:
        """Reads "My boss is Ana", "The head of Acme was Ben" and "My wife's name is Eve"."""
        line = self._line
        found = read_description(self._scene, index)
        if found is None or not found.owners:
            return False
        verb = found.stop + 2 * (line.keys[found.stop : found.stop + 2] == ["'s", "name"])
        if line.key(verb) not in ("is", "are", "was", "were") or not self._asserted[verb]:
            return False
        start = verb + 1 + (line.key(verb + 1) in ("called", "named"))
        start += line.key(start) == "in" and found.heads[-1][0] in ("headquarters", "hq", "home")
        party = self._parties.listed(start, as_object=True)
        if party is None or not self._scene.ends_phrase(party.name_stop) or line.key(start) != NAME:
            return False
        tense = Tense.PAST if line.key(verb) in ("was", "were") else Tense.PRESENT
        manner = self._predicates.manner(Subject([], False), max(index - 1, 0), party.name_stop, VerbGroup(tense=tense))
        for actor in party.actors:
            # "My wife is Norwegian"
            if manner and (actor.sure or actor.uuid):
                describe(self._scene, actor, found, manner)
        return True

    def _unspoken_subject(self, index: int) -> None:
        """A speaker's "Just moved to Oslo!"."""
        line, speaker = self._line, self._scene.antecedents.speaker
        key = line.key(index)
        if speaker is None or line[index].quoted or not (index == 0 or line.key(index - 1) in (":", "-", "—")):
            return
        if key in ("started", "moved", "joined", "got", "left", "quit", "relocated", "landed", "accepted", "graduated"):
            self._follow(Subject([speaker], plural=True), index, VerbGroup())
        elif key == "been":
            self._follow(Subject([speaker], plural=True), index, VerbGroup(Expects.PARTICIPLE, Tense.PERFECT))

    def _relative_clause(self, index: int) -> None:
        scene, line = self._scene, self._line
        named = scene.name_at(index - (line.key(index - 1) == "the"))
        if named is None:
            return
        actor, stop = named
        set_off = line.key(stop) in (",", "(")
        key, subject = line.key(stop + set_off), Subject([actor], plural=False)
        # In "the sister of Ana, who ...", it could be either of them.
        owned = line.key(index - 1) == "of" and scene.is_noun(line.key(index - 2))
        if key == "who" and actor.likely & Kind.PERSON and not owned:
            self._follow(subject, stop + set_off + 1, VerbGroup(), within_aside=set_off)
        elif key == "which" and set_off and actor.likely & ~Kind.PERSON:
            if not self._follow(subject, stop + 2, VerbGroup(), within_aside=True):
                self._stranded(subject, stop + 2, ("",))
        elif key == "where" and set_off:
            self._stranded(subject, stop + 2, ("at", "in"))
        elif key == "based" and line.key(index - 1) in ("at", "for"):
            return  # In "Ana works at Acme, based in Oslo", it could be either of them.
        elif set_off and key not in PREPOSITIONS and not key.endswith("ing"):
            found = read_description(scene, stop + 1)
            if found is None or not found.owners:
                start = found.stop if found else stop + 1
                relative = found is not None and line.key(start) in ("who", "that")
                self._follow(subject, start + relative, VerbGroup() if relative else _REDUCED, within_aside=True)

    def _stranded(self, named: Subject, index: int, links: tuple[str, ...]) -> None:
        """Reads "Acme, where Ana works" as "Ana works at Acme", and "Acme, which Ana founded" likewise."""
        party = self._parties.listed(index)
        if party and self._asserted[party.stop]:
            subject = Subject(party.actors, len(party.actors) > 1 or self._line.key(index) == "i")
            stranded(self._predicates, subject, party.stop, links, named.actors)
