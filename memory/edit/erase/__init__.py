"""Erases records, and every copy of their text."""
