"""Extracts facts from an episode by rules. The parser is pure; only `engine` and `used_relations` touch the store."""

from memory.engines.local.ingest.extract import extract

__all__ = ["extract"]
