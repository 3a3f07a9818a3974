"""The engines by name. Nothing else tells them apart, so a new one is added here."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from memory.common.errors import BadInput
from memory.loops.engine import ChosenEngine, Driver
from memory.options import Credentials, Options
from store.jobs import Engine


class _Provider(NamedTuple):
    """The environment variables that say where a language model is, and hold its key."""

    key_variable: str
    url_variable: str


class _Registration(NamedTuple):
    kind: Engine
    # Each imports its engine as it runs, since that takes up to seconds and a process needs only one.
    load_driver: Callable[[Options], Driver]
    provider: _Provider | None = None


def _load_local(_: Options) -> Driver:
    from memory.engines.local.driver import LocalDriver

    return LocalDriver()


def _load_claude(options: Options) -> Driver:
    from memory.engines.llm.anthropic import AnthropicModel
    from memory.engines.llm.driver import LlmDriver

    return LlmDriver(AnthropicModel(options.loops, options.credentials))


_ENGINES = {
    "local": _Registration(Engine.LOCAL, _load_local),
    "claude": _Registration(Engine.CLAUDE, _load_claude, _Provider("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL")),
}


def choose_engine(options: Options) -> ChosenEngine:
    engine = _ENGINES[options.loops.engine]
    return ChosenEngine(engine.kind, partial(engine.load_driver, options), engine.provider and options.loops.model)


def read_credentials(name: str, environment: Mapping[str, str]) -> Credentials:
    """Reads only the named engine's variables: a key that happens to be set must not send anything anywhere."""
    if (provider := _ENGINES[name].provider) is None:
        return Credentials()
    if not (key := environment.get(provider.key_variable, "").strip()):
        raise BadInput(
            f"The {name} engine needs {provider.key_variable}. Set it, or use --engine local, which needs no key."
        )
    return Credentials(key, environment.get(provider.url_variable) or None)
