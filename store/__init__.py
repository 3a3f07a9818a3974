"""The records, the protocol that keeps them, and its backends."""
