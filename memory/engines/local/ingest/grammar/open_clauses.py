"""Reads a plain clause under its own verb, where no relation has a wording for it.

    I drink green tea            drinks "green tea"
    Halden has used Kestrel      used Kestrel
    I don't eat pork             does_not_eat "pork"
    Kestrel is hosted by Orrin   Orrin hosts Kestrel

A state is named in the present tense, and can end. An event is named in the past tense, and stays true.
"""

from dataclasses import replace

from memory.engines.local.ingest.grammar.chunks import Chunk, activity_chunk, clause_chunk, long_noun_chunk, tail_end
from memory.engines.local.ingest.grammar.complements import read_complement
from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.narration import keeps_meaning
from memory.engines.local.ingest.grammar.open_objects import Object, Objects, OpenObjects, Phrasing
from memory.engines.local.ingest.grammar.predicates import ENDS_CLAUSE, Predicate, PredicateParser, Subject
from memory.engines.local.ingest.grammar.sentence import END, NAME, Sentence
from memory.engines.local.ingest.grammar.verb_groups import Expects, VerbGroup, active_tense, verb_groups
from memory.engines.local.ingest.lexicon.small_talk import CONVERSATIONAL_VERBS, MEANINGFUL_PAIRS, PURSUITS, WISHES
from memory.engines.local.ingest.relation_phrases import Aspect
from memory.engines.local.ingest.statements import Tense
from memory.engines.local.ingest.values import Reading
from memory.english.lexicon import Form, Part, has_form, inflect, parts, verbs
from memory.english.time_phrases import Bound
from memory.english.words import (
    ATTITUDES,
    AUXILIARIES,
    CONNECTIVES,
    DETERMINERS,
    FUNCTION_WORDS,
    MODALS,
    PARTICLES,
    PREPOSITIONS,
    words,
)

_LINKS = PREPOSITIONS - (CONNECTIVES - {"as"}) - words("like despite during following per without")
# After an object, these change what the verb means: "put Ana off", "turned Acme into a bank".
_ESSENTIAL = PARTICLES | words("to into as from over")
_AFTER_A_BARE_VERB = ENDS_CLAUSE - AUXILIARIES - {"that"}
_TAKE_ACTIVITIES = ATTITUDES | WISHES
_NARROWING = PREPOSITIONS - {"since", "like"} | {"when", "while", "every"}
_AMOUNTS = words("part most much more some")
_PERIODS = (Bound.SINCE, Bound.UNTIL, Bound.SPAN, Bound.FOR)


