"""Everwas beside its peers, at ten times the size, and under load. See docs/performance.md."""
