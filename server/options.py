"""What an operator may choose about the process. Memory's own options are in `memory/options.py`."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    StringConstraints,
)

from memory.common.errors import BadInput
from memory.common.names import GROUP_ID_PATTERN
from memory.common.setting import setting
from memory.options import Options

_SHORTEST_SECRET = 32
_DEFAULT_PORT = 8000
# With two claims in it, two users could come to the same group.
OWN_GROUP = re.compile(r"(?P<before>[^{}]*)\{(?P<claim>[^{}]+?)(?P<hashed>:sha256)?\}(?P<after>[^{}]*)")


def _check_origin(origin: str) -> str:
    if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/\s]+", plain := origin.lower().removesuffix("/")):
        raise ValueError("an origin is a scheme and a host with no path, such as https://app.example.com")
    return plain


def _check_secret(secret: SecretStr) -> SecretStr:
    if len(secret) < _SHORTEST_SECRET:
        raise ValueError(f"a secret needs at least {_SHORTEST_SECRET} characters")
    return secret


def _check_own_group(template: str) -> str:
    parts = OWN_GROUP.fullmatch(template)
    if not parts or not re.fullmatch(GROUP_ID_PATTERN, f"{parts['before']}x{parts['after']}"):
        raise ValueError("it is a group id with one claim in braces, such as user-{sub}")
    return template


def _without_service_link(port: object) -> object:
    """Kubernetes sets EVERWAS_PORT to `tcp://address:port` in every pod beside a Service called everwas."""
    return _DEFAULT_PORT if isinstance(port, str) and port.startswith("tcp://") else port


Port = Annotated[int, Field(ge=0, le=65535), BeforeValidator(_without_service_link)]
Origin = Annotated[str, AfterValidator(_check_origin)]
GrantedGroups = Annotated[
    tuple[Annotated[str, StringConstraints(pattern=rf"^(\*|{GROUP_ID_PATTERN})$")], ...],
    BeforeValidator(lambda groups: ("*",) if groups == "*" else groups),
]
RoleName = Literal["read", "write", "admin"]


class ApiKey(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    key: SecretStr = Field(min_length=1)
    groups: GrantedGroups
    role: RoleName
    name: str | None = None


def _check_keys(keys: list[ApiKey] | None) -> list[ApiKey] | None:
    if keys and len({key.key for key in keys}) < len(keys):
        raise ValueError("a key is listed twice")
    return keys


@dataclass(frozen=True, slots=True)
class ServeOptions:
    host: str = setting("127.0.0.1", "The address to listen on.")
    port: Port = setting(_DEFAULT_PORT, "The port to listen on; 0 picks a free one.")
    workers: PositiveInt = setting(1, "Processes that answer requests.")
    demo: bool = setting(False, "Load the group `demo` at start-up.")
    profiles: Path | None = setting(None, "A folder whose `<group>/triplets/*.jsonl` are imported at start-up.")
    shutdown_seconds: PositiveInt = setting(
        10, "The server exits within this long of SIGTERM. Requests get most of it."
    )
    log_level: Literal["debug", "info", "warning", "error"] = setting("info", "`warning` leaves out the request lines.")
    log_format: Literal["auto", "json", "text"] = setting("auto", "`auto` is text on a terminal, and otherwise JSON.")


@dataclass(frozen=True, slots=True)
class AccessOptions:
    api_keys: Annotated[list[ApiKey] | None, AfterValidator(_check_keys)] = setting(
        None, "A JSON list of objects with `key`, `groups`, `role` and `name`."
    )
    jwt_secret: Annotated[SecretStr, AfterValidator(_check_secret)] | None = setting(
        None, "Verifies tokens signed with HS256, HS384 or HS512; at least 32 characters."
    )
    jwks_url: HttpUrl | None = setting(None, "Where to fetch the public keys that verify tokens.")
    jwks_keep_hours: float = setting(24.0, "Hours for which those keys are still used while they cannot be fetched.")
    jwt_audience: str | None = setting(None, "The `aud` that a token must have.")
    jwt_issuer: str | None = setting(None, "The `iss` that a token must have.")
    jwt_leeway_seconds: int = setting(0, "Seconds by which a token may be early or late, since clocks differ.")
    jwt_required_claims: dict[str, list[str | bool | int]] | None = setting(
        None, 'JSON that lists the values which claims may have, such as `{"azp": ["https://app.example.com"]}`.'
    )
    jwt_own_group: Annotated[str, AfterValidator(_check_own_group)] | None = setting(
        None, "A group for each user, made from a claim, such as `user-{sub}`."
    )
    jwt_groups_claim: str | None = setting(
        None, "The claim that lists a token's groups. Unset, it is `groups`, or none if users have their own group."
    )
    jwt_role_claim: str | None = setting(None, "The claim with a token's role or roles. Unset, it is `role`.")
    jwt_roles: dict[str, RoleName] | None = setting(
        None, 'JSON that gives the role for each value of that claim, such as `{"Memory.Write": "write"}`.'
    )
    jwt_default_role: RoleName | None = setting(
        None, "`read`, `write` or `admin`, for a token that names no role. Unset, such a token is refused."
    )
    no_auth: bool = setting(False, "Listen beyond loopback although no credential is configured.")
    origins: tuple[Origin, ...] = setting((), "Origins of the web apps that may call the server, or `*` for any.")
    allowed_hosts: tuple[str, ...] = setting(
        (), "Names that the Host header may have when no credential is configured, besides `localhost`; `*` is any."
    )

    def __post_init__(self) -> None:
        if self.jwt_own_group or self.jwt_default_role:
            named = "EVERWAS_JWT_OWN_GROUP" if self.jwt_own_group else "EVERWAS_JWT_DEFAULT_ROLE"
            if not (self.jwks_url or self.jwt_secret):
                raise BadInput(f"{named} needs EVERWAS_JWKS_URL or EVERWAS_JWT_SECRET, to verify tokens.")
            if self.jwks_url and not self.jwt_issuer:
                raise BadInput(f"{named} needs EVERWAS_JWT_ISSUER, since the same keys may sign for other tenants.")

    @property
    def has_credentials(self) -> bool:
        return self.api_keys is not None or self.jwt_secret is not None or self.jwks_url is not None


@dataclass(frozen=True, slots=True)
class RequestLimits:
    max_body_bytes: PositiveInt = setting(32 * 2**20, "Bytes in a request body or a socket message.")
    max_json_depth: PositiveInt = setting(64, "Levels of nesting in a request's variables, or an MCP call's arguments.")
    max_document_chars: PositiveInt = setting(2_000_000, "Characters in a GraphQL document.")
    max_tokens: PositiveInt = setting(50_000, "Tokens in a GraphQL document. Variables do not count.")
    max_depth: PositiveInt = setting(20, "Levels of nested fields.")
    max_aliases: PositiveInt = setting(200, "Aliases in an operation.")
    max_cost: PositiveInt = setting(1_000_000, "Records that an operation could return: page sizes multiplied.")
    max_subscriptions: PositiveInt = setting(250, "Operations open at once on one socket.")
    request_seconds: PositiveFloat = setting(
        60.0, "Time for a query, mutation or MCP call, besides its wait for a loop."
    )
    model_calls_per_hour: PositiveInt = setting(20_000, "Model calls that each credential may cause in an hour.")
    max_persisted_queries: PositiveInt = setting(1000, "Persisted queries that each process remembers.")


@dataclass(frozen=True, slots=True)
class Settings:
    store: str = setting(
        "everwas.db", "A SQLite file, or a `postgresql://`, `neo4j://`, `bolt://` or `falkordb://` URL."
    )
    serve: ServeOptions = field(default_factory=ServeOptions)
    access: AccessOptions = field(default_factory=AccessOptions)
    requests: RequestLimits = field(default_factory=RequestLimits)
    memory: Options = field(default_factory=Options)
