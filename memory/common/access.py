"""Roles and grants: what a caller may do, and in which groups."""

from dataclasses import dataclass
from enum import IntEnum

from memory.common.errors import Forbidden, Unauthenticated
from store.instants import Instant


class Role(IntEnum):
    READ = 1
    WRITE = 2
    ADMIN = 3


@dataclass(frozen=True, slots=True)
class Grant:
    role: Role
    # None is every group.
    groups: frozenset[str] | None
    # The name of the key, or the subject of the token; recorded with each change.
    actor: str | None = None
    # Tells credentials apart for rate limits, and is no secret.
    credential_id: str = ""
    expires_at: Instant | None = None
    # The one of `groups` that the server made from a claim of the token.
    own_group: str | None = None

    @property
    def is_admin_of_all(self) -> bool:
        return self.role is Role.ADMIN and self.groups is None

    def require(self, role: Role, now: Instant) -> None:
        if self.expires_at is not None and now >= self.expires_at:
            raise Unauthenticated("The token has expired. Connect again with a new one.")
        if self.role < role:
            raise Forbidden(
                f"This needs the role {role.name.lower()}, and the credential has {self.role.name.lower()}."
            )


# A server with no credentials configured.
OPEN = Grant(Role.ADMIN, groups=None)
