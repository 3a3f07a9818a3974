"""Adopts a database that Graphiti wrote, in place.

Each of Graphiti's records is left untouched, and gets a side record: Everwas's own copy, which also holds what
Graphiti's layout cannot, such as aliases and claims.
"""

from memory.graphiti.run import Report, adopt, warn_if_unadopted

__all__ = ["Report", "adopt", "warn_if_unadopted"]
