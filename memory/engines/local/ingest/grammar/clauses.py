"""Finds each subject of a sentence, and reads the predicates that follow it.

In "Ana, who lives in Oslo, joined Acme and leads Kestrel", Ana is the subject of all three.
"""

from dataclasses import replace

from memory.engines.local.ingest.grammar.changes import read_correction, read_displaced, read_succession
from memory.engines.local.ingest.grammar.definitions import Definition
from memory.engines.local.ingest.grammar.descriptions import ParseContext, apply_description, read_description
from memory.engines.local.ingest.grammar.gaps import read_fronted_object, read_parting, read_reciprocal
from memory.engines.local.ingest.grammar.hedges import asserted_flags
from memory.engines.local.ingest.grammar.instructions import read_instruction
from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.noun_phrases import NounPhrase, NounPhrases
from memory.engines.local.ingest.grammar.open_clauses import OpenClause
from memory.engines.local.ingest.grammar.open_objects import OpenObjects
from memory.engines.local.ingest.grammar.predicates import Predicate, PredicateParser, Subject
from memory.engines.local.ingest.grammar.properties import read_favourite, read_property
from memory.engines.local.ingest.grammar.relatives import read_relatives
from memory.engines.local.ingest.grammar.sentence import END, NAME
from memory.engines.local.ingest.grammar.verb_groups import Expects, VerbGroup
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.lexicon.values import CHOSEN
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Aspect
from memory.engines.local.ingest.statements import Effect, Tense
from memory.english.lexicon import Form, Part, has_form, parts, verbs
from memory.english.words import (
    ARTICLES,
    AUXILIARIES,
    CONNECTIVES,
    DETERMINERS,
    FACTIVES,
    FUNCTION_WORDS,
    INTERJECTIONS,
    PREPOSITIONS,
    PRONOUNS,
    RELATIVES,
)

_MAX_PREDICATES = 12
_MAX_SKIPPED_ITEMS = 15
# A participle after a name that follows one of these more often tells of something earlier.
_INNER = (PREPOSITIONS - {"at", "for", "with", "to"}) | {"and"}
_WHEN = ("when", "after", "before", "until")
_REDUCED = VerbGroup(Expects.COMPLEMENT, reduced=True)
_GERUND = VerbGroup(Expects.GERUND)
_PAST_GERUND = VerbGroup(Expects.GERUND, Tense.PAST)
# Past one of these, a verb may have another subject.
_NEW_SUBJECT = RELATIVES | (CONNECTIVES - {"and", "but", "as"}) | (PRONOUNS - DETERMINERS - {"it", "me"}) | {";", ":"}
# After one of these, "I" is inside another clause: "it is not like I live there".
_EMBEDDING = FUNCTION_WORDS - PRONOUNS - {"no", "why", "there", "here"} | {"time"}


