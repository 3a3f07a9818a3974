"""Takes over what Graphiti wrote, in place: each of its records gets a side record, and is itself left untouched."""

from memory.graphiti.run import Report, adopt, warn_if_unadopted

__all__ = ["Report", "adopt", "warn_if_unadopted"]
