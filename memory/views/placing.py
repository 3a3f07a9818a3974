"""Chooses the folder in which a store's views are saved."""

import os
import sys
from pathlib import Path
from urllib.parse import parse_qsl

from memory.options import Options
from memory.views.folder import IndexFolder, hashed_name


def folder_for_file(path: Path, options: Options) -> IndexFolder:
    """By default it is beside the store's file, and the two can be moved together."""
    real = path.resolve()
    name = hashed_name(str(real)) if options.index_folder else "store"
    return _folder(Path(f"{real}-indexes"), name, options)


def folder_for_server(address: str, options: Options) -> IndexFolder:
    """By default it is in the user's cache. A new password does not make another store."""
    place, _, query = address.rpartition("@")[2].partition("?")
    parameters = [pair for pair in parse_qsl(query) if "password" not in pair[0]]
    cache = _expanded(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return _folder(cache / "everwas" / "indexes", hashed_name(f"{place} {parameters}"), options)


def _folder(default: Path, store_name: str, options: Options) -> IndexFolder:
    chosen, budget_bytes = options.index_folder, options.index_folder_mb * 2**20
    # Windows cannot remove a file that another process has mapped, so erasing would not reach it.
    if sys.platform == "win32" or not budget_bytes or (chosen and chosen.lower() == "none"):
        return IndexFolder(other_roots=(default,))
    if chosen:
        return IndexFolder(_expanded(chosen), store_name, budget_bytes, (default,))
    return IndexFolder(default, store_name, budget_bytes)


def _expanded(path: str) -> Path:
    # Unlike Path's method, this does not raise for a user who has no home.
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111
