import pytest

from memory.common.errors import BadInput
from memory.options import Options
from server.options import Settings
from server.reference import PAGE, settings_page
from server.settings import load_settings


def test_with_nothing_set_every_option_has_its_default():
    assert load_settings() == Settings(memory=Options())


def test_memorys_options_are_variables_at_any_depth(monkeypatch):
    monkeypatch.setenv("EVERWAS_CACHE_MB", "7")
    monkeypatch.setenv("EVERWAS_MAX_BATCH_ITEMS", "12")
    monkeypatch.setenv("EVERWAS_EMBEDDER", "none")
    options = load_settings().memory
    assert (options.cache_mb, options.limits.max_batch_items, options.embedding.embedder) == (7, 12, "none")


def test_a_flag_overrides_its_variable_and_an_empty_variable_is_unset(monkeypatch):
    monkeypatch.setenv("EVERWAS_PORT", "9001")
    monkeypatch.setenv("EVERWAS_STORE", "")
    assert load_settings(port=None).serve.port == 9001
    assert load_settings(port=0).serve.port == 0
    assert load_settings().store == "everwas.db"


def test_origins_are_written_with_commas(monkeypatch):
    monkeypatch.setenv("EVERWAS_ORIGINS", "https://App.example/, http://localhost:5173")
    assert load_settings().access.origins == ("https://app.example", "http://localhost:5173")


def test_an_anthropic_key_is_read_only_for_the_claude_engine(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://models.invalid")
    assert load_settings().memory.credentials.api_key is None
    settings = load_settings(engine="claude")
    assert settings.memory.credentials.api_key == "dummy-key"
    assert settings.memory.credentials.base_url == "http://models.invalid"
    assert "dummy-key" not in repr(settings)


def test_the_claude_engine_needs_a_key():
    with pytest.raises(BadInput, match="ANTHROPIC_API_KEY"):
        load_settings(engine="claude")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "70000"),
        ("WORKERS", "0"),
        ("CACHE_MB", "-1"),
        ("ENGINE", "hush"),
        ("ORIGINS", "app.example"),
        ("JWT_SECRET", "hush"),
        ("JWKS_URL", "file:///hush"),
        ("API_KEYS", "hush"),
        ("API_KEYS", '{"key": "hush"}'),
        ("API_KEYS", '[{"key": "hush", "groups": ["a"], "role": "owner"}]'),
        ("API_KEYS", '[{"key": "hush", "groups": ["a b"], "role": "read"}]'),
        ("API_KEYS", '[{"key": "hush", "role": "read"}]'),
        ("API_KEYS", '[{"key": "", "groups": ["a"], "role": "read"}]'),
        (
            "API_KEYS",
            '[{"key": "hush", "groups": ["a"], "role": "read"}, {"key": "hush", "groups": [], "role": "read"}]',
        ),
    ],
)
def test_a_bad_value_is_named_and_never_shown(monkeypatch, name, value):
    monkeypatch.setenv(f"EVERWAS_{name}", value)
    with pytest.raises(BadInput, match=f"EVERWAS_{name}") as refused:
        load_settings()
    assert "hush" not in refused.value.message


def test_the_reference_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == settings_page(), "Run `python -m server.reference`."
