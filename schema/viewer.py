"""The caller, as the server sees their credential."""

import strawberry

from schema.enums import Role
from schema.fields import described
from schema.scalars import DateTime


@strawberry.type(description="A key or token, and what it may do.")
class Viewer:
    name: str | None = described("The key's name or the token's subject, which is the `actor` of its changes.")
    role: Role = described("What it may do in its groups.")
    group_ids: list[str] | None = described(
        "Its groups in order, even those that hold nothing yet; null if it has all."
    )
    own_group_id: str | None = described("The user's own group, if the server makes one from each token.")
    expires_at: DateTime | None = described("When the server stops accepting it; null if never.")
