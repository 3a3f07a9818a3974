"""Turns the EVERWAS_LIVE_ variables, which only the live suite reads, into the settings of a server."""

import os

LIVE_PREFIX = "EVERWAS_LIVE_"
_RENAMED = {
    "claude": {"KEY": "ANTHROPIC_API_KEY", "URL": "ANTHROPIC_BASE_URL"},
    "openai": {"KEY": "EVERWAS_MODEL_KEY", "URL": "EVERWAS_MODEL_URL"},
}


def live_environment():
    """Empty unless there is a key. Any other EVERWAS_LIVE_NAME stands for EVERWAS_NAME."""
    given = {
        name.removeprefix(LIVE_PREFIX): value for name, value in os.environ.items() if name.startswith(LIVE_PREFIX)
    }
    if not given.get("KEY"):
        return {}
    # With a default, a key could go to a provider that it is not for.
    assert given.get("ENGINE") in _RENAMED, "Set EVERWAS_LIVE_ENGINE to claude or openai."
    return {_RENAMED[given["ENGINE"]].get(name, f"EVERWAS_{name}"): value for name, value in given.items()}
