"""Reads phrases that say what somebody is: "Ana's younger brother", "the former head of design at Acme"."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from memory.engines.local.ingest.grammar.modifiers import Modifiers
from memory.engines.local.ingest.grammar.pronouns import Antecedents
from memory.engines.local.ingest.grammar.sentence import NAME, Sentence
from memory.engines.local.ingest.grammar.statement_builder import StatementBuilder
from memory.engines.local.ingest.lexicon import nouns
from memory.engines.local.ingest.lexicon.name_parts import is_demonym
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Mentions, Referent
from memory.engines.local.ingest.relation_phrases import RelationPhrases, Sense
from memory.engines.local.ingest.statements import Statement, Tense
from memory.english.lexicon import Form, Part, parts, verbs
from memory.english.words import ARTICLES, COMMON, FUNCTION_WORDS, POSSESSIVES

_MAX_MODIFIERS = 5
_MAX_HEADS = 3
_COPULAS = ("is", "was", "are")
_OF_A_FIELD = ("professor", "minister", "doctor", "lecturer", "teacher")
_SECONDS = ("deputy", "vice", "assistant", "lieutenant")
_OF_A_PEOPLE = ("ian", "ican", "ese", "ish")
_LINKS = ("of", "at", "for", "with", "in", "on", "to")


@dataclass(slots=True)
class Description:
    """A phrase that says what somebody is. `stop` is the index after it."""

    start: int
    stop: int
    # Each noun, and the title that it ends: ("engineer", "senior engineer").
    heads: list[tuple[str, str]] = field(default_factory=list)
    last_noun: int = 0
    # Whose it is, and the word that says so: a preposition, "'s", or "" for "an Acme engineer".
    owners: list[Referent] = field(default_factory=list)
    link: str = ""
    place: Referent | None = None
    former: bool = False
    new: bool = False
    indefinite: bool = False
    possessed: bool = False


@dataclass(frozen=True, slots=True)
class ParseContext:
    """One sentence, and what is needed to read it."""

    sentence: Sentence
    phrases: RelationPhrases
    mentions: Mentions
    antecedents: Antecedents
    builder: StatementBuilder

    def is_noun(self, word: str) -> bool:
        return (
            word in nouns.KINDS
            or nouns.is_role(word.removesuffix("s"))
            or nouns.is_role(word)
            or self.is_relation_noun(word)
        )

    def is_relation_noun(self, word: str) -> bool:
        return bool(self.phrases.noun(word))

    def name_at(self, index: int) -> tuple[Referent, int] | None:
        """Returns the referent of "Acme", "the Kestrel team" or "the company" at `index`, and the index after it."""
        sentence = self.sentence
        definite = sentence.key(index) == "the"
        index += definite
        kind = nouns.KINDS.get(sentence.key(index + 1))
        if referent := sentence[index].referent if sentence.key(index) == NAME else None:
            if kind and (definite or kind is Kind.TEAM):
                referent.narrow(kind)
                return referent, index + 2
            return referent, index + 1
        if definite and not sentence[index].adverbs and (topic := self.antecedents.topic_called(sentence.key(index))):
            return (topic, index + 1) if sentence.key(index + 1) not in (NAME, "of") else None
        if definite and sentence.key(index) in ("company", "firm", "startup", "business", "bank", "studio", "agency"):
            referent = self.antecedents.resolve_definite(sentence, index, Kind.COMPANY)
            return (referent, index + 1) if referent and sentence.key(index + 1) != NAME else None
        return None

    def ends_phrase(self, index: int) -> bool:
        """Whether the name before `index` is whole, unlike those of "the Zoom call" and "Ana's car"."""
        item = self.sentence[index]
        if item.key in ("'s", "'", "-based", "-owned", "-born", "or", "/") or (
            item.text.istitle() and item.key not in (NAME, "i")
        ):
            return False
        return not item.key[:1].isalnum() > (item.key in FUNCTION_WORDS) and (item.key != NAME or bool(item.times))


def read_description(context: ParseContext, index: int) -> Description | None:
    sentence = context.sentence
    start = index
    description = Description(index, index, indefinite=sentence.key(index) in ("a", "an"))
    if sentence.keys[index : index + 2] == ["one", "of"]:
        index += 2
    possessor = context.name_at(index)
    if sentence.key(index) in POSSESSIVES and sentence.key(index + 1) != "as":
        owner = context.antecedents.resolve(sentence, index)
        description.owners, description.link, description.possessed, index = (
            [owner] if owner else [],
            "'s",
            True,
            index + 1,
        )
    elif (
        possessor
        and sentence.keys[possessor[1] : possessor[1] + 3] == ["and", NAME, "'s"]
        and sentence.key(index - 1) in _COPULAS
    ):
        # "Is Ana and Ben's son". Elsewhere, it could be Ana together with Ben's son.
        description.owners = [possessor[0], *filter(None, [sentence[possessor[1] + 1].referent])]
        description.link, description.possessed, index = "'s", True, possessor[1] + 3
    elif possessor and sentence.key(possessor[1]) in ("'s", "'"):
        description.owners, description.link, description.possessed, index = (
            [possessor[0]],
            "'s",
            True,
            possessor[1] + 1,
        )
    else:
        index += sentence.key(index) in ARTICLES
    while len(description.heads) < _MAX_HEADS and (stop := _read_head(context, index, description)):
        description.stop = stop
        if sentence.key(stop) not in ("and", "&", "/"):
            break
        index = stop + 1 + (sentence.key(stop + 1) in ARTICLES)
    if not description.heads:
        return None
    speaker = context.antecedents.speaker
    if speaker and sentence.key(start) == "our" and description.heads[-1][0].removesuffix("s") in nouns.HOUSEHOLD:
        description.owners = [speaker]
    if not (description.owners and description.possessed):
        _read_owners(context, description)
    return description


def _read_head(context: ParseContext, start: int, description: Description) -> int | None:
    """Adds the next noun and the words that modify it to the description, and returns the index after them."""
    sentence, index, title_start = context.sentence, start, start
    owner, after_owner, place, former = None, start, None, False
    while not _is_head(context, index):
        item = sentence[index]
        if index - start >= _MAX_MODIFIERS or not _is_modifier(context, index) or (description.heads and item.referent):
            return None
        is_origin = is_demonym(item.key) or (item.key == NAME and item.text.endswith(_OF_A_PEOPLE))
        if item.referent and sentence.key(index + 1) == "-based":
            place, index = item.referent, index + 1
        elif item.referent and item.referent.name.lower() not in COMMON and not is_origin:
            owner, after_owner = item.referent, index + 1
        former |= item.key in nouns.FORMER
        description.new |= item.key == "new"
        index += 1
        is_origin |= item.referent is not None and item.referent.seems(Kind.PLACE)
        if is_origin or (item.referent and item.referent is place) or item.key in nouns.FORMER or item.key == "new":
            title_start = index
    stop = _compound_end(context, index)
    noun = "parent" if sentence.keys[stop - 2 : stop] == ["parent", "company"] else sentence.key(stop - 1)
    if nouns.is_role(noun) or noun in nouns.RANKS:
        stop = _title_end(context, stop)
    # "An Acme spokesman" works there, while "a Python developer" only has a title.
    is_officer = noun in nouns.OFFICERS and (not description.indefinite or noun.startswith(("employee", "spokes")))
    if owner and (owner.seems(Kind.ORGANIZATION) or is_officer or not nouns.is_role(noun)):
        title_start = max(title_start, after_owner)
    else:
        owner = None
    description.heads.append((noun, sentence.words(title_start, stop)))
    description.last_noun = stop - 1
    description.former |= former
    description.place = place or description.place
    if owner and not description.possessed:
        description.owners = [owner]
    return stop


def _is_head(context: ParseContext, index: int) -> bool:
    return context.is_noun(context.sentence.key(index))


def _is_modifier(context: ParseContext, index: int) -> bool:
    key, following = context.sentence.key(index), context.sentence.key(index + 1)
    if key == NAME or key in nouns.TITLE_WORDS or key in nouns.FORMER:
        return True
    if any(form & (Form.PAST | Form.PARTICIPLE) and Form.BASE not in form for form in verbs(key).values()):
        # "A licensed pilot", but not the "hired" of "Acme hired engineers".
        return context.sentence.key(index - 1) in ARTICLES | POSSESSIVES and following not in FUNCTION_WORDS
    if key.endswith("s") and context.phrases.is_verb(key):
        return False
    return key[:1].isalnum() and key not in FUNCTION_WORDS and key not in nouns.UNREAL


def _compound_end(context: ParseContext, index: int) -> int:
    """Returns the index after a compound's last noun, which is its head: "product manager", "chief risk officer"."""
    sentence = context.sentence
    while True:
        reach = 3 if sentence.key(index) in nouns.RANKS or sentence.key(index) in nouns.KINDS else 1
        for following in range(index + 1, index + reach + 1):
            key = sentence.key(following)
            is_verb = key.endswith("s") and context.phrases.is_verb(key)
            if _is_head(context, following) and not is_verb and (following == index + 1 or nouns.is_role(key)):
                index = following
                break
            if key == NAME or not _is_modifier(context, following):
                return index + 1
        else:
            return index + 1


