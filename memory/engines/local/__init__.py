"""The engine that needs no model: ingest and ask by rules."""
