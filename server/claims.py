"""Reads the role and the groups from the claims of a verified token."""

import hashlib
from collections.abc import Mapping
from typing import Any

from memory.common.access import Role
from memory.common.errors import BadInput, Unauthenticated, quoted
from memory.common.names import check_group_id
from server.options import OWN_GROUP, AccessOptions

Claims = Mapping[str, Any]
_ROLE_NAMES = {name: name for name in ("read", "write", "admin")}


def check_required(claims: Claims, options: AccessOptions) -> None:
    for name, allowed in (options.jwt_required_claims or {}).items():
        if not any(value in allowed for value in _listed(_claim(claims, name))):
            raise refused(f"{quoted(name)} has none of the values in EVERWAS_JWT_REQUIRED_CLAIMS")


def role_of(claims: Claims, options: AccessOptions) -> Role:
    name = options.jwt_role_claim or "role"
    value = _claim(claims, name)
    if not _are_texts(values := _listed(value)) or (isinstance(value, list) and not options.jwt_role_claim):
        raise refused(f"{quoted(name)} must be a text, or a list of texts if EVERWAS_JWT_ROLE_CLAIM names it")
    names: Mapping[str, str] = _ROLE_NAMES if options.jwt_roles is None else options.jwt_roles
    if roles := [Role[names[value].upper()] for value in values if value in names]:
        return max(roles)
    if options.jwt_default_role:
        return Role[options.jwt_default_role.upper()]
    raise refused(
        f"{quoted(name)} names no role of this server. "
        "Send one, or set EVERWAS_JWT_ROLE_CLAIM, EVERWAS_JWT_ROLES or EVERWAS_JWT_DEFAULT_ROLE"
    )


def groups_of(claims: Claims, options: AccessOptions) -> list[str]:
    """The user's own group comes first, if the server makes one."""
    own = [_own_group(claims, options.jwt_own_group)] if options.jwt_own_group else []
    if own and not options.jwt_groups_claim:
        # A provider's own `groups`, such as a directory's, were not meant to share anyone's memory.
        return own
    name = options.jwt_groups_claim or "groups"
    value = _claim(claims, name)
    if value is None and not own:
        raise refused(f"{quoted(name)} is missing. Send it, or set EVERWAS_JWT_GROUPS_CLAIM or EVERWAS_JWT_OWN_GROUP")
    may_be_bare = value == "*" or options.jwt_groups_claim
    if not _are_texts(groups := _listed(value)) or not (isinstance(value, list) or may_be_bare):
        raise refused(f"{quoted(name)} must be a list of group ids")
    # A template may leave a bare claim empty, and that must not grant the group whose id is empty.
    return own if value == "" else [*own, *groups]


def refused(reason: object) -> Unauthenticated:
    return Unauthenticated(f"The token's claims are not accepted: {reason}.")


def _own_group(claims: Claims, template: str) -> str:
    parts = OWN_GROUP.fullmatch(template)
    assert parts
    name = parts["claim"]
    if not isinstance(value := _claim(claims, name), str) or not value:
        raise refused(f"EVERWAS_JWT_OWN_GROUP needs a text in {quoted(name)}")
    if parts["hashed"]:
        value = hashlib.sha256(value.encode()).hexdigest()
    try:
        return check_group_id(parts["before"] + value + parts["after"])
    except BadInput:
        raise refused(
            f"{quoted(name)} makes no group id. Write it as {{{name}:sha256}} in EVERWAS_JWT_OWN_GROUP"
        ) from None


def _claim(claims: Claims, name: str) -> Any:
    """A dot leads into an object, unless it is part of a name, as in `https://example.com/app.groups`."""
    if name in claims:
        return claims[name]
    outer = name
    while outer := outer.rpartition(".")[0]:
        if isinstance(inner := claims.get(outer), dict):
            return _claim(inner, name[len(outer) + 1 :])
    return None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _are_texts(values: list[Any]) -> bool:
    return all(isinstance(value, str) for value in values)
