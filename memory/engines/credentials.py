"""Finds where each engine's model is, and the key that may be sent there."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from memory.common.errors import BadInput
from memory.options import Credentials, LoopOptions

_OPENAI_HOST = "api.openai.com"


def claude_credentials(_: LoopOptions, environment: Mapping[str, str]) -> Credentials:
    if not (key := _checked_key("ANTHROPIC_API_KEY", environment.get("ANTHROPIC_API_KEY", ""))):
        raise BadInput("The claude engine needs ANTHROPIC_API_KEY. Set it, or use --engine local, which needs no key.")
    url = environment.get("ANTHROPIC_BASE_URL")
    return Credentials(key, _checked_url("ANTHROPIC_BASE_URL", url) if url else None, "ANTHROPIC_API_KEY")


def openai_credentials(loops: LoopOptions, environment: Mapping[str, str]) -> Credentials:
    if not loops.model:
        raise BadInput("The openai engine needs EVERWAS_MODEL. Set it to your provider's name for the model.")
    if not loops.model_url and environment.get("OPENAI_BASE_URL"):
        # Going on would send texts, and perhaps another provider's key, to OpenAI.
        raise BadInput("OPENAI_BASE_URL is set, but Everwas does not follow it. Name the API in EVERWAS_MODEL_URL.")
    url = _checked_url("EVERWAS_MODEL_URL", loops.model_url or f"https://{_OPENAI_HOST}/v1")
    key = _checked_key("EVERWAS_MODEL_KEY", loops.model_key.get_secret_value() if loops.model_key else "")
    if key or not _is_openai(url):
        return Credentials(key, url)
    if key := _checked_key("OPENAI_API_KEY", environment.get("OPENAI_API_KEY", "")):
        return Credentials(key, url, "OPENAI_API_KEY")
    raise BadInput(
        "OpenAI needs a key. Set EVERWAS_MODEL_KEY or OPENAI_API_KEY, or name another server in EVERWAS_MODEL_URL."
    )


def _is_openai(url: str) -> bool:
    """Its regional hosts, such as eu.api.openai.com, are its own too."""
    parts = urlsplit(url)
    return parts.scheme == "https" and f".{parts.netloc}".lower().endswith(f".{_OPENAI_HOST}")


def _checked_url(variable: str, url: str) -> str:
    url = url.strip()
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return url
    except ValueError:
        pass
    raise BadInput(f"{variable} must be a URL that starts with http:// or https://.")


def _checked_key(variable: str, key: str) -> str | None:
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise BadInput(f"{variable} has a character that no key has. Copy it again.")
    return key or None
