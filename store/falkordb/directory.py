"""Which group has each uuid, since no query can span graphs.

A uuid is claimed before the commit that stores it and released after the one that deletes it. So the directory may
list too much after a failure, but never too little, and the graphs have the last word.
"""

import time
from collections.abc import Collection, Mapping
from typing import NamedTuple, Self

from store.falkordb.connection import Connection

_OWNERS = "everwas:uuids"
# After this long, a claim whose commit never came is taken to be a crashed writer's.
_LEASE_SECONDS = 45

# ARGV: the new claim, then each uuid with the claim that it may replace. Takes all, or returns those in the way.
_CLAIM = """
local held = {}
for i = 2, #ARGV, 2 do
  local claim = redis.call('HGET', KEYS[1], ARGV[i])
  if claim and claim ~= ARGV[i + 1] then held[#held + 1] = {ARGV[i], claim} end
end
if #held == 0 then
  for i = 2, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[1]) end
end
return held
"""
# ARGV: the group, its version, then uuids. A claim for a later version belongs to a commit that stores the uuid anew.
_RELEASE = """
for i = 3, #ARGV do
  local version, group = string.match(redis.call('HGET', KEYS[1], ARGV[i]) or '', '^(%d+) %d+ (.*)$')
  if group == ARGV[1] and tonumber(version) <= tonumber(ARGV[2]) then redis.call('HDEL', KEYS[1], ARGV[i]) end
end
"""


class Claim(NamedTuple):
    # The version that the claiming commit gives its group.
    version: int
    made_at: int
    group_id: str

    @classmethod
    def parse(cls, text: str) -> Self:
        version, made_at, group_id = text.split(" ")
        return cls(int(version), int(made_at), group_id)

    def __str__(self) -> str:
        return f"{self.version} {self.made_at} {self.group_id}"

    def may_yet_land(self, group_version: int) -> bool:
        return group_version < self.version and time.time() < self.made_at + _LEASE_SECONDS


class Directory:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def owners(self, uuids: Collection[str]) -> dict[str, str]:
        if not (listed := list(uuids)):
            return {}
        with self._connection.failures():
            claims = await self._connection.redis.hmget(_OWNERS, listed)
        return {uuid: Claim.parse(claim).group_id for uuid, claim in zip(listed, claims, strict=True) if claim}

    async def claim(self, uuids: Collection[str], claim: Claim, void: Mapping[str, Claim]) -> dict[str, Claim]:
        """Takes all of the uuids, over the claims that are known to be void, or none and returns those in the way."""
        pairs = [part for uuid in uuids for part in (uuid, str(void.get(uuid, "")))]
        with self._connection.failures():
            held = await self._connection.redis.eval(_CLAIM, 1, _OWNERS, str(claim), *pairs)
        return {uuid: Claim.parse(text) for uuid, text in held}

    async def release(self, uuids: Collection[str], group_id: str, version: int) -> None:
        with self._connection.failures():
            await self._connection.redis.eval(_RELEASE, 1, _OWNERS, group_id, version, *uuids)
