"""Extracts facts from an episode by rules. The parser is pure; only `engine` touches a run."""
