"""The parts of a database's URL. Messages show only the part that holds no secret."""

from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from store.protocol import StoreUnavailable


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str
    host: str
    port: int
    user: str | None
    password: str | None = field(repr=False)
    # The database, or on FalkorDB the default graph.
    path: str | None
    query: str

    @classmethod
    def parse(cls, url: str, default_port: int) -> Self:
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            parts = None
        # An "@" past the host means that a password was cut short, and the rest of it must not be shown.
        if not parts or not parts.hostname or "@" in parts.path + parts.query + parts.fragment:
            raise StoreUnavailable(
                "The store's URL is not of the form scheme://user:password@host:port/name. "
                "Percent-encode any of @ : / ? # [ ] in the password."
            )
        user, password, path = (
            unquote(part) if part else None for part in (parts.username, parts.password, parts.path[1:])
        )
        return cls(parts.scheme, parts.hostname, port or default_port, user, password, path, parts.query)

    def __str__(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"
