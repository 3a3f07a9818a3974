"""Ranks records by their words and their meaning, in this process, and so the same way on every store."""
