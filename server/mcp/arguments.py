"""The tools' arguments. Their descriptions are written for a model, and they take what models really send."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from memory.common.errors import BadInput, quoted
from store.records import ValueType

_PROBLEMS_IN_MESSAGE = 10
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def snake_case(name: str) -> str:
    return _CAPITAL.sub("_", name).lower()


def _as_text(value: object) -> object:
    return json.dumps(value) if isinstance(value, bool | int | float) else value


def _as_capitals(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


def _as_list(value: object) -> object:
    """Takes one item for a list of one, and a list that was written as JSON in a string."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, list) else [value]


Text = Annotated[str, BeforeValidator(_as_text)]
Ids = Annotated[list[Text], BeforeValidator(_as_list)]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def read(cls, sent: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(sent)
        except ValidationError as error:
            problems = [cls._explained(problem) for problem in error.errors()[:_PROBLEMS_IN_MESSAGE]]
            raise BadInput(" ".join(problems)) from None

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, sent: Any) -> Any:
        """Some models fill in every field, with null or an empty string for those that they do not need."""
        if not isinstance(sent, dict):
            return sent
        required = {name for name, field in cls.model_fields.items() if field.is_required()}
        given = {snake_case(name): value for name, value in sent.items() if value is not None}
        return {name: value for name, value in given.items() if value != "" or name in required}

    @classmethod
    def _explained(cls, problem: Any) -> str:
        *path, last = problem["loc"]
        holder = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
        if problem["type"] == "extra_forbidden":
            known = ", ".join((FactArgument if path else cls).model_fields)
            return f"{holder or 'This tool'} takes no {quoted(last)}. It takes {known}."
        place = f"{holder}[{last}]" if isinstance(last, int) else f"{holder}.{last}".removeprefix(".")
        if problem["type"] == "missing":
            return f"{place} is missing. Give it."
        if problem["type"] == "model_type":
            return f'{place} is not an object. Send one with "subject", "relation" and "object".'
        return f"{place}: {problem['msg']}."


