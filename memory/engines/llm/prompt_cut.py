"""Notices when Ollama has cut a prompt to fit its context, which only its count of the prompt's tokens betrays."""

import re
from collections.abc import Iterable, Sequence

from memory.common.errors import ModelUnavailable
from memory.engines.llm.chat_model import Message, Reply, Task, UserMessage

OLLAMA_FINGERPRINT = "fp_ollama"
_WORD = re.compile(r"\w+")


def require_whole_prompt(task: Task, messages: Sequence[Message], tokens_read: int) -> None:
    if 0 < tokens_read < (fewest := _fewest_tokens(task, messages)):
        raise ModelUnavailable(
            f"Ollama read only {tokens_read:,} tokens of a prompt that has at least {fewest:,}. "
            "Start it with a larger context, such as OLLAMA_CONTEXT_LENGTH=16384."
        )


def _fewest_tokens(task: Task, messages: Sequence[Message]) -> int:
    """A word is at least one token. Once a conversation has had a reply, its opening has been counted exactly."""
    for place, message in enumerate(messages):
        if isinstance(message, Reply):
            counted: int = message.native.prompt_tokens
            return counted + _words(text for later in messages[place:] for text in _texts(later))
    fixed = _words([task.system, *(tool.description for tool in task.tools)])
    return fixed + _words(text for message in messages for text in _texts(message))


def _texts(message: Message) -> Sequence[str]:
    if isinstance(message, UserMessage):
        return [*message.texts, *(result.content for result in message.results)]
    return [message.text]


def _words(texts: Iterable[str]) -> int:
    return sum(len(_WORD.findall(text)) for text in texts)