class OpenClause:
    """Reads the predicate that begins at `start`. A `conjoined` verb may really be a listed noun."""

    def __init__(
        self, predicates: PredicateParser, objects: OpenObjects, subject: Subject, start: int, conjoined: bool
    ) -> None:
        self._predicates = predicates
        self._context = predicates.context
        self._sentence = predicates.context.sentence
        self._objects = objects
        self._subject = subject
        self._start = start
        self._is_speaker = subject.referents[0].is_speaker
        self._is_doubtful = conjoined and Part.NOUN in parts(self._sentence.key(start))

    def read(self, first_group: VerbGroup) -> Predicate | None:
        # After a comma, "don't laugh" is said to the listener.
        is_request = self._sentence.keys[self._start : self._start + 2] == ["do", "not"]
        if (self._is_doubtful or is_request) and self._sentence.key(self._start - 1) == ",":
            return None
        for index, group in reversed(verb_groups(self._context, self._start, first_group)):
            key, is_after_be = self._sentence.key(index), group.expects is Expects.COMPLEMENT
            if key in ("became", "become") and self._sentence.key(index + 1) in ("a", "an"):
                return self._read_complement(index + 1, replace(group, tense=Tense.PAST, aspect=Aspect.BEGINS))
            if is_after_be and (predicate := self._read_complement(index, group)):
                return predicate
            # In "loves playing chess", the loving is what is said.
            if key in MODALS or (group.expects is Expects.GERUND and group.aspect is None and index > self._start):
                continue
            for verb, form in verbs(key).items():
                if is_after_be and Form.PARTICIPLE in form:
                    return self._read_passive(index, verb, group)
                if tense := active_tense(Form.BASE if self._is_habit(index) else form, group, self._subject.plural):
                    return self._read_active(index, verb, replace(group, tense=tense))
        return None

    def _read_complement(self, index: int, group: VerbGroup) -> Predicate | None:
        is_finite = not group.reduced or self._sentence.key(index - 1) in ("got", "gotten")
        found = read_complement(self._context, self._objects, self._subject, index) if is_finite else None
        if found is None:
            return None
        phrasing, objects = found
        if group.reduced:
            group = replace(group, aspect=Aspect.BEGINS)
        modifiers = self._modifiers(objects.stop, group, negatable=False)
        if modifiers and modifiers.tense is Tense.PAST and modifiers.aspect is None:
            # What a named person or thing was, it stays for a reader. What the speaker was is over.
            is_lasting = phrasing.name == "is_a" and not self._is_speaker
            phrasing = Phrasing("was", Aspect.BEGINS, "was_a")
            modifiers = replace(modifiers, times=()) if is_lasting else None
        return self._add(phrasing, objects, group, modifiers)

    def _read_active(self, index: int, verb: str, group: VerbGroup) -> Predicate | None:
        sentence, after = self._sentence, index + 1
        if verb == "get" and group.tense is Tense.PERFECT and sentence.key(after) not in PREPOSITIONS | PARTICLES:
            verb, group = "have", replace(group, tense=Tense.PRESENT)
        if verb == "have" and sentence.key(after) == "no" and not group.negated:
            after, group = after + 1, replace(group, negated=True)
        if group.reduced or not self._is_informative(verb, after, group):
            return None
        rest = sentence.keys[after : self._predicates.clause_end(after)]
        if self._is_speaker and (rest[-1:] in (["above"], ["below"]) or rest[-3:] == ["in", "my", "family"]):
            return None  # It tells of this message, or of relatives.
        link, after = ("", after) if verb in _TAKE_ACTIVITIES else self._link(after)
        if link == " by" and group.tense is Tense.PAST and not self._is_speaker:
            return None  # It is a passive with no "was": "Ana and Ben inspired by Cy".
        objects = self._objects_at(verb, after, group.negated)
        if objects is None:
            return self._read_habit(index, verb, group)
        modifiers = self._modifiers(objects.stop, group)
        following = sentence.key(tail_end(sentence, objects.stop))
        is_cut_short = following in _ESSENTIAL and not (self._is_speaker and verb in _TAKE_ACTIVITIES)
        if modifiers is None or is_cut_short or self._was_refused(verb, index + 1, after):
            return None
        return self._add(_phrasing(verb, link, group, modifiers), objects, group, modifiers)

    def _read_passive(self, index: int, verb: str, group: VerbGroup) -> Predicate | None:
        """Reads "was written and directed by Ana" and "is named after Tarn"."""
        sentence = self._sentence
        stop = index + 1 + 2 * (sentence.key(index + 1) == "and" and has_form(sentence.key(index + 2), Form.PARTICIPLE))
        link, after = (" after", stop + 1) if sentence.key(stop) == "after" else self._link(stop)
        objects = self._objects.names_at(after) if link and verb not in CONVERSATIONAL_VERBS else None
        if objects is None or self._was_refused("be", index, after):
            return None
        modifiers, predicate = self._modifiers(objects.stop, group, negatable=False), None
        if modifiers and group.reduced and not modifiers.aspect and verb not in ("locate", "situate", "base"):
            # "A film directed by Ana" is of the past, whatever the tense around it.
            modifiers = replace(modifiers, tense=Tense.PAST)
        for participle in sentence.keys[index:stop:2]:
            if modifiers is None:
                break
            phrasing = _phrasing(next(iter(verbs(participle))), "", VerbGroup(), modifiers)._replace(inverse=True)
            if link != " by":
                said = f"{'was' if _is_event(modifiers) else 'is'} {participle}{link}"
                phrasing = Phrasing(said, phrasing.aspect, f"{participle}{link}".replace(" ", "_"))
            predicate = self._add(phrasing, objects, group, modifiers) or predicate
        return predicate

    def _read_habit(self, index: int, verb: str, group: VerbGroup) -> Predicate | None:
        """Reads the speaker's "I don't smoke" and "I dance a lot". The verb must also be a noun for the activity."""
        sentence, stop = self._sentence, index + 1
        is_bare = sentence.key(stop) in _AFTER_A_BARE_VERB or sentence.key(stop + 1) == "lot"
        is_activity = Part.NOUN in parts(verb) and verb not in _TAKE_ACTIVITIES and verb not in AUXILIARIES
        is_own = self._is_speaker and not self._is_doubtful and group.expects is not Expects.COMPLEMENT
        if not (is_bare and is_activity and is_own):
            return None
        modifiers = self._modifiers(stop, group)
        if modifiers is None or _is_event(modifiers):
            return None
        habit = Object(self._context.mentions.value(Reading(verb)), (index, stop))
        phrasing = Phrasing(_phrasing("do", "", group, modifiers).words.removesuffix(" do"))
        return self._add(phrasing, Objects([habit], stop), group, modifiers)

    def _add(
        self, phrasing: Phrasing, objects: Objects, group: VerbGroup, modifiers: Modifiers | None
    ) -> Predicate | None:
        is_class = phrasing.name in ("is_a", "was_a")
        if not (self._is_speaker or keeps_meaning(self._sentence, self._start, objects, is_class)):
            return None
        subjects = self._subject.referents
        # Any word has a capital at the start of a sentence: "Atlas uses Kafka", but "Coffee makes mornings better".
        is_no_name = any(not (one.sure or one.uuid) and parts(one.name.lower()) for one in subjects)
        if modifiers is None or (is_no_name and objects.listed[0].at):
            return None
        # What "we" did, the speaker may have had no part in.
        if self._sentence.key(self._start - 1) == "we" and (_is_event(modifiers) or phrasing.words.startswith("is")):
            return None
        made = self._objects.add(subjects, phrasing, objects, modifiers)
        return Predicate(objects.stop, group, modifiers, made) if made else None

    def _is_habit(self, index: int) -> bool:
        """True of an undated "I read novels", whose verb could be in the past tense."""
        is_undated = not (self._subject.times or self._sentence.times(index, len(self._sentence.keys)))
        return self._sentence.key(index) == "read" and index == self._start and self._subject.plural and is_undated

    def _is_informative(self, verb: str, after: int, group: VerbGroup) -> bool:
        sentence, following = self._sentence, self._sentence.key(after)
        if following == "to" and verb in ("have", "use"):
            return False
        if group.expects is Expects.COMPLEMENT:
            is_lasting = verb in PURSUITS or (not self._is_speaker and NAME in sentence.keys[after : after + 2])
            return is_lasting and verb not in CONVERSATIONAL_VERBS and verb not in ("go", "move", "join", "leave")
        if verb in WISHES:
            # A wish that has a name in it is too easily taken for the fact: "wants to move to Oslo".
            return group.tense is not Tense.PAST and NAME not in sentence.keys[after:]
        if verb == "get" and group.tense is Tense.PAST:
            return following in DETERMINERS or following[:1].isdigit()
        return verb not in CONVERSATIONAL_VERBS or (verb, following) in MEANINGFUL_PAIRS

    def _link(self, index: int) -> tuple[str, int]:
        """Returns the particle and preposition at `index`, as " along with", and the index after them."""
        sentence, key, link = self._sentence, self._sentence.key(index), ""
        if key in PARTICLES:
            link, index = f" {key}", index + 1
        elif Part.ADV in parts(key) and key not in FUNCTION_WORDS | _AMOUNTS and sentence.key(index + 1) in _LINKS:
            index += 1
        return (f"{link} {sentence.key(index)}", index + 1) if sentence.key(index) in _LINKS else (link, index)

    def _objects_at(self, verb: str, index: int, negated: bool) -> Objects | None:
        sentence, key = self._sentence, self._sentence.key(index)
        if sentence.key(index - 2) == NAME and has_form(key, Form.PAST):
            return None  # "Acme shares rose"
        # "Goes to church" has a noun, and "works to earn money" a verb.
        is_noun = Part.NOUN in parts(key) and sentence.key(index + 1) in ENDS_CLAUSE | _LINKS
        is_purpose = sentence.key(index - 1) == "to" and has_form(key, Form.BASE) and not is_noun
        chunker = _liked_chunk if verb in _TAKE_ACTIVITIES else long_noun_chunk
        objects = None if is_purpose else self._objects.at(index, chunker, negated)
        following = sentence.keys[objects.stop : objects.stop + 2] if objects else [END]
        if objects and negated and following[0] in _NARROWING and following != ["at", "all"]:
            # "Does not eat meat on weekdays" does not deny eating meat.
            narrowed = self._objects.values_at(index, clause_chunk)
            return narrowed if narrowed and narrowed.stop > objects.stop else None
        if (objects and sentence.key(tail_end(sentence, objects.stop)) not in _ESSENTIAL) or not self._is_speaker:
            return objects
        return (None if self._is_doubtful else self._objects.values_at(index, clause_chunk)) or objects

    def _modifiers(self, stop: int, group: VerbGroup, negatable: bool = True) -> Modifiers | None:
        """Reads the clause's dates. With `negatable`, a general denial is a fact of its own."""
        predicates, sentence, end = self._predicates, self._sentence, self._predicates.clause_end(stop)
        found = predicates.read_modifiers(self._subject, self._start, end, group)
        if group.negated and (found is None or found.denied):
            said = {*sentence.keys[self._start : stop], *sentence.adverbs(self._start, stop)}
            is_general = "never" in said or (group.tense is Tense.PRESENT and said.isdisjoint(("always", "only")))
            if negatable and is_general:
                found = predicates.read_modifiers(self._subject, self._start, end, replace(group, negated=False))
            else:
                found = found or predicates.read_denial(self._start, end, group)
        is_for_a_day = found and found.tense is Tense.PRESENT and any(time.bound is Bound.AT for time in found.times)
        return None if is_for_a_day and "every" not in sentence.keys[stop:end] else found

    def _was_refused(self, verb: str, index: int, after: int) -> bool:
        """Whether a relation has this wording, and has already found that the name after it does not suit it."""
        matches = self._context.phrases.matches(verb, self._sentence.keys, index)
        senses = [sense for match in matches if match.stop == after and not match.loose for sense in match.senses]
        # A bare verb, as in "runs Linux" or "hired Ben", has other meanings too.
        is_exact = after > index or verb in ("join", "leave", "quit")
        is_name = self._sentence.key(after) == NAME and not self._sentence[after].text.islower()
        return any(not sense.condition for sense in senses) and is_exact and is_name


def _liked_chunk(sentence: Sentence, index: int) -> Chunk | None:
    return activity_chunk(sentence, index) or long_noun_chunk(sentence, index)


def _is_event(modifiers: Modifiers) -> bool:
    has_lasted = modifiers.aspect is not None or any(time.bound in _PERIODS for time in modifiers.times)
    return modifiers.tense is not Tense.PRESENT and not has_lasted


def _phrasing(verb: str, link: str, group: VerbGroup, modifiers: Modifiers) -> Phrasing:
    is_denied = group.negated and modifiers.aspect is not Aspect.ENDS
    if _is_event(modifiers):
        return Phrasing(f"{'never ' * is_denied}{inflect(verb, Form.PAST)}{link}", Aspect.BEGINS)
    denial = f"{'cannot' if group.able else 'does not'} {verb}"
    return Phrasing(f"{denial if is_denied else inflect(verb, Form.THIRD)}{link}")
