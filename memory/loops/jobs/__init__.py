"""The durable queue of ingest jobs, and the worker that runs them."""
