"""The version of the stored format, which every store and the export share."""

from typing import NamedTuple

from store.protocol import StoreUnavailable

FORMAT_VERSION = 2


class Format(NamedTuple):
    """Where a store stands. Steps are counted apart from the version, so that an unreleased one can gain more."""

    version: int
    # How many of its backend's migrations the store has had.
    steps: int


def require_readable(store_name: str, found: Format, known_steps: int) -> None:
    if found.version > FORMAT_VERSION:
        raise StoreUnavailable(
            f"{store_name} has format version {found.version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade Everwas."
        )
    if found.steps > known_steps:
        raise StoreUnavailable(f"{store_name} has had a migration that this release does not know. Upgrade Everwas.")
