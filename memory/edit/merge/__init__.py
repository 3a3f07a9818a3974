"""Merges entities, and undoes merges."""
