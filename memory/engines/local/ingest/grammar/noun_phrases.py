"""Reads a name with the descriptions around it: "her brother Ivo", "Dana Pike, the head of Acme,"."""

from typing import NamedTuple

from memory.engines.local.ingest.grammar.descriptions import Description, Scene, describe, read_description
from memory.engines.local.ingest.grammar.modifiers import Manner
from memory.engines.local.ingest.grammar.sentence import END, NAME
from memory.engines.local.ingest.lexicon.nouns import KINDS, is_role
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Actor
from memory.english.words import ARTICLES, AUXILIARIES, DETERMINERS, FUNCTION_WORDS, POSSESSIVES

_CLOSERS = {",": (",", END, ";"), "(": (")",), "-": ("-", END), "—": ("—", END)}
_MAX_ASIDE_ITEMS = 30
_MAX_LISTED = 20


class Party(NamedTuple):
    actors: list[Actor]
    # The index after the name, and that after the asides that follow it.
    name_stop: int
    stop: int


class Parties:
    """Finds them all at once, and states what their descriptions say. That is taken for granted, not claimed."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._line = scene.line
        self._at: dict[int, Party] = {}
        described_to = 0
        for index, key in enumerate(self._line.keys):
            if index >= described_to and self._starts_phrase(index) and (party := self._described(index)):
                self._at[index], described_to = party, party.name_stop
            elif named := scene.name_at(index):
                self._at[index] = Party([named[0]], named[1], self._after_asides(named[1]))
            if key == NAME:
                self._apposition(index)

    def one(self, index: int, as_object: bool = False) -> Party | None:
        if party := self._at.get(index):
            return party
        key, antecedents = self._line.key(index), self._scene.antecedents
        if key == "they" and antecedents.group:
            return Party(antecedents.group, index + 1, index + 1)
        if key == "we" and antecedents.speaker and not self._line[index].quoted and self._tells_of_home(index + 1):
            return Party([antecedents.speaker], index + 1, index + 1)
        if key in (("me", "him", "her", "it") if as_object else ("i", "me", "he", "she", "it")):
            actor = antecedents.resolve(self._line, index, as_object)
            return Party([actor], index + 1, index + 1) if actor else None
        return None

    def listed(self, index: int, as_object: bool = False) -> Party | None:
        """All of "Ana, Ben and Cy", or else the first of them alone."""
        whole = last = self.one(index, as_object)
        actors = list(last.actors) if last else []
        while last and len(actors) < _MAX_LISTED:
            index = last.stop + (self._line.key(last.stop) == ",")
            final = self._line.key(index) == "and"
            last = self.one(index + final, as_object) if final or index > last.stop else None
            if last is None or (as_object and not self._ends_list(last)):
                break
            actors += last.actors
            if final:
                return Party(actors, last.name_stop, last.stop)
        return whole

    def _tells_of_home(self, index: int) -> bool:
        """Who "we" are is not known, but the speaker lives where they do."""
        index += self._line.key(index) in ("have", "are")
        return self._line.key(index + (self._line.key(index) == "been")) in ("live", "lived", "living", "moved")

    def _ends_list(self, last: Party) -> bool:
        """Not so for the Ben of "Ana lives in Oslo and Ben in Tarn", or "... and Ben does too"."""
        key = self._line.key(last.stop)
        gapped = key in ("in", "at", "for", "to") and self._line.key(last.stop + 1) == NAME
        return self._scene.ends_phrase(last.stop) and key not in AUXILIARIES and not gapped

    def _starts_phrase(self, index: int) -> bool:
        before = self._line.key(index - 1)
        if before in DETERMINERS - {"that"} or before == "'s":
            return False
        key = self._line.key(index)
        return key in DETERMINERS or key == NAME or not self._scene.book.is_verb(key) or self._scene.is_noun(key)

    def _described(self, index: int) -> Party | None:
        scene, line = self._scene, self._line
        based = line.keys[index : index + 3] == [NAME, "-based", NAME] and not scene.is_noun(line.key(index + 3))
        if based and (actor := line[index + 2].actor):
            actor.suggest(Kind.ORGANIZATION)
            describe(scene, actor, Description(index + 2, place=line[index].actor), Manner())
            return Party([actor], index + 3, self._after_asides(index + 3))
        found = read_description(scene, index)
        if found is None or line[found.stop].times or self._is_verb(index, found):
            return None
        at, mark = found.stop, line.key(found.stop)
        set_off = mark in (",", "(", ":") and bool(found.owners or found.possessed or found.indefinite)
        at += set_off or (mark in ("called", "named") and not found.possessed)
        actor = line[at].actor if line.key(at) == NAME else None
        if actor is None or (set_off and not self._is_set_off(at, actor)):
            return None
        if not actor.likely & KINDS.get(found.heads[-1][0], Kind.ANY) and mark not in ("called", "named"):
            return None  # "The company Ana founded"
        actors, stop = [actor], at + 1
        plural = found.heads[-1][0].endswith(("s", "children")) and found.heads[-1][0] != "boss"
        while plural and line.key(stop) in (",", "and") and line.key(stop + 1) == NAME and len(actors) < _MAX_LISTED:
            actors += filter(None, [line[stop + 1].actor])
            stop += 2
            if line.key(stop - 2) == "and":
                break
        for actor in actors:
            describe(scene, actor, found, Manner(), titles=False)
        closed = set_off and line.key(stop) in (",", ")")
        return Party(actors, stop, stop + 1 if closed else self._after_asides(stop))

    def _is_verb(self, index: int, found: Description) -> bool:
        """There is no description in "Ana coaches Ben" or "Ana and Ben head Acme"."""
        noun, before = found.heads[-1][0], self._line.key(index - 1)
        if found.possessed or self._line.key(index) in ARTICLES or not self._scene.book.is_verb(noun):
            return False
        return noun.endswith("s") or before in ("and", "i", "we", "they", "to", NAME)

    def _is_set_off(self, index: int, actor: Actor) -> bool:
        # "Meet my dog, Ana!" speaks to Ana.
        spoken_to = self._line.key(index + 1) == END and (actor.speaks or self._line.text.endswith("!"))
        return self._line.key(index + 1) in (",", ")", ";", END, "and") and not spoken_to

    def _apposition(self, index: int) -> None:
        scene, line = self._scene, self._line
        named = scene.name_at(index)
        if named is None:
            return
        actor, stop = named
        if line.key(stop) == "," and line.key(stop + 1).isdigit() and line.key(stop + 2) == ",":
            stop += 2
        closers = _CLOSERS.get(line.key(stop))
        found = read_description(scene, stop + 1) if closers else None
        if not (closers and found) or (line.key(found.stop) == "," and self._described(stop + 1)):
            return
        goes_on = line.key(found.stop) in ("who", "that", "in", "based", "founded", "from", "and")
        if not (line.key(found.stop) in closers or goes_on):
            return
        noun = found.heads[-1][0]
        # In "At Acme, the CEO, ..." and "Thanks Ana, my sister", the noun is not what was just named.
        of_a_person = noun not in KINDS and (is_role(noun) or found.possessed)
        if of_a_person and not actor.likely & Kind.PERSON:
            return
        if line.key(index - 1) != "of" or not of_a_person:
            describe(scene, actor, found, Manner(times=tuple(line.times(stop + 1, found.stop))))

    def _after_asides(self, index: int) -> int:
        """Past ", 34,", "(see above)" and ", who ...,". An aside that runs to the end of the sentence is not passed."""
        line = self._line
        for _ in range(3):
            opener, first = line.key(index), line.key(index + 1)
            if opener not in _CLOSERS or not (opener == "(" or self._opens_aside(index + 1)):
                break
            closer = _CLOSERS[opener][0]
            stop = next((at for at in range(index + 1, index + _MAX_ASIDE_ITEMS) if line.key(at) == closer), None)
            if stop is None or first == END:
                break
            if opener == "," and line.key(stop + 1) == NAME and line.key(stop + 2) == ",":
                stop += 2  # "Ana, who lives in Austin, Texas, ..."
            index = stop if opener == "," and self._opens_aside(stop + 1) else stop + 1
        return index

    def _opens_aside(self, index: int) -> bool:
        key = self._line.key(index)
        if (
            key in ARTICLES
            or key in POSSESSIVES
            or key in ("who", "which", "where", "whose", "aged", "from", "of")
            or key.isdigit()
        ):
            return True
        reduced = key in ("based", "born", "located", "headquartered", "married") or self._line.key(index + 1) == "by"
        return reduced or (key not in FUNCTION_WORDS and read_description(self._scene, index) is not None)