class ClauseParser:
    def __init__(self, context: ParseContext) -> None:
        self._context = context
        self._sentence = context.sentence
        self._asserted = asserted_flags(context.sentence)
        self._noun_phrases = NounPhrases(context)
        self._predicates = PredicateParser(context, self._noun_phrases)
        self._objects = OpenObjects(context, self._noun_phrases)

    def read(self) -> None:
        subject_stop = 0
        if all(self._asserted) and read_correction(self._context):
            return
        for index, key in enumerate(self._sentence.keys[:-1]):
            if index >= subject_stop and self._starts_clause(index):
                subject_stop = self._read_clause(index)
            if key == NAME:
                self._read_relative_clause(index)
        read_relatives(self._context, self._objects, self._asserted)
        read_displaced(self._context)

    def _starts_clause(self, index: int) -> bool:
        sentence = self._sentence
        before = sentence.key(index - 1)
        if "later" in sentence[index].adverbs and before in ("years", "months", "weeks"):
            return True
        if before == "that":
            return sentence.key(index - 2) in FACTIVES or "now" in sentence[index - 1].adverbs
        if before == "and" and sentence.key(index - 2) == NAME and sentence.key(index - 3) in ("of", "with", "between"):
            # "Friends of Ana and Ben moved", unless a verb came earlier.
            return any(key in AUXILIARIES or self._context.phrases.is_verb(key) for key in sentence.keys[: index - 3])
        if before in CONNECTIVES or before in INTERJECTIONS or before in FACTIVES:
            return True
        if sentence.key(index) == "my" and sentence.key(index + 1) in CHOSEN and before not in _EMBEDDING:
            return parts(before) is not Part.VERB
        if sentence.key(index) == "i" and before not in _EMBEDDING and parts(before) is not Part.VERB:
            return True  # Chat leaves out the comma of "nice i love cats".
        return not before[:1].isalnum() and before not in (NAME, "'s", "'", "-based", "&", "/")

    def _read_clause(self, index: int) -> int:
        """Reads the clause at `index`, and returns the index after its subject."""
        if self._asserted[index] and (stop := read_instruction(self._context, index)):
            return stop
        if stop := read_property(self._predicates, self._noun_phrases, index, self._asserted):
            return stop
        if stop := read_favourite(self._predicates, index, self._asserted):
            return stop
        phrase = self._noun_phrases.list_at(index)
        if phrase and self._sentence.key(phrase.name_stop) in ("'s", "'") and self._read_identity(index):
            return index
        if phrase is None:
            self._read_we(index)
            if not self._read_identity(index):
                self._read_implied_subject(index)
            return index
        subject = self._subject(index, phrase)
        is_group = len(phrase.referents) > 1 and self._is_a_verb(phrase.stop)
        if is_group and self._context.antecedents.speaker not in phrase.referents:
            self._context.antecedents.group = phrase.referents
        if self._is_a_verb(self._after_origin(phrase)):
            self._read_opening_phrase(index, subject)
        start = self._after_origin(phrase)
        if self._sentence.key(index - 1) in _WHEN and not self._is_past(start):
            return phrase.name_stop  # "Call me when Ana joins Acme."
        if len(phrase.referents) == 2 and self._asserted[start] and read_reciprocal(self._predicates, subject, start):
            return phrase.name_stop
        subordinate = self._sentence.key(index - 1) in CONNECTIVES - {"and", "but", "so"}
        is_one = len(phrase.referents) == 1 and self._asserted[start]
        participles = Definition(self._context, self._noun_phrases, phrase.referents[0], start).read() if is_one else []
        self._read_predicates(subject, start, VerbGroup(), within_aside=subordinate)
        for participle in participles:
            self._read_predicate(Subject(phrase.referents, plural=False), participle, _REDUCED)
        return phrase.name_stop

    def _subject(self, index: int, phrase: NounPhrase) -> Subject:
        sentence = self._sentence
        # "In 2019, Ana ..." has its date on the comma; in "... in 2019, Ana ..." that date is another clause's.
        fronted = sentence.key(index - 1) in (",", ":", "-") and (
            index == 1 or sentence.key(index - 2) in CONNECTIVES | {";"}
        )
        first = index - fronted
        plural = len(phrase.referents) > 1 or sentence.key(index) in ("i", "we", "they")
        return Subject(
            phrase.referents, plural, tuple(sentence.times(first, index)), frozenset(sentence.adverbs(first, index))
        )

    def _is_past(self, index: int) -> bool:
        return has_form(self._sentence.key(index), Form.PAST)

    def _after_origin(self, phrase: NounPhrase) -> int:
        """Returns the index after the subject, skipping the "from Acme" of "Ana from Acme lives in Oslo"."""
        if self._sentence.key(phrase.stop) in ("from", "at", "of") and (
            origin := self._context.name_at(phrase.stop + 1)
        ):
            return origin[1] if phrase.referents[-1].seems(Kind.PERSON) else phrase.stop
        return phrase.stop

    def _read_predicates(
        self, subject: Subject, index: int, group: VerbGroup, within_aside: bool = False
    ) -> Predicate | None:
        """Reads one predicate after another, and returns the first."""
        first = predicate = self._read_predicate(subject, index, group)
        earlier = predicate
        if predicate is None and not self._is_a_verb(index):
            return None
        for _ in range(_MAX_PREDICATES):
            stop = predicate.stop if predicate else index + 1
            if predicate and (attached := self._read_attached(subject, predicate)):
                earlier = predicate = attached
                continue
            index = self._next_verb(stop, within_aside, after_negation=bool(predicate and predicate.group.negated))
            if index < 0:
                break
            shared = subject if self._sentence.key(index - 1) == "and" else subject._replace(times=())
            shared = shared._replace(adverbs=frozenset())
            predicate = self._read_next_predicate(shared, index, earlier)
            earlier = predicate or earlier
        return first

    def _read_next_predicate(self, subject: Subject, index: int, earlier: Predicate | None) -> Predicate | None:
        """Reads the rest of "was born in Oslo and raised in Tarn", which shares the auxiliary, or "and moved"."""
        key = self._sentence.key(index)
        if not earlier or earlier.group.expects is Expects.FINITE or key in AUXILIARIES or not self._asserted[index]:
            return self._read_predicate(subject, index, VerbGroup(), earlier)
        groups = [replace(earlier.group, reduced=True, negated=False), VerbGroup()]
        for group in groups:
            if predicate := self._predicates.read(subject, index, group, earlier):
                return predicate
        # After a comma, a participle more often tells of the noun before it: "is in a valley, formed by ice".
        if self._sentence.key(index - 1) == "," and has_form(key, Form.PARTICIPLE):
            return None
        is_born = any(statement.relation.everyday_name == "born_in" for statement in earlier.statements)
        return next(
            filter(None, (self._read_predicate(subject, index, one, earlier) for one in groups[is_born:])), None
        )

    def _read_predicate(
        self, subject: Subject, index: int, group: VerbGroup, earlier: Predicate | None = None
    ) -> Predicate | None:
        if index >= len(self._asserted) or not self._asserted[index]:
            return None
        if succession := read_succession(self._predicates, self._noun_phrases, subject, index, group):
            return succession
        if predicate := self._predicates.read(subject, index, group, earlier):
            return predicate
        is_conjoined = self._sentence.key(index - 1) in (("and", ",") if earlier else ("and",))
        return OpenClause(self._predicates, self._objects, subject, index, is_conjoined).read(group)

    def _read_attached(self, subject: Subject, predicate: Predicate) -> Predicate | None:
        """Reads "... before joining Acme", "... to join Acme", and "is a firm based in Oslo"."""
        sentence, stop = self._sentence, predicate.stop
        stop += sentence.key(stop) == "," and sentence.key(stop + 1) in ("before", "after", "having")
        key, plain = sentence.key(stop), Subject(subject.referents, subject.plural)
        if predicate.group.negated:
            return None
        if key in ("before", "after", "since"):
            return self._read_predicate(plain, stop + 1, _PAST_GERUND, predicate)
        following = stop + 1 + (sentence.keys[stop : stop + 2] == [",", "and"])
        is_listed = key in ("and", ",") and any(self._asserted[following : following + 1])
        if is_listed and (more := self._predicates.read_more_values(plain, following, predicate)):
            return more
        if key == "and" and sentence.key(stop + 1) in ARTICLES and predicate.group.expects is Expects.COMPLEMENT:
            # "Is the head of Acme and a trustee of Halden"
            return self._read_predicate(plain, stop + 1, predicate.group)
        if key == "having":
            return self._read_predicate(plain, stop, _PAST_GERUND, predicate)
        moved = any(statement.timing.effect in (Effect.ENDS, Effect.REPLACES) for statement in predicate.statements)
        if key == "to" and moved and predicate.modifiers.tense is not Tense.PRESENT:
            purpose = plain._replace(times=predicate.modifiers.times)
            return self._read_predicate(
                purpose, stop + 1, VerbGroup(Expects.BASE, Tense.PAST, Aspect.BEGINS), predicate
            )
        if sentence.key(stop - 1) != NAME and self._context.is_noun(sentence.key(stop - 1)):
            if key in ("who", "that", "which"):
                return self._read_predicate(plain._replace(plural=False), stop + 1, VerbGroup())
            return self._read_predicate(plain, stop, _REDUCED)
        return None

    def _next_verb(self, index: int, within_aside: bool, after_negation: bool) -> int:
        """Returns the index where the same subject's next predicate could start, or -1."""
        sentence = self._sentence
        for at in range(index, index + _MAX_SKIPPED_ITEMS):
            key = sentence.key(at)
            if key == END or key in _NEW_SUBJECT or (key == "," and within_aside):
                break
            if key in ("and", "but", ",") and sentence.key(at + 1) not in ("and", "but"):
                if self._is_a_verb(at + 1) or sentence.key(at + 1) == "raised":
                    return at + 1 if key == "but" or not after_negation else -1
                if key != "," and not (sentence.key(at + 1) == NAME and self._context.ends_phrase(at + 2)):
                    break
            elif at > index and sentence.key(at - 1) == NAME and self._is_a_verb(at):
                break
        return -1

    def _is_a_verb(self, index: int) -> bool:
        key = self._sentence.key(index)
        if key in AUXILIARIES or key == "'s" or self._context.phrases.is_verb(key):
            return key != "'s" or self._sentence.key(index - 1) != NAME
        return bool(verbs(key)) and key not in PREPOSITIONS and not self._context.is_noun(key)

    def _read_opening_phrase(self, index: int, subject: Subject) -> None:
        """Reads "Born in Oslo, Ana ...", "After leaving Acme, Ana ..." and "A native of Oslo, Ana ..."."""
        sentence = self._sentence
        if index < 2 or sentence.key(index - 1) != "," or "," in sentence.keys[1 : index - 1]:
            return
        start, plain = int(sentence.key(0) == ","), Subject(subject.referents, subject.plural)
        if sentence.key(start) in ("after", "before", "since", "upon"):
            if sentence.key(start) != "before" or self._asserted[-1]:
                self._read_predicates(plain, start + 1, _PAST_GERUND, within_aside=True)
        elif sentence.keys[start : start + 2] == ["prior", "to"]:
            self._read_predicate(plain, start + 2, _PAST_GERUND)
        elif sentence.key(start) in ("having", "being"):
            self._read_predicate(plain, start, _PAST_GERUND if sentence.key(start) == "having" else _GERUND)
        elif found := read_description(self._context, start + (sentence.key(start) == "as")):
            general = not found.possessed and sentence.key(start) != "the"
            if general and found.stop == index - 1 and found.owners and self._asserted[-1]:
                apply_description(self._context, subject.referents[0], found, Modifiers())
        elif sentence.key(start) not in PREPOSITIONS - {"from"}:
            self._read_predicates(plain, start, _REDUCED, within_aside=True)

    def _read_identity(self, index: int) -> bool:
        """Reads "My boss is Ana", "The head of Acme was Ben" and "My wife's name is Eve"."""
        sentence = self._sentence
        found = read_description(self._context, index)
        if found is None or not found.owners:
            return False
        verb = found.stop + 2 * (sentence.keys[found.stop : found.stop + 2] == ["'s", "name"])
        if sentence.key(verb) not in ("is", "are", "was", "were") or not self._asserted[verb]:
            return False
        negated = sentence.key(verb + 1) == "not"
        start = verb + 1 + (negated or sentence.key(verb + 1) in ("called", "named"))
        start += sentence.key(start) == "in" and found.heads[-1][0] in ("headquarters", "hq", "home")
        phrase = self._noun_phrases.list_at(start, as_object=True)
        if phrase is None or not self._context.ends_phrase(phrase.name_stop) or sentence.key(start) != NAME:
            return False
        tense = Tense.PAST if sentence.key(verb) in ("was", "were") else Tense.PRESENT
        group, stop = VerbGroup(tense=tense, negated=negated), phrase.name_stop
        modifiers = self._predicates.read_modifiers(Subject([], False), max(index - 1, 0), stop, group)
        modifiers = modifiers or self._predicates.read_denial(index, stop, group)
        modifiers = modifiers and replace(modifiers, words=(index, phrase.name_stop))
        for referent in phrase.referents:
            # "My wife is Norwegian"
            if modifiers and (referent.sure or referent.uuid):
                apply_description(self._context, referent, found, modifiers)
        return True

    def _read_we(self, index: int) -> None:
        """Reads "we use Kafka" as a fact about the speaker, who is one of them."""
        item, speaker = self._sentence[index], self._context.antecedents.speaker
        if speaker and item.key == "we" and not item.quoted and self._asserted[index + 1]:
            subject = self._subject(index, NounPhrase([speaker], index + 1, index + 1))
            if self._sentence.key(index - 1) not in _WHEN:
                OpenClause(self._predicates, self._objects, subject, index + 1, conjoined=False).read(VerbGroup())

    def _read_implied_subject(self, index: int) -> None:
        """Reads "Just moved to Oslo!" with the speaker as its subject."""
        sentence, speaker = self._sentence, self._context.antecedents.speaker
        key = sentence.key(index)
        if key in ("we", "they") and self._asserted[index + 1] and not sentence[index].quoted:
            couple = Subject(
                [speaker if key == "we" and speaker else Referent("")], True, tuple(sentence.times(0, index))
            )
            read_parting(self._predicates, couple, index + 1)
        if speaker is None or sentence[index].quoted:
            return
        # "Love hiking" tells of a taste, and "love the idea" of this conversation.
        is_taste = key in ("love", "hate") and sentence.key(index + 1) not in FUNCTION_WORDS | {NAME}
        if is_taste and sentence.key(index - 1) in (END, ","):
            self._read_predicate(Subject([speaker], plural=True), index, VerbGroup())
        if index and sentence.key(index - 1) not in (":", "-", "—"):
            return
        if key in ("started", "moved", "joined", "got", "left", "quit", "relocated", "landed", "accepted", "graduated"):
            self._read_predicates(Subject([speaker], plural=True), index, VerbGroup())
        elif key == "been":
            self._read_predicates(Subject([speaker], plural=True), index, VerbGroup(Expects.PARTICIPLE, Tense.PERFECT))

    def _read_relative_clause(self, index: int) -> None:
        context, sentence = self._context, self._sentence
        named = context.name_at(index - (sentence.key(index - 1) == "the"))
        if named is None:
            return
        referent, stop = named
        set_off = sentence.key(stop) in (",", "(")
        key, subject = sentence.key(stop + set_off), Subject([referent], plural=False)
        before = sentence.key(index - 1 - (sentence.key(index - 1) == "the"))
        # In "the sister of Ana, who ...", it could be either of them.
        owned = before == "of" and (context.is_noun(sentence.key(index - 2)) or not referent.seems(Kind.PERSON))
        if key == "who" and referent.likely & Kind.PERSON and not owned:
            self._read_predicates(subject, stop + set_off + 1, VerbGroup(), within_aside=set_off)
        elif key == "which" and set_off and referent.likely & ~Kind.PERSON and before not in ("by", "of"):
            if not self._read_predicates(subject, stop + 2, VerbGroup(), within_aside=True):
                self._read_object_relative(subject, stop + 2, ("",))
        elif key == "where" and set_off:
            self._read_object_relative(subject, stop + 2, ("at", "in"))
        elif before in _INNER or (key == "based" and before in ("at", "for")):
            return  # In "Ana works at Acme, based in Oslo", it could be either of them.
        elif set_off and key not in PREPOSITIONS | AUXILIARIES and not key.endswith("ing"):
            found = read_description(context, stop + 1)
            if found is None or not found.owners:
                start = found.stop if found else stop + 1
                relative = found is not None and sentence.key(start) in ("who", "that")
                self._read_predicates(
                    subject, start + relative, VerbGroup() if relative else _REDUCED, within_aside=True
                )

    def _read_object_relative(self, named: Subject, index: int, links: tuple[str, ...]) -> None:
        """Reads "Acme, where Ana works" as "Ana works at Acme", and "Acme, which Ana founded" likewise."""
        phrase = self._noun_phrases.list_at(index)
        if phrase and self._asserted[phrase.stop]:
            subject = Subject(phrase.referents, len(phrase.referents) > 1 or self._sentence.key(index) == "i")
            read_fronted_object(self._predicates, subject, phrase.stop, links, named.referents)