class FactArgument(Arguments):
    """The fields of the API's TripleInput."""

    subject: Text = Field(
        description='Who or what it is about. Write "I" for the user, in any language and even if you know their name. '
        'Call others by the name that memory already has, such as "Ana", and not "my sister".'
    )
    relation: Text = Field(
        description="A short English snake_case name: lives_in, works_at, likes, dislikes, allergic_to, follows_diet, "
        "has_instruction, sibling_of, salary. Reuse the exact name that recall or history shows for the same kind of "
        "fact, or a change will not end the old one."
    )
    object: Text = Field(
        description="One name or one value, never a list or a sentence. Spell it as memory does, if it has it. "
        "A NUMBER is digits alone, and a DATE is 2024, 2024-03 or 2024-03-15."
    )
    value_type: Annotated[ValueType, BeforeValidator(_as_capitals)] | None = Field(
        None,
        description="Set it unless the object is a named person, place, organization or thing. TEXT: a food, an "
        "allergy, a status, a phone number. NUMBER: an amount. DATE: a birthday or a deadline. BOOLEAN: true or false.",
    )
    unit: Text | None = Field(None, description="The currency or measure of a NUMBER, such as EUR or kg.")
    fact: Text | None = Field(
        None,
        description="This fact alone as one short sentence in the user's language, with names and no pronouns: "
        '"Ana lives in Porto". Leave out earlier values, and words such as "now".',
    )
    quote: Text | None = Field(
        None,
        description="The words of `text` that state this fact, and no more, copied exactly. Always give it: these "
        "words are what is marked when the fact ends, and erased when it is forgotten. Quotes may overlap.",
    )
    replaces: bool | None = Field(
        None,
        description="true if it takes the place of ALL the subject's earlier facts of this relation: a move, a new "
        "job, price, status or favourite. Leave it out where several hold at once, as with likes or allergies.",
    )
    pinned: bool | None = Field(
        None,
        description="true for what must never be missed: an allergy, a medical condition, a diet, or a standing "
        "instruction to you. Every recall then shows it, if it is about the user.",
    )
    valid_at: Text | None = Field(
        None,
        description="When it became true, only if the user said so, and no more exactly than they did: 2021, 2021-03 "
        'or 2021-03-15. Work out "last year" from today\'s date. A birthday or deadline goes in `object` instead.',
    )
    invalid_at: Text | None = Field(
        None,
        description='When it stopped or will stop being true, only if the user said so: a date, or "now". With no '
        "valid_at, it ends the stored fact of this subject, relation and object.",
    )
    subject_type: Text | None = Field(None, description="A label for the subject, such as Person.")
    object_type: Text | None = Field(None, description="A label for an object that is no value, such as City.")
    confidence: float | None = Field(None, description="Rarely needed. From 0 to 1, if the user was unsure.")
    subject_id: Text | None = Field(None, description="Rarely needed. An id to tell the subject from a namesake.")
    object_id: Text | None = Field(None, description="Rarely needed. An id to tell the object from a namesake.")
    uuid: Text | None = Field(
        None,
        description="Rarely needed. The id of a stored fact with this same subject, relation and object, to update it.",
    )
    attributes: dict[str, Any] | None = Field(None, description="Rarely needed. Undated data about the fact.")
    episode_uuids: Ids = Field([], description="Rarely needed. The ids of stored episodes that also say it.")
    fact_embedding: list[float] | None = Field(None, description="Leave it out. A vector from the server's model.")

    @model_validator(mode="before")
    @classmethod
    def _typed_by_json(cls, sent: Any) -> Any:
        """An object that is a JSON number or boolean is a value of that type, unless another is named."""
        if not isinstance(sent, dict) or sent.get("value_type") or sent.get("valueType"):
            return sent
        value_type = {bool: ValueType.BOOLEAN, int: ValueType.NUMBER, float: ValueType.NUMBER}
        return {**sent, "value_type": value_type.get(type(sent.get("object")))}


class Remember(Arguments):
    text: Text = Field(description="What the user said, in their own words and language. Do not summarize it.")
    facts: Annotated[list[FactArgument], BeforeValidator(_as_list)] | None = Field(
        None,
        description="Each fact that the text states. [] keeps only the text. If this is left out, the server reads "
        "the text itself, and may miss facts that you would find.",
    )
    said_at: Text | None = Field(
        None, description="When it was said, only if that is not now: 2024-03-15 or 2024-03-15T09:30:00+01:00."
    )


class Timed(Arguments):
    valid_at: Text | None = Field(
        None, description="Only for a past or future time: give what was true then. 2021, 2021-03 or 2021-03-15."
    )
    known_at: Text | None = Field(None, description="Rarely needed. Use only what had been stored by this time.")


class Recall(Timed):
    query: Text = Field(description='The user\'s message, or a few words on the topic. "" gives only the profile.')


class Ask(Timed):
    question: Text = Field(description='One question in plain words. "I" and "my" mean the user.')


class History(Arguments):
    name: Text = Field(description='A person, place, organization or thing, by name or id. "I" is the user.')
    relation: Text | None = Field(None, description="Give only this relation, such as lives_in.")


class Correct(Arguments):
    id: Text = Field(description="The fact's id, from recall, history or remember.")
    valid_at: Text | None = Field(
        None, description='When it really began: 2021, 2021-03 or 2021-03-15. "none" takes the start away.'
    )
    invalid_at: Text | None = Field(
        None, description='When it stopped being true: a date, or "now". "none" takes the end away.'
    )
    never_true: bool | None = Field(
        None, description="true if it was a mistake, and wrong all along. false undoes that."
    )


class Forget(Arguments):
    ids: Ids = Field(description="The ids of facts or episodes, from recall, history or remember.")
