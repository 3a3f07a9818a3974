"""The socket that the server listens on."""

import errno
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address

from memory.common.errors import BadInput
from server.options import Settings


def bind(settings: Settings) -> socket.socket:
    """Takes the port, so that a mistake shows at once. Connections are refused until `listen`."""
    with _explained(settings):
        found = socket.getaddrinfo(settings.serve.host, settings.serve.port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        if not (ip_address(address[0]).is_loopback or settings.access.has_credentials or settings.access.no_auth):
            raise BadInput(
                f"On {settings.serve.host} other machines could read and erase everything, since no credentials are "
                "configured. Set EVERWAS_API_KEYS, or pass --no-auth if something else guards the port."
            )
        bound = socket.socket(family, kind, protocol)
        try:
            # On Windows the same option would let a second server share the port.
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
            bound.bind(address)
        except OSError:
            bound.close()
            raise
        return bound


def listen(bound: socket.socket, settings: Settings) -> None:
    with _explained(settings):
        bound.listen()


def url_of(bound: socket.socket) -> str:
    host, port, *_ = bound.getsockname()
    if ip_address(host).is_unspecified:
        host = "::1" if bound.family == socket.AF_INET6 else "127.0.0.1"
    return f"http://[{host}]:{port}" if bound.family == socket.AF_INET6 else f"http://{host}:{port}"


@contextmanager
def _explained(settings: Settings) -> Iterator[None]:
    host, port = settings.serve.host, settings.serve.port
    try:
        yield
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise BadInput(f"Port {port} is in use on {host}. Stop what uses it, or choose another --port.") from None
        raise BadInput(f"Cannot listen on {host}, port {port}: {error}. Check --host and --port.") from None