def _title_end(context: ParseContext, index: int) -> int:
    """Returns the index after a title, taking in the "of design" of "head of design"."""
    sentence = context.sentence
    if sentence.key(index) != "of":
        return index
    referent = sentence[index + 1].referent
    if referent and sentence.key(index + 1) == NAME:
        is_field = sentence.key(index - 1) in _OF_A_FIELD and not referent.seems(Kind.PLACE | Kind.SCHOOL)
        ordinary = not referent.uuid and (referent.name.lower() in COMMON or is_field)
        if ordinary or (sentence.key(index + 2) in ("at", "for") and not referent.seems(Kind.SCHOOL)):
            referent.sure = False
            return index + 2
        return index
    stop = index + 1
    while stop < index + 4 and sentence.key(stop) != NAME and _is_modifier(context, stop):
        stop += 1
    return stop if stop > index + 1 and parts(sentence.key(stop - 1)) is not Part.ADJ else index


def _read_owners(context: ParseContext, description: Description) -> None:
    sentence, link = context.sentence, context.sentence.key(description.stop)
    if (
        link == ","
        and sentence.keys[description.stop + 1 : description.stop + 3] == [NAME, ")"]
        and nouns.is_role(description.heads[-1][0])
    ):
        link = "at"  # "(editor, Acme)"
    if link == "by" and "employed" in sentence.keys[: description.stop]:
        link = "at"
    if link not in _LINKS:
        return
    index = description.stop + 1
    if link == "of" and sentence.key(index) == "mine" and context.antecedents.speaker:
        description.owners, description.link, description.stop = [context.antecedents.speaker], "'s", index + 1
        return
    owners: list[Referent] = []
    while (named := context.name_at(index)) and (context.ends_phrase(named[1]) or not owners):
        if link == "of" and sentence.key(named[1]) == "'s" and context.ends_phrase(named[1] + 1):
            named = named[0], named[1] + 1  # "A friend of Ana's"
        if sentence.key(named[1]) in ("'s", "'") or (owners and context.phrases.is_verb(sentence.key(named[1]))):
            break
        owners.append(named[0])
        description.stop = named[1]
        if sentence.key(description.stop) != "and" or not context.phrases.noun(description.heads[-1][0]):
            break
        index = description.stop + 1
    if owners:
        description.owners, description.link = owners, link


