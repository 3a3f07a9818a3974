"""What the model is told, a file for each task."""

from importlib.resources import files

ASK, INGEST, COMMUNITY, LAST_TURN, CUT_OFF = (
    (files(__name__) / f"{name}.md").read_text(encoding="utf-8").strip()
    for name in ("ask", "ingest", "community", "last_turn", "cut_off")
)
ASK_COMPACT = (files(__name__) / "ask_compact.md").read_text(encoding="utf-8").strip()
