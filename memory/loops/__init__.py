"""The ingest and ask loops: their tools, their steps, and the jobs that run them."""
