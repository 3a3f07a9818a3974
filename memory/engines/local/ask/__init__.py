"""Answers questions with no model: by reading them as paths through the graph, or else by quoting episodes."""

from memory.engines.local.ask.answering import answer

__all__ = ["answer"]
