"""Turns a wording and the two names around it into a statement, if their kinds allow."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from memory.common.times import Moment, said
from memory.engines.local.ingest.grammar.modifiers import Modifiers, Move, choose_sense
from memory.engines.local.ingest.grammar.quotes import Saying, find_quotes
from memory.engines.local.ingest.grammar.sentence import Sentence
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relation_phrases import Aspect, RelationPhrases, Sense
from memory.engines.local.ingest.relations import Relation
from memory.engines.local.ingest.statements import OPENING, Effect, Sought, Statement, Tense, Timing, infer_timing
from memory.english.dates import shifted_from
from memory.english.time_phrases import Bound, TimePhrase
from memory.english.words import words
from store.instants import Instant

# People mostly have one of each of these, so "now", "new" and "instead" imply a change.
_ONE_AT_A_TIME = ("works_at", "lives_in", "located_in", "reports_to", "has_role")
_BESIDES = ("also", "too", "both", "part-time")
_WITH_A_TITLE = ("works_at", "member_of", "leads")
_COUPLES = ("married_to", "partner_of")
_ENDED_BY_DEATH = (
    *(*_WITH_A_TITLE, *_COUPLES, "has_role", "reports_to", "works_on", "works_with", "works_in", "mentors"),
    *("lives_in", "studies_at", "owns"),
)
# An organization has one of each.
_SOLE_POSTS = words("ceo cto cfo coo cmo cio ciso cpo president head chair chairman chairwoman captain mayor governor")
_AFTERWARDS = words("later then eventually subsequently afterwards afterward finally recently now ago")
# "Two years later" counts from a date in this many sentences before it.
_DATE_REACH = 2


class StatementBuilder:
    def __init__(self, phrases: RelationPhrases, now: Instant) -> None:
        self.statements: list[Statement] = []
        self._sayings: list[Saying] = []
        self._sentences = 0
        self._phrases = phrases
        self._now = now
        # The last date that the text gave, and the number of sentences before it.
        self._last_date: tuple[Moment, int] | None = None

    def end_sentence(self, sentence: Sentence, offsets: Sequence[int]) -> None:
        """Gives the sentence's statements their quotes. `offsets` lead from its passage to the episode's content."""
        for first, second in pairwise(self._sayings):
            _share_date(sentence, first, second)
        times = sentence.times(0, len(sentence.items))
        if times and times[-1].bound is Bound.AT:
            self._last_date = times[-1].moment, self._sentences
        self._sentences += 1
        for saying, (start, end) in zip(self._sayings, find_quotes(sentence, self._sayings), strict=True):
            saying.statement.quotes.append((offsets[start], offsets[end]))
            saying.statement.place = self._sentences
        self._sayings = []

    def add(
        self,
        subject: Referent,
        senses: Sequence[Sense],
        other: Referent,
        modifiers: Modifiers,
        value_at: tuple[int, int] | None = None,
    ) -> Statement | None:
        """Adds and returns a statement for the sense that fits the two referents, if one can be made.

        If `other` is a value, `value_at` gives its items. If it has no name, the statement seeks a fact to end.
        """
        sense = choose_sense(subject, senses, other, modifiers, self._now) if subject is not other else None
        if sense is None or sense.relation is None:
            return None
        modifiers = replace(modifiers, times=tuple(map(self._dated, modifiers.times)))
        relation, aspect = sense.relation, self._aspect(sense, modifiers)
        if aspect is None:
            return None
        if (
            relation.everyday
            and relation.everyday.in_the_past
            and (aspect, modifiers.tense) == (Aspect.HOLDS, Tense.PAST)
        ):
            relation = self._phrases.everyday[relation.everyday.in_the_past]
        when = infer_timing(aspect, modifiers.tense, modifiers.times, relation.lasting, self._now)
        if modifiers.denied and (modifiers.never or relation.lasting):
            when = Timing(Effect.RETRACTS)
        if when is None:
            return None
        if when.effect is Effect.HOLDS and _is_change(relation, aspect, modifiers):
            when = when._replace(effect=Effect.REPLACES)
        elif when.effect is Effect.REPLACES and _is_recalled(modifiers, is_dated=bool(when.start)):
            when = when._replace(effect=Effect.RECALLS)
        elif when.effect is Effect.REPLACES and modifiers.long_ago and not when.start:
            when = when._replace(effect=Effect.HOLDS)
        source, target = (other, subject) if sense.inverse else (subject, other)
        # A name that is only known to be "based in" a place may yet prove to be a person.
        if relation.everyday_name != "located_in" and other.name and not modifiers.denied:
            source.narrow(relation.subject)
        if other.name and not modifiers.denied:
            target.narrow(relation.object)
        statement = Statement(source, relation, target, when, departure=modifiers.bare and sense.aspect is Aspect.ENDS)
        statement.past = modifiers.tense is Tense.PAST
        is_state = aspect is Aspect.HOLDS and when.effect is Effect.HOLDS and not when.end
        statement.sole = (
            is_state and relation.everyday_name in _ONE_AT_A_TIME and modifiers.adverbs.isdisjoint(_BESIDES)
        )
        statement.only_ends, statement.begins = modifiers.denied, aspect in (Aspect.BEGINS, Aspect.MOVES)
        if modifiers.wording:
            statement.wording = modifiers.wording.format(*(("{1}", "{0}") if sense.inverse else ("{0}", "{1}")))
        if modifiers.role and relation.everyday_name in _WITH_A_TITLE:
            statement.attributes["role"] = modifiers.role
        if date := next(
            filter(None, (when.end, when.start) if when.effect is not Effect.HELD else (when.start,)), None
        ):
            self._last_date = self._last_date if date.is_said else (date, self._sentences)
        self._keep(Saying(statement, subject, other, modifiers.words, value_at))
        self._seek(self._sayings[-1], senses, modifiers)
        return statement

    def add_correction(self, wrong: Referent, right: Referent, items: tuple[int, int]) -> None:
        """Adds "I meant `right`, not `wrong`". If only the right one is said, `wrong` has no name."""
        statement = Statement(wrong, Relation(""), Referent(""), Timing(Effect.RETRACTS), only_ends=True)
        statement.sought = Sought(heir=right)
        self._keep(Saying(statement, wrong, right, items, items))

    def add_predecessor(self, post: Statement, heir: Referent, former: Referent, modifiers: Modifiers) -> None:
        """Ends the post of whoever held it before `heir`, who is one end of `post`."""
        ending = self._ending(post, *((former, post.object) if post.subject is heir else (post.subject, former)))
        if post.role or post.relation.everyday_name == "has_role":
            ending.sought, ending.only_ends = Sought(self._titled), False
        if post.relation.everyday_name == "has_role":
            # With no employer named, the heir's is that of the one who is replaced.
            seeker = self._title_seeker(post, former, heir)
            self._keep(Saying(seeker, former, heir, modifiers.words, None))
            ending.sought, ending.only_ends = None, True
        former.narrow(Kind.PERSON)
        self._keep(Saying(ending, former, heir, modifiers.words, None))

    def add_displaced_name(self, other: Referent, items: tuple[int, int], is_mistake: bool) -> None:
        """Ends the Oslo of "lives in Bergen, not Oslo", whose "not Oslo" is at `items`."""
        for chosen, *_, said_at, value_at in [one for one in self._sayings if one.words[0] < items[0] <= one.words[1]]:
            is_object = other.likely & chosen.relation.object and not (
                other.seems(Kind.PERSON) and chosen.subject.seems(Kind.PERSON) and not chosen.object.seems(Kind.PERSON)
            )
            if chosen.timing.effect in OPENING and not value_at and other not in chosen.ends:
                ending = self._ending(chosen, *((chosen.subject, other) if is_object else (other, chosen.object)))
                ending.attributes = {} if is_object else ending.attributes
                ending.timing = Timing(Effect.RETRACTS) if is_mistake or chosen.relation.lasting else ending.timing
                self._keep(Saying(ending, other, other, (items[0], max(items[1], said_at[1])), None))
                if not chosen.begins:
                    chosen.timing, chosen.sole = chosen.timing._replace(effect=Effect.HOLDS), False

    def add_related(
        self, earlier: Statement, aspect: Aspect, other: Referent, modifiers: Modifiers
    ) -> Statement | None:
        """Adds a statement with an earlier one's subject and relation: the second half of "moved from Oslo to Tarn"."""
        return self.add(earlier.subject, [Sense(earlier.relation, aspect)], other, replace(modifiers, aspect=None))

    def add_displaced(
        self, chosen: Statement, other: Referent, modifiers: Modifiers, value_at: tuple[int, int] | None = None
    ) -> None:
        """Ends the coffee of "drinks tea instead of coffee", and sees to it that the tea ends nothing else."""
        if chosen.timing.effect not in (Effect.HOLDS, Effect.REPLACES):
            return
        ending = replace(modifiers, aspect=None, wording=None)
        if displaced := self.add(chosen.subject, [Sense(chosen.relation, Aspect.ENDS)], other, ending, value_at):
            displaced.only_ends, displaced.departure = True, False
            if not chosen.relation.is_property:
                chosen.timing, chosen.sole = chosen.timing._replace(effect=Effect.HOLDS), False

    def senses(self, everyday_name: str, condition: str = "") -> list[Sense]:
        """Returns the one sense of the everyday relation with this name."""
        return [Sense(self._phrases.everyday[everyday_name], condition=condition)]

    @property
    def _titled(self) -> tuple[Relation, ...]:
        return tuple(self._phrases.everyday[name] for name in _WITH_A_TITLE)

    def _keep(self, saying: Saying) -> None:
        self.statements.append(saying.statement)
        self._sayings.append(saying)

    def _dated(self, time: TimePhrase) -> TimePhrase:
        """Gives "two years later" its date, if the text has just given one to count from."""
        date, place = self._last_date or (None, 0)
        moment = time.length and date and self._sentences - place <= _DATE_REACH and shifted_from(date, time.length)
        return time._replace(bound=Bound.AT, moment=moment) if moment else time

    def _ending(self, cause: Statement, subject: Referent, other: Referent) -> Statement:
        """Returns an ending of the same relation and role as `cause`, for the time when that starts."""
        timing = Timing(Effect.ENDS, None, cause.timing.start or cause.timing.end or said(self._now))
        return Statement(subject, cause.relation, other, timing, attributes=dict(cause.attributes), only_ends=True)

    def _title_seeker(self, title: Statement, holder: Referent, heir: Referent | None = None) -> Statement:
        seeker = self._ending(title, holder, Referent(""))
        seeker.attributes, seeker.sought = {"role": title.object.name}, Sought(self._titled, heir, supplants=title)
        return seeker

    def _seek(self, saying: Saying, senses: Sequence[Sense], modifiers: Modifiers) -> None:
        """Marks a statement that depends on known facts, and adds one for the facts that it ends without naming."""
        statement, seeker = saying.statement, None
        name, effect = statement.relation.everyday_name, statement.timing.effect
        is_new = "new" in modifiers.adverbs and effect in OPENING and modifiers.adverbs.isdisjoint(_BESIDES)
        if not saying.other.name:
            relations = tuple(sense.relation for sense in senses if sense.relation and sense.alone)
            after = next((time.length for time in modifiers.times if time.bound is Bound.LATER), None)
            is_local = modifiers.is_local or (modifiers.long_ago and not modifiers.times)
            nearest = any(sense.condition == "dated" for sense in senses)
            statement.sought = Sought(relations, nearest=nearest, is_local=is_local, after=after)
            statement.only_ends, statement.departure = True, False
        elif modifiers.moved is Move.DOUBTFUL and statement.relation.object is Kind.PLACE:
            statement.sought = Sought((statement.relation,), yields=True)
        elif name == "has_role" and effect in (Effect.ENDS, Effect.RETRACTS):
            seeker = self._title_seeker(statement, statement.subject)
            seeker.timing = statement.timing
        elif is_new and name in _COUPLES:
            seeker = self._ending(statement, saying.other, Referent(""))
            seeker.sought = Sought((statement.relation,), spares=saying.subject)
        elif is_new and statement.role.lower() in _SOLE_POSTS:
            seeker = self._ending(statement, Referent(""), statement.object)
            seeker.sought = Sought((statement.relation,), spares=statement.subject)
        if name == "died_in" and effect is not Effect.RETRACTS and not statement.subject.is_speaker:
            seeker = self._ending(statement, statement.subject, Referent(""))
            seeker.sought = Sought(tuple(self._phrases.everyday[name] for name in _ENDED_BY_DEATH), every=True)
        if seeker:
            self._keep(saying._replace(statement=seeker))

    @staticmethod
    def _aspect(sense: Sense, modifiers: Modifiers) -> Aspect | None:
        if modifiers.denied:
            # "Never joined" denies the job, while "never left", "is not joining" and "did not live in" deny no fact.
            is_lasting = sense.relation is not None and sense.relation.lasting
            is_state = sense.aspect is Aspect.HOLDS and (modifiers.tense is Tense.PRESENT or is_lasting)
            return (
                Aspect.ENDS if is_state or (modifiers.never and sense.aspect in (Aspect.HOLDS, Aspect.BEGINS)) else None
            )
        if modifiers.aspect is None or sense.aspect is modifiers.aspect or sense.alone:
            return sense.aspect
        # "No longer leaves" and "stopped being born" say nothing.
        lasting = sense.relation is not None and sense.relation.lasting
        return (
            None if sense.aspect is Aspect.ENDS or (lasting and modifiers.aspect is Aspect.ENDS) else modifiers.aspect
        )


