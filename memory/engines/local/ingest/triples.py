"""Turns a statement into a triple, with a sentence that states that fact alone."""

from collections.abc import Mapping

from memory.common.errors import BadInput
from memory.common.names import default_sentence, fold, relation_words
from memory.common.triple import Triple
from memory.common.values import parse_value, stand_in_uuid
from memory.engines.local.ingest.mentions import Referent
from memory.engines.local.ingest.relations import Relation
from memory.engines.local.ingest.statements import Statement
from memory.engines.local.ingest.values import Reading
from store.records import Entity, Fact, ValueType


def triple_of(statement: Statement, entities: Mapping[Referent, Entity], like: Fact | None) -> Triple:
    """Returns the triple without its dates, in the direction and the spelling of `like`, a fact that it restates."""
    subject, relation = entities[statement.subject], statement.relation.name
    if reading := statement.object.value:
        written = like.value.written if like and like.value else reading.text
        stored = f"{written} {reading.unit or ''}".rstrip()
        sentence = _sentence(statement, subject.name, statement.object.name if written == reading.text else stored)
        return Triple(
            subject=subject.name,
            subject_id=subject.uuid,
            relation=relation,
            object=written,
            value_type=reading.type,
            unit=reading.unit,
            pinned=statement.relation.pinned or None,
            sentence=None if sentence == default_sentence(subject.name, relation, stored) else sentence,
        )
    source, target = (entities[referent] for referent in statement.ends)
    if like and like.source == target.uuid:
        source, target = target, source  # A marriage is one fact, whoever is named first.
    sentence = _sentence(statement, subject.name, entities[statement.object].name)
    return Triple(
        subject=source.name,
        subject_id=source.uuid,
        relation=relation,
        object=target.name,
        object_id=target.uuid,
        # The default sentence follows a renamed entity, so it is kept where it is as good.
        sentence=None if sentence == default_sentence(source.name, relation, target.name) else sentence,
        attributes=statement.attributes,
    )


def value_key(source: str, relation: Relation, reading: Reading) -> str:
    """Returns what equal values share. If pinned, a plural is its singular: a "peanut allergy" is to "peanuts"."""
    text = reading.text.removesuffix("s") if relation.pinned and reading.type is ValueType.TEXT else reading.text
    try:
        return stand_in_uuid(source, fold(relation.name), parse_value(reading.type, text, reading.unit))
    except BadInput:
        return ""  # The write refuses it, and says why.


def _sentence(statement: Statement, subject: str, other: str) -> str | None:
    relation, everyday = statement.relation, statement.relation.everyday
    if wording := statement.wording:
        return wording.format(subject, other)
    if relation.noun:
        return f"{subject}'s {relation.noun} is {other}"
    if everyday is None:
        return None
    if everyday.name == "has_role":
        other = _with_article(other)
    plain = everyday.says.format(subject, other) or f"{subject} {relation_words(everyday.name)} {other}"
    return f"{plain} as {_with_article(statement.role)}" if statement.role else plain


def _with_article(title: str) -> str:
    """Gives "an editor" and "a nurse", but "CTO" and "head of design"."""
    is_common = title[0].islower() and " of " not in title and title not in ("head", "lead", "chair", "president")
    return f"{'an' if title[0] in 'aeio' else 'a'} {title}" if is_common else title
