"""What the model is told, a file for each task."""

from importlib.resources import files

ASK, INGEST, COMMUNITY, LAST_TURN, CUT_OFF = (
    (files(__name__) / f"{name}.md").read_text(encoding="utf-8").strip()
    for name in ("ask", "ingest", "community", "last_turn", "cut_off")
)
INGEST_COMPACT, MEND = (
    (files(__name__) / f"{name}.md").read_text(encoding="utf-8").strip() for name in ("ingest_compact", "mend")
)
