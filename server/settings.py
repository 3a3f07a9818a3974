"""Fills in the options from flags and EVERWAS_ variables. Each `setting(...)` field, at any depth, is a variable."""

import os
from collections.abc import Iterator
from dataclasses import Field, fields, is_dataclass, replace
from functools import cache
from typing import Annotated, Any, TypeVar, get_origin, get_type_hints

import pydantic
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from memory.common.errors import BadInput
from memory.engines.registry import read_credentials
from server.options import Settings

PREFIX = "EVERWAS_"
T = TypeVar("T")


class _Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, protected_namespaces=())


def load_settings(**flags: object) -> Settings:
    """A flag overrides its variable, unless it is None."""
    return with_credentials(load_without_credentials(**flags))


def load_without_credentials(**flags: object) -> Settings:
    given: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    try:
        read = _model()(**given)
    except pydantic.ValidationError as error:
        # Only the names and the rules: a value may be a secret.
        problems = (f"{_place(problem['loc'], given)}: {problem['msg']}." for problem in error.errors())
        raise BadInput(" ".join(problems).replace("Value error, ", "")) from None
    except SettingsError as error:
        raise BadInput(f"A setting cannot be read: {error}.") from None
    values = dict(read)
    if "job_attempts" in read.model_fields_set and "job_outage_hours" not in read.model_fields_set:
        # Whoever sets only the attempts means them as the limit, in an outage too.
        values["job_outage_hours"] = 0.0
    return _build(Settings, values)


def with_credentials(settings: Settings) -> Settings:
    credentials = read_credentials(settings.memory.loops, os.environ)
    return replace(settings, memory=replace(settings.memory, credentials=credentials))


def sections(options: Any = Settings) -> Iterator[tuple[type, list[tuple["Field[Any]", Any]]]]:
    """Each options class, with its settings and their types."""
    hints = get_type_hints(options, include_extras=True)
    if declared := [(field, hints[field.name]) for field in fields(options) if "description" in field.metadata]:
        yield options, declared
    for field in fields(options):
        if is_dataclass(hints[field.name]):
            yield from sections(hints[field.name])


def variable(name: str) -> str:
    return PREFIX + name.upper()


@cache
def _model() -> type[BaseSettings]:
    declared = [pair for _, pairs in sections() for pair in pairs]
    definitions: dict[str, Any] = {field.name: (_readable(hint), field.default) for field, hint in declared}
    if len(definitions) < len(declared):
        raise TypeError("Two options have the same name, and so the same variable.")
    return pydantic.create_model("Environment", __base__=_Environment, **definitions)


def _readable(hint: Any) -> Any:
    """A tuple is written with commas, a list as JSON, and a bare number is never negative."""
    if get_origin(hint) is tuple:
        return Annotated[hint, NoDecode, pydantic.BeforeValidator(_split)]
    if hint in (int, float):
        return Annotated[hint, pydantic.Field(ge=0)]
    return hint


def _split(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _build(options: type[T], values: dict[str, Any]) -> T:
    hints = get_type_hints(options)
    arguments = {}
    for field in fields(options):  # type: ignore[arg-type]
        if "description" in field.metadata:
            arguments[field.name] = values[field.name]
        elif is_dataclass(hints[field.name]):
            arguments[field.name] = _build(hints[field.name], values)
    return options(**arguments)


def _place(location: tuple[int | str, ...], flags: dict[str, Any]) -> str:
    name, *inner = location
    source = f"--{name}".replace("_", "-") if name in flags else variable(str(name))
    return source + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in inner)
