"""English tokens, dates and word lists, shared by search and the local engine."""
