"""Which key goes where. Nothing here makes a request."""

import pytest

from memory.common.errors import BadInput
from server.settings import load_settings

LOCAL = "http://localhost:11434/v1"


@pytest.fixture
def credentials(monkeypatch):
    def read(engine="openai", **variables):
        for name, value in {"EVERWAS_MODEL": "m", "OPENAI_API_KEY": "openai-key", **variables}.items():
            monkeypatch.setenv(name, value)
        return load_settings(engine=engine).memory.credentials

    return read


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("", "openai-key"),
        ("https://api.openai.com/v1", "openai-key"),
        ("https://eu.api.openai.com/v1", "openai-key"),
        (LOCAL, None),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example/v1", None),
        ("https://api.openai.com@models.example/v1", None),
        ("https://models.example/api.openai.com", None),
    ],
)
def test_openais_key_is_only_for_openai(credentials, url, key):
    assert credentials(EVERWAS_MODEL_URL=url).api_key == key


def test_the_engines_own_key_comes_first_and_is_never_shown(credentials):
    assert credentials(EVERWAS_MODEL_KEY=" own-key\n").api_key == "own-key"
    assert "own-key" not in repr(load_settings(engine="openai"))


def test_no_other_engine_takes_these_keys_or_this_url(credentials):
    assert credentials("local", EVERWAS_MODEL_KEY="own-key", EVERWAS_MODEL_URL=LOCAL).api_key is None
    claude = credentials("claude", ANTHROPIC_API_KEY="claude-key")
    assert (claude.api_key, claude.base_url) == ("claude-key", None)


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"EVERWAS_MODEL": ""}, "needs EVERWAS_MODEL"),
        ({"OPENAI_API_KEY": ""}, "Set EVERWAS_MODEL_KEY or OPENAI_API_KEY"),
        ({"OPENAI_BASE_URL": LOCAL}, "does not follow it"),
        ({"EVERWAS_MODEL_URL": "hush:11434"}, "EVERWAS_MODEL_URL must be a URL"),
        ({"EVERWAS_MODEL_URL": "http://hush:port/v1"}, "EVERWAS_MODEL_URL must be a URL"),
        ({"EVERWAS_MODEL_KEY": "hush…"}, "EVERWAS_MODEL_KEY has a character"),
    ],
)
def test_a_setting_that_cannot_work_is_named_at_start(credentials, variables, words):
    with pytest.raises(BadInput, match=words) as refused:
        credentials(**variables)
    assert "hush" not in refused.value.message
