"""Decodes, encodes and frees large JSON a piece at a time, since no other thread runs during one call into C."""
