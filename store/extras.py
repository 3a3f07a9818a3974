"""Names the extra to install when a backend's driver is missing."""

from importlib.util import find_spec

from store.protocol import StoreUnavailable


def require_extra(database: str, extra: str, driver: str) -> None:
    if not find_spec(driver):
        raise StoreUnavailable(
            f'{database} needs an extra. Install Everwas with it, as in: uv tool install ".[{extra}]"'
        )
