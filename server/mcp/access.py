"""What one MCP connection may reach. It comes from the command line or the URL, and never from a model."""

from dataclasses import dataclass, replace
from typing import Self

from memory.common.access import Grant
from memory.common.limits import Limits
from memory.common.names import check_group_id, fold, is_first_person

# With no name for the user, "I" would be nobody, and there would be no profile.
DEFAULT_SPEAKER = "User"
_NAMES_FOR_USER = ("user", "the user")


@dataclass(frozen=True, slots=True)
class Access:
    # It covers this group alone, so that the ids of any other do not exist.
    grant: Grant
    group_id: str
    speaker: str

    @classmethod
    def to(cls, group_id: str, speaker: str | None, grant: Grant, limits: Limits) -> Self:
        """The caller has checked that the grant covers the group."""
        name = limits.name("speaker", speaker) if speaker else DEFAULT_SPEAKER
        return cls(replace(grant, groups=frozenset((check_group_id(group_id),))), group_id, name)

    def named(self, name: str) -> str:
        """Gives the speaker's name for "I", "me" or "user", and any other name as it is."""
        return self.speaker if is_first_person(name) or fold(name) in _NAMES_FOR_USER else name
