import socket
import subprocess
import sys
from importlib.metadata import version

import pytest
from graphql import build_schema

from memory.common.errors import BadInput
from server.cli import main
from server.listening import bind
from server.settings import load_settings


def run(*arguments):
    """The exit status, or the message that stands for a failure."""
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    return ended.value.code


@pytest.fixture(autouse=True)
def logging_left_alone(monkeypatch):
    monkeypatch.setattr("server.serving.configure_logging", lambda _: None)


def test_version(capsys):
    assert run("--version") == 0
    assert capsys.readouterr().out == f"everwas {version('everwas')}\n"


def test_schema_prints_sdl(capsys):
    assert run("schema") == 0
    assert "upsertTriples" in build_schema(capsys.readouterr().out).mutation_type.fields


def test_help_gives_examples_and_imports_nothing_heavy():
    script = "import sys, server.cli as c\ntry: c.main(['--help'])\nfinally: print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "everwas serve --demo" in done.stdout
    assert not {"strawberry", "numpy", "pydantic", "anthropic", "openai", "uvicorn"} & set(done.stderr.split())


def test_a_bad_flag_is_named():
    assert run("serve", "--engine", "other") == "Error: --engine: Input should be 'local', 'claude' or 'openai'."


def test_a_store_that_cannot_be_opened(tmp_path):
    assert "does not exist" in run("serve", "--port", 0, "--store", tmp_path / "missing" / "a.db")
    assert "No store handles" in run("serve", "--port", 0, "--store", "other://store.invalid")


def test_a_message_cannot_drive_the_terminal(tmp_path):
    assert "/ [2J.db" in run("compact", "--store", tmp_path / "\x1b[2J.db")


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in run("serve", "--port", port, "--store", tmp_path / "a.db")


def test_only_loopback_is_bound_without_credentials():
    with pytest.raises(BadInput, match="--no-auth"):
        bind(load_settings(host="0.0.0.0", port=0))
    for flags in ({"no_auth": True}, {"jwt_secret": "s" * 32}):
        with bind(load_settings(host="0.0.0.0", port=0, **flags)) as bound:
            assert bound.getsockname()[0] == "0.0.0.0"
