"""Reads a name with the descriptions around it: "her brother Ivo", "Dana Pike, the head of Acme,"."""

from typing import NamedTuple

from memory.engines.local.ingest.grammar.descriptions import (
    Description,
    ParseContext,
    apply_description,
    read_description,
)
from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.sentence import END, NAME
from memory.engines.local.ingest.lexicon.name_parts import is_demonym
from memory.engines.local.ingest.lexicon.nouns import KINDS, is_role
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Referent
from memory.english.lexicon import Part, parts
from memory.english.words import ARTICLES, AUXILIARIES, DETERMINERS, FUNCTION_WORDS, POSSESSIVES

_CLOSERS = {",": (",", END, ";"), "(": (")",), "-": ("-", END), "—": ("—", END)}
_MAX_ASIDE_ITEMS = 30
_MAX_LISTED = 20
_MAX_ITEMS_BEFORE_HEAD = 9
_MAX_EPITHET_ITEMS = 7
_OF_A_HOME = ("live", "lived", "living", "moved", "relocated", "emigrated")


class NounPhrase(NamedTuple):
    referents: list[Referent]
    # The index after the name, and that after the asides that follow it.
    name_stop: int
    stop: int


class NounPhrases:
    """Finds a sentence's noun phrases, and adds the statements that their descriptions make.

    Those are presupposed, so they are added even where the verb is hedged: "Her brother Ivo may move" gives a brother.
    """

    def __init__(self, context: ParseContext) -> None:
        self._context = context
        self._sentence = context.sentence
        self._at: dict[int, NounPhrase] = {}
        described_to = 0
        # Most words are too far from a noun to start its description, and trying them is the grammar's main cost.
        heads = [at for at, key in enumerate(self._sentence.keys) if key == "-based" or context.is_noun(key)]
        near_a_head = {index for at in heads for index in range(at - _MAX_ITEMS_BEFORE_HEAD, at + 1)}
        for index, key in enumerate(self._sentence.keys):
            may_start = index >= described_to and index in near_a_head and self._starts_phrase(index)
            if may_start and (phrase := self._read_described_name(index)):
                self._at[index], described_to = phrase, phrase.name_stop
            elif named := context.name_at(index):
                self._at[index] = NounPhrase([named[0]], named[1], self._after_asides(named[1]))
            if key == NAME:
                self._read_apposition(index)

    def single_at(self, index: int, as_object: bool = False) -> NounPhrase | None:
        """Returns the one name or pronoun at `index`, with its descriptions."""
        if phrase := self._at.get(index):
            return phrase
        key, antecedents = self._sentence.key(index), self._context.antecedents
        if self._sentence.key(index - 1) == "by" and (phrase := self._after_epithet(index)):
            return phrase
        if key == "they" and antecedents.group:
            return NounPhrase(antecedents.group, index + 1, index + 1)
        if key == "we" and antecedents.speaker and not self._sentence[index].quoted and self._is_about_home(index + 1):
            return NounPhrase([antecedents.speaker], index + 1, index + 1)
        if key in (("me", "him", "her", "it") if as_object else ("i", "me", "he", "she", "it")):
            referent = antecedents.resolve(self._sentence, index, as_object)
            return NounPhrase([referent], index + 1, index + 1) if referent else None
        return None

    def list_at(self, index: int, as_object: bool = False) -> NounPhrase | None:
        """Returns all of a list such as "Ana, Ben and Cy", or only the first phrase if no "and" closes the list."""
        whole = last = self.single_at(index, as_object)
        referents = list(last.referents) if last else []
        while last and len(referents) < _MAX_LISTED:
            index = last.stop + (self._sentence.key(last.stop) == ",")
            final = self._sentence.key(index) == "and"
            last = self.single_at(index + final, as_object) if final or index > last.stop else None
            if last is None or (as_object and not self._ends_list(last)):
                break
            referents += last.referents
            if final:
                return NounPhrase(referents, last.name_stop, last.stop)
        return whole

    def _after_epithet(self, start: int) -> NounPhrase | None:
        """Returns the name at the end of "the Danish jazz trio Thaw", whatever the noun."""
        for index in range(start + (self._sentence.key(start) == "the"), start + _MAX_EPITHET_ITEMS):
            key = self._sentence.key(index)
            if key in FUNCTION_WORDS or not key[:1].isalpha() or (index == start and key.endswith("ing")):
                break
            if self._sentence.key(index + 1) == NAME and (Part.NOUN in parts(key) or is_demonym(key) or "-" in key):
                return self._at.get(index + 1)
        return None

    def _is_about_home(self, index: int) -> bool:
        """Whether the verb is "live" or "moved". Whoever "we" are, the speaker lives where they do."""
        index += self._sentence.key(index) in ("have", "are")
        return self._sentence.key(index + (self._sentence.key(index) == "been")) in _OF_A_HOME

    def _ends_list(self, last: NounPhrase) -> bool:
        """False if `last` starts a new clause, like the Ben of "Ana lives in Oslo and Ben in Tarn"."""
        key = self._sentence.key(last.stop)
        gapped = key in ("in", "at", "for", "to") and self._sentence.key(last.stop + 1) == NAME
        return self._context.ends_phrase(last.stop) and key not in AUXILIARIES and not gapped

    def _starts_phrase(self, index: int) -> bool:
        before = self._sentence.key(index - 1)
        if before in DETERMINERS - {"that"} or before == "'s":
            return False
        key = self._sentence.key(index)
        return key in DETERMINERS or key == NAME or not self._context.phrases.is_verb(key) or self._context.is_noun(key)

    def _read_described_name(self, index: int) -> NounPhrase | None:
        context, sentence = self._context, self._sentence
        based = sentence.keys[index : index + 3] == [NAME, "-based", NAME] and not context.is_noun(
            sentence.key(index + 3)
        )
        if based and (referent := sentence[index + 2].referent):
            referent.suggest(Kind.ORGANIZATION)
            apply_description(
                context, referent, Description(index, index + 2, place=sentence[index].referent), Modifiers()
            )
            return NounPhrase([referent], index + 3, self._after_asides(index + 3))
        found = read_description(context, index)
        if found is None or sentence[found.stop].times or self._is_verb(index, found):
            return None
        at, mark = found.stop, sentence.key(found.stop)
        set_off = mark in (",", "(", ":") and bool(found.owners or found.possessed or found.indefinite)
        at += set_off or (mark in ("called", "named") and not found.possessed)
        referent = sentence[at].referent if sentence.key(at) == NAME else None
        if referent is None or (set_off and not self._is_set_off(at, referent)):
            return None
        if not referent.likely & KINDS.get(found.heads[-1][0], Kind.ANY) and mark not in ("called", "named"):
            return None  # "The company Ana founded"
        is_plain = not (referent.uuid or referent.seems(Kind.PERSON)) and all(map(parts, referent.name.lower().split()))
        if is_plain and is_role(found.heads[-1][0]) and not found.possessed:
            return None  # "Acme Employee Handbook"
        is_region = set_off and (found.link == "in" or " " not in referent.name)
        if is_region and not (found.possessed or referent.seems(Kind.PERSON)):
            return None  # "A professor at the University of Tarn, Alder"
        referents, stop = [referent], at + 1
        stops = [stop]
        plural = found.heads[-1][0].endswith(("s", "children")) and found.heads[-1][0] != "boss"
        while (
            plural
            and sentence.key(stop) in (",", "and")
            and sentence.key(stop + 1) == NAME
            and len(referents) < _MAX_LISTED
        ):
            referents += filter(None, [sentence[stop + 1].referent])
            stop += 2
            stops.append(stop)
            if sentence.key(stop - 2) == "and":
                break
        for referent, last in zip(referents, stops, strict=True):
            apply_description(context, referent, found, Modifiers(words=(index, last)), titles=False)
        closed = set_off and sentence.key(stop) in (",", ")")
        return NounPhrase(referents, stop, stop + 1 if closed else self._after_asides(stop))

    def _is_verb(self, index: int, found: Description) -> bool:
        """Whether the description's noun is really a verb, as in "Ana coaches Ben" or "Ana and Ben head Acme"."""
        noun, before = found.heads[-1][0], self._sentence.key(index - 1)
        if found.possessed or self._sentence.key(index) in ARTICLES or not self._context.phrases.is_verb(noun):
            return False
        return noun.endswith("s") or before in ("and", "i", "we", "they", "to", NAME)

    def _is_set_off(self, index: int, referent: Referent) -> bool:
        # "Meet my dog, Ana!" speaks to Ana.
        spoken_to = self._sentence.key(index + 1) == END and (referent.is_speaker or self._sentence.closer == "!")
        return self._sentence.key(index + 1) in (",", ")", ";", END, "and") and not spoken_to

    def _read_apposition(self, index: int) -> None:
        context, sentence = self._context, self._sentence
        named = context.name_at(index)
        if named is None:
            return
        referent, stop = named
        if sentence.key(stop) == "," and sentence.key(stop + 1).isdigit() and sentence.key(stop + 2) == ",":
            stop += 2
        closers = _CLOSERS.get(sentence.key(stop))
        found = read_description(context, stop + 1) if closers else None
        if not (closers and found) or (sentence.key(found.stop) == "," and self._read_described_name(stop + 1)):
            return
        goes_on = sentence.key(found.stop) in ("who", "that", "in", "based", "founded", "from", "and")
        if not (sentence.key(found.stop) in closers or goes_on):
            return
        noun = found.heads[-1][0]
        # In "At Acme, the CEO, ..." and "Thanks Ana, my sister", the noun is not what was just named.
        of_a_person = noun not in KINDS and (is_role(noun) or found.possessed)
        if of_a_person and not referent.likely & Kind.PERSON:
            return
        # After "of" or "in", it may describe what came before: "the son of Ana, a nurse".
        before = sentence.key(index - 1 - (sentence.key(index - 1) == "the"))
        is_inner = before in ("of", "in", "from", "near", "as", "'s")
        is_inner |= (sentence.key(index - 3), before) == ("in", ",") and not referent.seems(Kind.PERSON)
        # Another name in brackets is more often a translation.
        is_gloss = closers == (")",) and not (found.owners or referent.seems(Kind.PERSON))
        if not is_gloss and (not is_inner or (noun in KINDS and referent.likely & KINDS[noun])):
            apply_description(context, referent, found, Modifiers(times=tuple(sentence.times(stop + 1, found.stop))))

    def _after_asides(self, index: int) -> int:
        """Skips asides such as ", 34,", "(see above)" and ", who ...,", but not one that runs to the sentence's end."""
        sentence = self._sentence
        for _ in range(3):
            opener, first = sentence.key(index), sentence.key(index + 1)
            if opener not in _CLOSERS or not (opener == "(" or self._opens_aside(index + 1)):
                break
            closer = _CLOSERS[opener][0]
            stop = sentence.find(closer, index + 1, index + _MAX_ASIDE_ITEMS)
            if stop is None or first == END:
                break
            listed = next(at for at in range(stop, len(sentence.keys)) if sentence.key(at) not in (NAME, ",", "and"))
            if opener == "," and "and" in sentence.keys[stop:listed] and sentence.key(listed - 1) == ",":
                stop = listed - 1  # "Acme, owned by Ana, Ben and Cy, ..."
            index = stop if opener == "," and self._opens_aside(stop + 1) else stop + 1
        return index

    def _opens_aside(self, index: int) -> bool:
        key = self._sentence.key(index)
        if (
            key in ARTICLES
            or key in POSSESSIVES
            or key in ("who", "which", "where", "whose", "aged", "from", "of")
            or key.isdigit()
        ):
            return True
        reduced = (
            key in ("based", "born", "located", "headquartered", "married", "known")
            or self._sentence.key(index + 1) == "by"
        )
        return reduced or (key not in FUNCTION_WORDS and read_description(self._context, index) is not None)
