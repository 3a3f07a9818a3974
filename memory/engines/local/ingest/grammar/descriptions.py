"""Reads phrases that say what somebody is: "Ana's younger brother", "the former head of design at Acme"."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from memory.engines.local.ingest.grammar.modifiers import Manner
from memory.engines.local.ingest.grammar.pronouns import Antecedents
from memory.engines.local.ingest.grammar.sentence import NAME, Line
from memory.engines.local.ingest.grammar.statement_builder import Ledger
from memory.engines.local.ingest.lexicon import nouns
from memory.engines.local.ingest.lexicon.relations import Kind
from memory.engines.local.ingest.mentions import Actor, Cast
from memory.engines.local.ingest.relation_phrases import Phrasebook, Sense
from memory.engines.local.ingest.statements import Statement, Tense
from memory.english.words import ARTICLES, COMMON, FUNCTION_WORDS, POSSESSIVES

_MAX_MODIFIERS = 5
_MAX_HEADS = 3
_COPULAS = ("is", "was", "are")
_LINKS = ("of", "at", "for", "with", "in", "on", "to")
_PARTICIPLE_ADJECTIVES = ("owned", "registered", "licensed", "certified", "retired", "qualified", "beloved", "married")


@dataclass(slots=True)
class Description:
    stop: int
    # Each noun, and the title that it ends: ("engineer", "senior engineer").
    heads: list[tuple[str, str]] = field(default_factory=list)
    # Whose it is, and the word that says so: a preposition, "'s", or "" for "an Acme engineer".
    owners: list[Actor] = field(default_factory=list)
    link: str = ""
    place: Actor | None = None
    former: bool = False
    indefinite: bool = False
    possessed: bool = False


@dataclass(frozen=True, slots=True)
class Scene:
    """One sentence, and what is needed to read it."""

    line: Line
    book: Phrasebook
    cast: Cast
    antecedents: Antecedents
    ledger: Ledger

    def is_noun(self, word: str) -> bool:
        return word in nouns.KINDS or nouns.is_role(word.removesuffix("s")) or nouns.is_role(word) or self.relates(word)

    def relates(self, word: str) -> bool:
        return bool(self.book.noun(word))

    def name_at(self, index: int) -> tuple[Actor, int] | None:
        """The one meant by "Acme", "the Kestrel team" or "the company", and the index after it."""
        line = self.line
        definite = line.key(index) == "the"
        index += definite
        kind = nouns.KINDS.get(line.key(index + 1))
        if actor := line[index].actor if line.key(index) == NAME else None:
            if kind and (definite or kind is Kind.TEAM):
                actor.narrow(kind)
                return actor, index + 2
            return actor, index + 1
        if definite and line.key(index) in ("company", "firm", "startup", "business", "bank", "studio", "agency"):
            actor = self.antecedents.the(line, index, Kind.COMPANY)
            return (actor, index + 1) if actor and line.key(index + 1) != NAME else None
        return None

    def ends_phrase(self, index: int) -> bool:
        """Whether the name before `index` is whole, unlike those of "the Zoom call" and "Ana's car"."""
        item = self.line[index]
        if item.key in ("'s", "'", "-based", "-owned", "-born", "or", "/"):
            return False
        return not item.key[:1].isalnum() > (item.key in FUNCTION_WORDS) and (item.key != NAME or bool(item.times))


def read_description(scene: Scene, index: int) -> Description | None:
    line = scene.line
    start = index
    found = Description(index, indefinite=line.key(index) in ("a", "an"))
    if line.keys[index : index + 2] == ["one", "of"]:
        index += 2
    possessor = scene.name_at(index)
    if line.key(index) in POSSESSIVES:
        owner = scene.antecedents.resolve(line, index)
        found.owners, found.link, found.possessed, index = [owner] if owner else [], "'s", True, index + 1
    elif (
        possessor
        and line.keys[possessor[1] : possessor[1] + 3] == ["and", NAME, "'s"]
        and line.key(index - 1) in _COPULAS
    ):
        # "Is Ana and Ben's son". Elsewhere, it could be Ana together with Ben's son.
        found.owners = [possessor[0], *filter(None, [line[possessor[1] + 1].actor])]
        found.link, found.possessed, index = "'s", True, possessor[1] + 3
    elif possessor and line.key(possessor[1]) in ("'s", "'"):
        found.owners, found.link, found.possessed, index = [possessor[0]], "'s", True, possessor[1] + 1
    else:
        index += line.key(index) in ARTICLES
    while len(found.heads) < _MAX_HEADS and (stop := _read_head(scene, index, found)):
        found.stop = stop
        if line.key(stop) not in ("and", "&", "/"):
            break
        index = stop + 1 + (line.key(stop + 1) in ARTICLES)
    if not found.heads:
        return None
    speaker = scene.antecedents.speaker
    if speaker and line.key(start) == "our" and found.heads[-1][0].removesuffix("s") in nouns.HOUSEHOLD:
        found.owners = [speaker]
    if not (found.owners and found.possessed):
        _read_owners(scene, found)
    return found


def _read_head(scene: Scene, start: int, found: Description) -> int | None:
    """Modifiers and a noun; the index after them."""
    line, index, title_start = scene.line, start, start
    owner, after_owner, place, former = None, start, None, False
    while not _is_head(scene, index):
        item = line[index]
        if index - start >= _MAX_MODIFIERS or not _is_modifier(scene, index) or (found.heads and item.actor):
            return None
        if item.actor and line.key(index + 1) == "-based":
            place, index = item.actor, index + 1
        elif item.actor and item.actor.name.lower() not in COMMON:
            owner, after_owner = item.actor, index + 1
        former |= item.key in nouns.FORMER
        index += 1
        if (item.actor and item.actor is place) or item.key in nouns.FORMER or item.key == "new":
            title_start = index
    stop = _compound_end(scene, index)
    noun = "parent" if line.keys[stop - 2 : stop] == ["parent", "company"] else line.key(stop - 1)
    if nouns.is_role(noun) or noun in nouns.RANKS:
        stop = _field_end(scene, stop)
    # "An Acme spokesman" works there, while "a Python developer" only has a title.
    if owner and (owner.seems(Kind.ORGANIZATION) or noun in nouns.OFFICERS or not nouns.is_role(noun)):
        title_start = max(title_start, after_owner)
    else:
        owner = None
    found.heads.append((noun, line.words(title_start, stop)))
    found.former |= former
    found.place = place or found.place
    if owner and not found.possessed:
        found.owners = [owner]
    return stop


def _is_head(scene: Scene, index: int) -> bool:
    return scene.is_noun(scene.line.key(index))


def _is_modifier(scene: Scene, index: int) -> bool:
    key = scene.line.key(index)
    if key == NAME or key in _PARTICIPLE_ADJECTIVES or key in nouns.TITLE_WORDS:
        return True
    inflected = key.endswith(("ed", "s")) and "-" not in key and (key.endswith("ed") or scene.book.is_verb(key))
    return key[:1].isalnum() and not (key in FUNCTION_WORDS or key in nouns.UNREAL or inflected)


def _compound_end(scene: Scene, index: int) -> int:
    """The last noun is the one that counts: "product manager", "dog trainer", "chief risk officer"."""
    line = scene.line
    while True:
        reach = 3 if line.key(index) in nouns.RANKS or line.key(index) in nouns.KINDS else 1
        for following in range(index + 1, index + reach + 1):
            key = line.key(following)
            is_verb = key.endswith("s") and scene.book.is_verb(key)
            if _is_head(scene, following) and not is_verb and (following == index + 1 or nouns.is_role(key)):
                index = following
                break
            if key == NAME or not _is_modifier(scene, following):
                return index + 1
        else:
            return index + 1


def _field_end(scene: Scene, index: int) -> int:
    """Takes in the "of design" of "head of design"."""
    line = scene.line
    if line.key(index) != "of":
        return index
    actor = line[index + 1].actor
    if actor and line.key(index + 1) == NAME:
        ordinary = not actor.uuid and actor.name.lower() in COMMON
        if ordinary or (line.key(index + 2) in ("at", "for") and not actor.seems(Kind.SCHOOL)):
            actor.sure = False
            return index + 2
        return index
    stop = index + 1
    while stop < index + 4 and line.key(stop) != NAME and _is_modifier(scene, stop):
        stop += 1
    return stop if stop > index + 1 else index


def _read_owners(scene: Scene, found: Description) -> None:
    line, link = scene.line, scene.line.key(found.stop)
    if link == "," and line.keys[found.stop + 1 : found.stop + 3] == [NAME, ")"] and nouns.is_role(found.heads[-1][0]):
        link = "at"  # "(editor, Acme)"
    if link == "by" and "employed" in line.keys[: found.stop]:
        link = "at"
    if link not in _LINKS:
        return
    index = found.stop + 1
    if link == "of" and line.key(index) == "mine" and scene.antecedents.speaker:
        found.owners, found.link, found.stop = [scene.antecedents.speaker], "'s", index + 1
        return
    owners: list[Actor] = []
    while (named := scene.name_at(index)) and (scene.ends_phrase(named[1]) or not owners):
        if link == "of" and line.key(named[1]) == "'s" and scene.ends_phrase(named[1] + 1):
            named = named[0], named[1] + 1  # "A friend of Ana's"
        if line.key(named[1]) in ("'s", "'") or (owners and scene.book.is_verb(line.key(named[1]))):
            break
        owners.append(named[0])
        found.stop = named[1]
        if line.key(found.stop) != "and" or not scene.book.noun(found.heads[-1][0]):
            break
        index = found.stop + 1
    if owners:
        found.owners, found.link = owners, link


def describe(scene: Scene, actor: Actor, found: Description, manner: Manner, titles: bool = True) -> list[Statement]:
    """States what the description says of `actor`. With `titles`, a job title with no employer is a fact too."""
    ledger = scene.ledger
    stated: list[Statement | None] = []
    if found.former:
        manner = replace(manner, tense=Tense.PAST)
    for noun, title in found.heads:
        role = nouns.is_role(noun) or nouns.is_role(noun.removesuffix("s"))
        kind = nouns.KINDS.get(noun) or (Kind.PERSON if role else None)
        if kind and not actor.kind & kind:
            continue
        titled = replace(manner, role=title) if role or noun in nouns.RANKS else manner
        titled = replace(titled, bare=found.possessed)
        made = [ledger.state(actor, _senses(scene, found, noun, title), owner, titled) for owner in found.owners]
        if role and titles and not (any(made) or found.possessed) and found.link in ("", "in", "on"):
            made.append(ledger.state(actor, ledger.senses("has_role"), scene.cast.role(title), manner))
        if kind:
            actor.narrow(Kind.ORGANIZATION if kind is Kind.COMPANY else kind)
            actor.suggest(kind)
        actor.called(noun)
        stated += made
    if found.place:
        senses = ledger.senses("lives_in") + ledger.senses("located_in")
        stated.append(ledger.state(actor, senses, found.place, Manner()))
    return [statement for statement in stated if statement]


def _senses(scene: Scene, found: Description, noun: str, title: str) -> Sequence[Sense]:
    ledger, link = scene.ledger, found.link
    own = scene.book.noun(noun)
    if title.lower().endswith("parent company"):
        return [sense for sense in own if sense.relation and sense.relation.meaning != "parent_of"]
    kind = nouns.KINDS.get(noun)
    if link == "in" and kind and noun not in ("team", "division", "department", "unit"):
        return ledger.senses("located_in")
    if not (nouns.is_role(noun) or nouns.is_role(noun.removesuffix("s"))):
        if link in ("at", "in", "on", "with", "for", "") and (noun, link) != ("friends", "with"):
            return [sense for sense in own if sense.relation and sense.relation.object is not Kind.PERSON]
        return own
    if link in ("in", "on"):
        return ledger.senses("member_of", "team") + ledger.senses("works_at", "company")
    if link in ("at", "for", "with"):
        return ledger.senses("works_at", "known" if link == "with" else "")
    job = ledger.senses("works_at", "" if noun in nouns.OFFICERS or " of " in title else "known")
    if " of " in title or link == "to":
        return job if link != "to" else own
    # "Ana's manager" is her boss, and "Acme's sales manager" works there.
    return [*own, *job] if link == "'s" or noun not in nouns.OFFICERS else [*job, *own]
