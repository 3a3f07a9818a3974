"""Extraction by a language model: one reply lists what an episode says, and the server checks and stages it."""
