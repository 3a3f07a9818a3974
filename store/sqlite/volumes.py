"""Notices a store on a network volume, where the write-ahead log's shared memory and locks cannot be relied on."""

import logging
import os
from functools import cache
from pathlib import Path

log = logging.getLogger(__name__)
MOUNTS = Path("/proc/self/mountinfo")
_NETWORK_TYPES = frozenset(
    {"nfs", "nfs4", "cifs", "smb3", "9p", "ceph", "lustre", "fuse.glusterfs", "fuse.sshfs", "fuse.gcsfuse", "fuse.s3fs"}
)


@cache
def warn_if_on_network(path: Path) -> None:
    """Only Linux lists its mounts in a file."""
    if not MOUNTS.exists():
        return
    device = path.stat().st_dev
    wanted = f"{os.major(device)}:{os.minor(device)}"
    for fields in map(str.split, MOUNTS.read_text(errors="replace").splitlines()):
        if fields[2:3] == [wanted] and (kind := fields[fields.index("-") + 1]) in _NETWORK_TYPES:
            log.warning(
                "%s is on a network volume (%s), where SQLite can lose commits. Use a local disk, or PostgreSQL.",
                path,
                kind,
            )
            return
