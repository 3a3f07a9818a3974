"""A community's name and summary, written with no model."""

from collections.abc import Sequence

LEADING_MEMBERS = 10
_NAMES_IN_TITLE = 3
_FACTS_IN_SUMMARY = 5


def plain_description(names: Sequence[str], sentences: Sequence[str], size: int) -> tuple[str, str]:
    """Gives a name and a summary for a community of `size` members. `names` has the best connected first."""
    name = ", ".join(names[:_NAMES_IN_TITLE]) or "Community"
    others = size - len(names[:LEADING_MEMBERS])
    members = ", ".join(names[:LEADING_MEMBERS]) + (f" and {others:,} more" if others > 0 else "")
    facts = (f"{sentence.rstrip('.')}." for sentence in sentences[:_FACTS_IN_SUMMARY])
    return name, " ".join((f"Members: {members}.", *facts))
