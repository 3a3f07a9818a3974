"""The engines by name. Nothing else tells them apart, so a new one is added here."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from memory.engines.credentials import claude_credentials, openai_credentials
from memory.loops.engine import ChosenEngine, Driver
from memory.options import CLAUDE_MODEL, Credentials, LoopOptions, Options
from store.jobs import Engine

# Engines are imported as they are loaded, since that takes up to seconds and a process needs only one.
if TYPE_CHECKING:
    from memory.engines.llm.chat_model import ChatModel


class _Provider(NamedTuple):
    kind: Engine
    read_credentials: Callable[[LoopOptions, Mapping[str, str]], Credentials]
    load_adapter: Callable[[], Callable[[str, LoopOptions, Credentials], "ChatModel"]]
    default_model: str = ""


def _anthropic_adapter() -> Callable[[str, LoopOptions, Credentials], "ChatModel"]:
    from memory.engines.llm.anthropic import AnthropicModel

    return AnthropicModel


def _openai_adapter() -> Callable[[str, LoopOptions, Credentials], "ChatModel"]:
    from memory.engines.llm.openai import OpenAiModel

    return OpenAiModel


# Every engine but `local`, which has no model.
_PROVIDERS = {
    "claude": _Provider(Engine.CLAUDE, claude_credentials, _anthropic_adapter, CLAUDE_MODEL),
    "openai": _Provider(Engine.OPENAI_COMPATIBLE, openai_credentials, _openai_adapter),
}


def choose_engine(options: Options) -> ChosenEngine:
    if provider := _PROVIDERS.get(options.loops.engine):
        return ChosenEngine(provider.kind, partial(_load_llm_driver, options), _model_name(options.loops))
    return ChosenEngine(Engine.LOCAL, _load_local_driver, None)


def read_credentials(loops: LoopOptions, environment: Mapping[str, str]) -> Credentials:
    """Reads only the chosen engine's variables: a key that happens to be set must not send anything anywhere."""
    provider = _PROVIDERS.get(loops.engine)
    return provider.read_credentials(loops, environment) if provider else Credentials()


def open_model(options: Options) -> "ChatModel":
    """The language model of an engine that has one."""
    adapter = _PROVIDERS[options.loops.engine].load_adapter()
    return adapter(_model_name(options.loops), options.loops, options.credentials)


async def probe_model(options: Options) -> str:
    """Says what the engine's model was seen to do. Raises ModelUnavailable, with what to change, if it cannot serve."""
    from memory.engines.llm.probe import probe

    model = open_model(options)
    try:
        return await probe(model, options.loops)
    finally:
        await model.close()


def _model_name(loops: LoopOptions) -> str:
    return loops.model or _PROVIDERS[loops.engine].default_model


def _load_local_driver() -> Driver:
    from memory.engines.local.driver import LocalDriver

    return LocalDriver()


def _load_llm_driver(options: Options) -> Driver:
    from memory.engines.llm.driver import LlmDriver

    return LlmDriver(open_model(options))
