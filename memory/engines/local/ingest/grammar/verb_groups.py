"""Reads the auxiliaries before a verb, and finds the wordings that could start there."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from memory.engines.local.ingest.grammar.chunks import is_adverb
from memory.engines.local.ingest.grammar.descriptions import ParseContext
from memory.engines.local.ingest.grammar.sentence import NAME
from memory.engines.local.ingest.relation_phrases import Aspect, Match
from memory.engines.local.ingest.relations import Relation
from memory.engines.local.ingest.statements import Tense
from memory.english.lexicon import Form
from memory.english.words import BE, DO, HAVE

_MAX_AUXILIARIES = 6
_ASPECT_VERBS: dict[str, Aspect | None] = {
    **dict.fromkeys(("started", "began", "begun", "resumed"), Aspect.BEGINS),
    **dict.fromkeys(("stopped", "quit", "ceased", "finished"), Aspect.ENDS),
    **dict.fromkeys(("continues", "continue", "love", "loves", "enjoy", "enjoys"), None),
}


class Expects(Enum):
    """The form that the next verb must have."""

    FINITE = auto()
    BASE = auto()
    PARTICIPLE = auto()
    GERUND = auto()
    # After "be": "working at", "based in", "hired by" or "a nurse".
    COMPLEMENT = auto()


@dataclass(frozen=True, slots=True)
class VerbGroup:
    """What the auxiliaries before a main verb say: "has not" is perfect and negated, and expects a participle."""

    expects: Expects = Expects.FINITE
    tense: Tense = Tense.PRESENT
    aspect: Aspect | None = None
    negated: bool = False
    never: bool = False
    # With no verb of its own, as in "Acme, based in Oslo": a bare description does not count.
    reduced: bool = False
    # After "cannot".
    able: bool = False


def match_wordings(
    context: ParseContext, index: int, group: VerbGroup, plural: bool
) -> Iterator[tuple[VerbGroup, Match]]:
    """Yields each wording that could start at `index`, likeliest first. `plural` is also true of "I"."""
    for verb, verb_group in reversed(verb_groups(context, index, group)):
        if not verb_group.able:
            yield from _main_verb(context, verb, verb_group, plural)


def verb_groups(context: ParseContext, index: int, group: VerbGroup) -> list[tuple[int, VerbGroup]]:
    """Returns each place from `index` where the main verb could stand, with what the auxiliaries before it say."""
    groups = [(index, group)]
    for index, group in groups:
        if len(groups) <= _MAX_AUXILIARIES:
            groups += _after_auxiliary(context, index, group)
    return groups


def _after_auxiliary(context: ParseContext, index: int, group: VerbGroup) -> list[tuple[int, VerbGroup]]:
    key, following = context.sentence.key(index), context.sentence.key(index + 1)
    finite = group.expects is Expects.FINITE
    past = key in ("was", "were", "had", "did", "got") and finite
    tensed = replace(group, tense=Tense.PAST) if past else group
    if key == "not" and not finite:
        return [(index + 1, replace(group, negated=True))]
    if key == "cannot" or (key, following) == ("can", "not"):
        return [(index + 1 + (key == "can"), VerbGroup(Expects.BASE, negated=True, able=True))] * finite
    if key == "never" or (key == "ever" and group.negated):
        return [(index + 1, replace(group, negated=True, never=True))]
    # After "not", an adverb is mostly what is denied: "not severely allergic".
    if is_adverb(key) and not group.negated:
        return [(index + 1, group)]
    if key == "'s" and finite:
        described = context.sentence.key(index - 1) in ("he", "she", "it")
        perfect = VerbGroup(Expects.PARTICIPLE, Tense.PERFECT)
        return [(index + 1, perfect), (index + 1, VerbGroup(Expects.COMPLEMENT, reduced=not described))]
    is_in_form = not finite if key == "being" else group.expects is not Expects.GERUND
    if key in BE and (key != "be" or group.expects is Expects.BASE) and is_in_form:
        return [(index + 1, replace(tensed, expects=Expects.COMPLEMENT))]
    if key in HAVE and (finite or key == "having"):
        tense = Tense.PAST if key in ("had", "having") else Tense.PERFECT
        return [(index + 1, replace(group, expects=Expects.PARTICIPLE, tense=tense))]
    if key in DO and finite:
        return [(index + 1, replace(tensed, expects=Expects.BASE))]
    if key == "since" and group.expects is Expects.PARTICIPLE:
        return [(index + 1, group)]
    if key in ("got", "gotten") and (following.endswith("ed") or following == "laid"):
        aspect = {"married": Aspect.BEGINS, "engaged": Aspect.BEGINS}.get(following)
        return [(index + 1, replace(tensed, expects=Expects.COMPLEMENT, aspect=aspect, reduced=True))]
    if (key, following) == ("used", "to") and finite:
        return [(index + 2, VerbGroup(Expects.BASE, Tense.PAST, Aspect.ENDS))]
    if context.sentence.keys[index : index + 3] == ["went", "on", "to"]:
        return [(index + 3, VerbGroup(Expects.BASE, Tense.PAST))]
    if key in _ASPECT_VERBS and group.expects in (Expects.FINITE, Expects.PARTICIPLE):
        phased = replace(group, aspect=_ASPECT_VERBS[key], tense=Tense.PAST if _ASPECT_VERBS[key] else group.tense)
        if following == "to" and not key.startswith(("love", "stop", "quit")):
            return [(index + 2, replace(phased, expects=Expects.BASE))]
        return [(index + 1, replace(phased, expects=Expects.GERUND))]
    return []


def _main_verb(context: ParseContext, index: int, group: VerbGroup, plural: bool) -> Iterator[tuple[VerbGroup, Match]]:
    phrases, keys = context.phrases, context.sentence.keys
    verbs = phrases.verbs(context.sentence.key(index))
    options: list[tuple[VerbGroup, Match]] = []
    if group.expects is Expects.COMPLEMENT:
        options += ((group, match) for match in phrases.matches("be", keys, index))
    for verb, form in verbs.items():
        if (tense := active_tense(form, group, plural)) is None:
            continue
        for match in phrases.matches(verb, keys, index + 1):
            # "Is joining" and "I move to" tell of plans.
            planned = group.expects is Expects.COMPLEMENT or (plural and tense is Tense.PRESENT)
            senses = [
                sense
                for sense in match.senses
                if not planned or sense.alone or _is_a_state(sense.aspect, sense.relation)
            ]
            options.append((replace(group, tense=tense), match._replace(senses=senses)))
    for verb, form in verbs.items() if group.expects is Expects.COMPLEMENT else ():
        for match in phrases.matches(verb, keys, index + 1) if Form.PARTICIPLE in form else ():
            # "Was founded in Oslo by"
            by = match.stop + 2 * (keys[match.stop : match.stop + 2] == ["in", NAME])
            if context.sentence.key(by) == "by":
                senses = [sense._replace(inverse=not sense.inverse) for sense in match.senses if sense.relation]
                options.append((group, Match(by + 1, senses)))
    yield from sorted(options, key=lambda option: option[1].rank)


def _is_a_state(aspect: Aspect, relation: Relation | None) -> bool:
    return aspect is Aspect.HOLDS and not (relation and relation.lasting and relation.everyday_name != "comes_from")


def active_tense(form: Form, group: VerbGroup, plural: bool) -> Tense | None:
    """Returns the verb's tense, or None if its form does not suit its auxiliaries or agree with its subject."""
    if group.expects is Expects.FINITE:
        if Form.PAST in form:
            return Tense.PAST
        return Tense.PRESENT if (Form.BASE if plural else Form.THIRD) in form else None
    # People also write "has got" and "has went".
    wanted = {Expects.BASE: Form.BASE, Expects.PARTICIPLE: Form.PARTICIPLE | Form.PAST}.get(group.expects, Form.GERUND)
    return group.tense if wanted & form else None
