"""Reads a group: look-ups, filters, pages and history."""
