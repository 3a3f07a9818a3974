"""Vectors: the models that make them, and the work of keeping them current."""
