"""Turns an Authorization header into a grant."""

import asyncio
import hashlib
import logging
from collections.abc import Collection
from typing import Any, Literal

import jwt
import msgspec

from memory.common.access import OPEN, Grant, Role
from memory.common.errors import Unauthenticated
from server.logs import current_trace
from server.options import AccessOptions, RoleName
from store.instants import LAST_INSTANT, SECOND

log = logging.getLogger(__name__)
_SECRET_ALGORITHMS = ("HS256", "HS384", "HS512")
_PUBLIC_KEY_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_JWKS_TIMEOUT_SECONDS = 5
_NOT_ACCEPTED = "The key or token is not one that this server accepts. Check it, or ask for a new one."


class _Claims(msgspec.Struct):
    groups: list[str] | Literal["*"]
    role: RoleName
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
        self._jwks = jwt.PyJWKClient(str(url), timeout=_JWKS_TIMEOUT_SECONDS) if url else None
        # An issuer that hangs then holds up one thread, and not all of them.
        self._fetching = asyncio.Lock()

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
        audience, issuer = self._options.jwt_audience, self._options.jwt_issuer
        try:
            key, algorithms = await self._verifier(token)
            # An issuer's clock may run ahead of ours, so `iat` is not checked.
            payload = jwt.decode(token, key, algorithms, {"verify_iat": False}, audience=audience, issuer=issuer)
            claims = msgspec.convert(payload, _Claims)
        except jwt.ExpiredSignatureError:
            raise Unauthenticated("The token has expired. Get a new one.") from None
        except jwt.PyJWKClientConnectionError:
            log.warning("EVERWAS_JWKS_URL cannot be fetched, so tokens are refused.")
            raise Unauthenticated("The token cannot be checked: its issuer's keys are out of reach. Retry.") from None
        except (
            jwt.InvalidAudienceError,
            jwt.InvalidIssuerError,
            jwt.ImmatureSignatureError,
            jwt.MissingRequiredClaimError,
            msgspec.ValidationError,
        ) as error:
            raise Unauthenticated(f"The token's claims are not accepted: {error}.") from None
        except (jwt.PyJWTError, ValueError):
            raise Unauthenticated(_NOT_ACCEPTED) from None
        return Grant(
            Role[claims.role.upper()],
            _granted(claims.groups),
            actor=claims.sub,
            credential_id=f"token:{_digest(claims.sub or token).hex()[:16]}",
            expires_at=None if claims.exp is None else min(int(claims.exp) * SECOND, LAST_INSTANT),
        )

    async def _verifier(self, token: str) -> tuple[Any, tuple[str, ...]]:
        """The token names its algorithm, and that only chooses between the two kinds of key."""
        algorithm = jwt.get_unverified_header(token).get("alg")
        if self._options.jwt_secret and algorithm in _SECRET_ALGORITHMS:
            return self._options.jwt_secret.get_secret_value(), _SECRET_ALGORITHMS
        if self._jwks and algorithm in _PUBLIC_KEY_ALGORITHMS:
            async with self._fetching:
                return await asyncio.to_thread(self._jwks.get_signing_key_from_jwt, token), _PUBLIC_KEY_ALGORITHMS
        raise Unauthenticated(_NOT_ACCEPTED)


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _granted(groups: Collection[str]) -> frozenset[str] | None:
    return None if "*" in groups else frozenset(groups)
