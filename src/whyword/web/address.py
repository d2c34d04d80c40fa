"""Opens the server's port, and decides which `Host` and `Origin` headers name this server."""

import errno
import socket
from dataclasses import dataclass
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import urlsplit

from whyword.errors import InputError
from whyword.web.limits import RefusalError


def listen(host: str, port: int) -> socket.socket:
    """Returns a listening socket. Clients that connect before the server runs wait for it."""
    if not host.strip():
        raise InputError("--host is empty. Give an address of this machine, or leave it out.")
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", 0) == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is taken. Stop the program that uses it, or choose another with --port "
                "(0 picks a free one)."
            ) from error
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host!r:.80}, port {port}: {cause}. Choose another --host or --port."
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@dataclass(frozen=True)
class Address:
    """Where the server listens. `name` is the host as the user gave it, and `ip` the address behind that."""

    name: str
    ip: str
    port: int

    @property
    def is_loopback(self) -> bool:
        return ip_address(self.ip).is_loopback

    @property
    def url(self) -> str:
        name = "localhost" if ip_address(self.ip).is_unspecified else self.name
        return f"http://{f'[{name}]' if ':' in name else name}:{self.port}/"

    def require_same_site(self, host: str, origin: str | None) -> None:
        """Refuses a request that a page of another site made the user's browser send.

        Such a page either names itself as the `Origin`, or has pointed its own name at this machine, and
        then that name is the `Host`. Any port will do, so that the server works through an SSH tunnel.
        """
        if not self._answers_to(host):
            raise RefusalError(
                HTTPStatus.FORBIDDEN, f"The Host {host!r:.80} is not this server. Use {self.url}"
            )
        if origin is not None and origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}"):
            raise RefusalError(
                HTTPStatus.FORBIDDEN,
                f"A page from {origin!r:.80} may not use this server. Call it from its own page, or from a "
                "program that sends no Origin.",
            )

    def _answers_to(self, host: str) -> bool:
        names = ["localhost", self.name] + ([] if self.is_loopback else [socket.gethostname()])
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in map(str.lower, names) or ip_address(name).is_loopback or not self.is_loopback
        except ValueError:  # it is some other name
            return False
