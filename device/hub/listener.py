"""A port of the hub, and the certificate that it shows."""

import os
import re
import socket
import ssl
from itertools import pairwise
from pathlib import Path

from device.link.authority import load_certificate
from device.site.folder import Site
from pipeline.errors import BadInput


class Listener:
    """It shows a certificate of the site's own authority, which is all that gates trust, unless it is given a file."""

    def __init__(self, site: Site, address: str, option: str, certificate: Path | None = None) -> None:
        parts = re.fullmatch(r"(\[[0-9a-fA-F:.]+\]|[0-9A-Za-z_.-]{1,253}):([0-9]{1,5})", address)
        if not parts or int(parts[2]) >= 2**16:
            raise BadInput(f"{option} is '{address}'. Write HOST:PORT, such as 0.0.0.0:8443 or [::]:8443.")
        self._site, self._host, self._certificate = site, parts[1].strip("[]"), certificate
        try:
            family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
            self.socket = socket.create_server((self._host, int(parts[2])), family=family, backlog=4096)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such address"
            raise BadInput(f"cannot listen on {address}: {cause}. Choose another with {option}.") from None
        self.url = f"https://{parts[1]}:{self.socket.getsockname()[1]}"
        self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self.renew()

    def renew(self) -> None:
        if not self._certificate:
            hosts = [self._host, socket.gethostname(), "localhost", "127.0.0.1", "::1", *_addresses()]
            load_certificate(self.tls, self._site, hosts)
            return
        try:
            # A failure spoils a context, and the file may be half renewed, so it is tried on a spare one first.
            for context in ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), self.tls:
                context.load_cert_chain(self._certificate, password="")
        except OSError as error:
            cause = "it must hold the chain and its key, as PEM" if isinstance(error, ssl.SSLError) else error.strerror
            raise BadInput(f"the certificate {self._certificate} cannot be used: {cause}.") from None


def _addresses() -> list[str]:
    """This machine's IPv4 addresses, from the kernel's table of them: looking up its name could wait on DNS."""
    lines = Path("/proc/net/fib_trie").read_text().splitlines()
    return [before.split()[-1] for before, line in pairwise(lines) if line.strip() == "/32 host LOCAL"]