def apply_description(
    context: ParseContext, referent: Referent, description: Description, modifiers: Modifiers, titles: bool = True
) -> list[Statement]:
    """Adds what the description states of `referent`. With `titles`, a job title with no employer is a fact too."""
    builder = context.builder
    stated: list[Statement | None] = []
    first, last = modifiers.words if any(modifiers.words) else (description.start, description.stop)
    modifiers = replace(modifiers, words=(min(first, description.start), max(last, description.stop)))
    if description.new:
        modifiers = replace(modifiers, adverbs=modifiers.adverbs | {"new"})
    if description.former:
        modifiers = replace(modifiers, tense=Tense.PAST)
    for noun, title in description.heads:
        role = nouns.is_role(noun) or nouns.is_role(noun.removesuffix("s"))
        kind = nouns.KINDS.get(noun) or (Kind.PERSON if role else None)
        # A firm may be called a "tour operator" or a "developer", and is no person for that.
        if kind and (not referent.kind & kind or (role and referent.seems(Kind.COMPANY))):
            continue
        titled = replace(modifiers, role=title) if role or noun in nouns.RANKS else modifiers
        is_kin = noun.isalpha() and not (role or kind or noun.endswith(("s", "children"))) and description.possessed
        titled = replace(titled, bare=description.possessed, wording=f"{{0}} is {{1}}'s {noun}" if is_kin else None)
        made = [
            builder.add(referent, _description_senses(context, description, noun, title), owner, titled)
            for owner in description.owners
        ]
        is_title = nouns.is_role(noun) and description.link in ("", "in", "on", "for")
        if titles and is_title and not (any(made) or description.possessed):
            at = description.last_noun, description.last_noun + 1
            made.append(builder.add(referent, builder.senses("has_role"), context.mentions.role(title), modifiers, at))
        if kind:
            referent.narrow(Kind.ORGANIZATION if kind is Kind.COMPANY else kind)
            referent.suggest(kind)
        referent.infer_gender(noun)
        stated += made
    if description.place:
        senses = builder.senses("lives_in") + builder.senses("located_in")
        stated.append(builder.add(referent, senses, description.place, Modifiers(words=modifiers.words)))
    return [statement for statement in stated if statement]