def _is_recalled(modifiers: Modifiers, is_dated: bool) -> bool:
    """True of "moved years ago", but not of "moved two years ago", which is how people tell of their present home."""
    return modifiers.tense is Tense.PAST and (modifiers.recalled or (not is_dated and "ago" in modifiers.adverbs))


def _is_change(relation: Relation, aspect: Aspect, modifiers: Modifiers) -> bool:
    if relation.is_property:
        return True
    if not modifiers.adverbs.isdisjoint(_BESIDES):
        return False
    if relation.everyday_name == "reports_to" and (aspect is Aspect.BEGINS or "new" in modifiers.adverbs):
        return True
    # "My new employer" is the only one, while "a new engineer at Acme" may keep another job.
    signs = {"now", "instead", *["new"] * (modifiers.bare and not modifiers.role)}
    return relation.everyday_name in _ONE_AT_A_TIME and not signs.isdisjoint(modifiers.adverbs)


def _share_date(sentence: Sentence, first: Saying, second: Saying) -> None:
    """Gives both events of "left Acme in May and joined Halden" the one date that they have."""
    one, other, join = first.statement, second.statement, second.words[0] - 1
    if sentence.key(join) != "and" or first.words[1] > join or first.subject is not second.subject:
        return
    if not (one.past and other.past) or one.object is other.object or _AFTERWARDS & sentence.adverbs(*second.words):
        return
    ends = [statement.timing.effect is Effect.ENDS for statement in (one, other)]
    starts = [statement.begins and statement.relation.everyday is not None for statement in (one, other)]
    if not ((ends[0] or starts[0] or one.relation.everyday_name == "studied_at") and (ends[1] or starts[1])):
        return
    dates = [statement.timing.start or statement.timing.end for statement in (one, other)]
    is_dated = [bool(date and not date.is_said) for date in dates]
    # Who "joined Acme in 2010 and became CEO" took some time over it.
    if is_dated == [True, False] and (
        ends[0]
        or (starts[1] and not other.role and other.object.kind is not Kind.ROLE and one.relation != other.relation)
    ):
        other.timing = other.timing._replace(end=dates[0]) if ends[1] else other.timing._replace(start=dates[0])
    elif is_dated == [False, True] and ends[0] and starts[1]:
        one.timing = one.timing._replace(end=dates[1])
