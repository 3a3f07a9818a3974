"""Embeddings: the models that make vectors, and the work of keeping each record's vector current."""