def _description_senses(context: ParseContext, description: Description, noun: str, title: str) -> Sequence[Sense]:
    builder, link = context.builder, description.link
    # A deputy head does not lead, and the town that is "home to Acme" is nobody's home.
    is_other = (noun, link) == ("home", "to") or any(word in _SECONDS for word in title.lower().split()[:-1])
    own = [] if is_other else context.phrases.noun(noun)
    if title.lower().endswith("parent company"):
        return [sense for sense in own if sense.relation and sense.relation.everyday_name != "parent_of"]
    kind = nouns.KINDS.get(noun)
    if link == "in" and kind and noun not in ("team", "division", "department", "unit"):
        return builder.senses("located_in")
    if not (nouns.is_role(noun) or nouns.is_role(noun.removesuffix("s"))):
        if link in ("at", "in", "on", "with", "for", "") and (noun, link) != ("friends", "with"):
            return [sense for sense in own if sense.relation and sense.relation.object is not Kind.PERSON]
        return own
    if link in ("in", "on"):
        return builder.senses("member_of", "team") + builder.senses("works_at", "company")
    if link == "for" and not description.indefinite and noun not in nouns.OFFICERS - {"manager"}:
        # "The tech lead for Checkout" names a charge, and no employer.
        return [*builder.senses("works_at", "known"), *(own if noun in nouns.RANKS else ())]
    if link in ("at", "for", "with"):
        return builder.senses("works_at", "known" if link == "with" else "")
    job = builder.senses("works_at", "" if noun in nouns.OFFICERS or " of " in title else "known")
    if " of " in title or link == "to":
        return job if link != "to" else own
    # "Ana's manager" is her boss, and "Acme's sales manager" works there.
    return [*own, *job] if link == "'s" or noun not in nouns.OFFICERS else [*job, *own]
