"""Extracts facts from an episode by rules. The parser is pure; only `engine` and `used_relations` touch the store."""

from memory.local.ingest.engine import extract

__all__ = ["extract"]
