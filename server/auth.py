"""Turns an Authorization header into a grant."""

import hashlib
from collections.abc import Collection
from typing import Any

import jwt
import msgspec

from memory.common.access import OPEN, Grant, Role
from memory.common.errors import Unauthenticated
from server.claims import check_required, groups_of, refused, role_of
from server.jwks import IssuerKeys
from server.logs import current_trace
from server.options import AccessOptions
from store.instants import LAST_INSTANT, SECOND

_SECRET_ALGORITHMS = ("HS256", "HS384", "HS512")
_PUBLIC_KEY_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_NOT_ACCEPTED = "The key or token is not one that this server accepts. Check it, or ask for a new one."


class _StandardClaims(msgspec.Struct):
    sub: str | None = None
    exp: float | None = None


class Authenticator:
    def __init__(self, options: AccessOptions) -> None:
        self._options = options
        # Looked up by digest, so that the time taken tells nothing about a key.
        self._keys = {
            _digest(key.key.get_secret_value()): Grant(
                Role[key.role.upper()], _granted(key.groups), key.name, f"key:{index}"
            )
            for index, key in enumerate(options.api_keys or ())
        }
        url = options.jwks_url
        self._issuer_keys = IssuerKeys(str(url), options.jwks_keep_hours * 3600) if url else None

    async def grant(self, authorization: str | None) -> Grant:
        if not self._options.has_credentials:
            return OPEN
        scheme, _, credential = (authorization or "").strip().partition(" ")
        if scheme.lower() != "bearer" or not (credential := credential.strip()):
            raise Unauthenticated("This server needs a key or token. Send it as `Authorization: Bearer <credential>`.")
        grant = self._keys.get(_digest(credential)) or await self._token_grant(credential)
        if trace := current_trace.get(None):
            trace.credential = grant.credential_id
        return grant

    async def _token_grant(self, token: str) -> Grant:
        options, leeway = self._options, self._options.jwt_leeway_seconds
        try:
            key, algorithms = await self._verifier(token)
            claims = jwt.decode(
                token,
                key,
                algorithms,
                # An issuer's clock may run ahead of ours, so `iat` is not checked.
                {"verify_iat": False},
                audience=options.jwt_audience,
                issuer=options.jwt_issuer,
                leeway=leeway,
            )
            standard = msgspec.convert(claims, _StandardClaims)
            check_required(claims, options)
            role, groups = role_of(claims, options), groups_of(claims, options)
            return Grant(
                role,
                _granted(groups),
                own_group=groups[0] if options.jwt_own_group else None,
                actor=standard.sub,
                credential_id=f"token:{_digest(standard.sub or token).hex()[:16]}",
                expires_at=None if standard.exp is None else min((int(standard.exp) + leeway) * SECOND, LAST_INSTANT),
            )
        except jwt.ExpiredSignatureError:
            raise Unauthenticated("The token has expired. Get a new one.") from None
        except jwt.ImmatureSignatureError:
            raise refused("it is not valid yet. If clocks differ, set EVERWAS_JWT_LEEWAY_SECONDS") from None
        except jwt.InvalidAudienceError:
            raise refused("its audience is not EVERWAS_JWT_AUDIENCE") from None
        except jwt.InvalidIssuerError:
            raise refused("its issuer is not exactly EVERWAS_JWT_ISSUER") from None
        except (jwt.MissingRequiredClaimError, msgspec.ValidationError) as error:
            raise refused(error) from None
        except (jwt.PyJWTError, ValueError):
            raise Unauthenticated(_NOT_ACCEPTED) from None

    async def _verifier(self, token: str) -> tuple[Any, tuple[str, ...]]:
        """The token names its algorithm, and that only chooses between the two kinds of key."""
        header = jwt.get_unverified_header(token)
        algorithm = header.get("alg")
        if self._options.jwt_secret and algorithm in _SECRET_ALGORITHMS:
            return self._options.jwt_secret.get_secret_value(), _SECRET_ALGORITHMS
        issuer_keys = self._issuer_keys if algorithm in _PUBLIC_KEY_ALGORITHMS else None
        if issuer_keys and (key := await issuer_keys.key(header.get("kid"))):
            return key, _PUBLIC_KEY_ALGORITHMS
        raise Unauthenticated(_NOT_ACCEPTED)


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _granted(groups: Collection[str]) -> frozenset[str] | None:
    return None if "*" in groups else frozenset(groups)
