"""The `api` fixture: runs GraphQL against the schema in process."""
