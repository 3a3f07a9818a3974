"""Reads the statements of one sentence."""
