"""Reads files into a group, and writes a group out."""
