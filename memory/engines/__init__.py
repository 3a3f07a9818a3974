"""What drives the ingest and ask loops: rules in `local`, or a language model in `llm`."""
