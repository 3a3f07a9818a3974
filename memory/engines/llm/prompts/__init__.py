"""What the model is told, a file for each task."""

from importlib.resources import files


def _prompt(name: str) -> str:
    return (files(__name__) / f"{name}.md").read_text(encoding="utf-8").strip()


ASK, ASK_COMPACT = _prompt("ask"), _prompt("ask_compact")
INGEST, INGEST_COMPACT, MEND = _prompt("ingest"), _prompt("ingest_compact"), _prompt("mend")
COMMUNITY, LAST_TURN, CUT_OFF = _prompt("community"), _prompt("last_turn"), _prompt("cut_off")
