"""Who may ask, checked before anything else is done for a request."""

import hmac
import ipaddress
import re
from dataclasses import dataclass, field
from functools import lru_cache

from fastapi import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from penchant.errors import PenchantError
from penchant.serve.questions import LIMITS
from penchant.serve.refusals import refusal

OPEN_PATHS = frozenset({"/", "/page.css", "/page.js", "/health", "/openapi.json"})
"""What needs no token. None of these tells anything about users or items."""

_HOST = re.compile(r"(?:\[(?P<address>[^\]]*)\]|(?P<name>[^:]*?)\.?)(?::\d*)?")


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    hosts: frozenset[str] = frozenset()
    """The names that the server goes by, besides localhost and bare addresses. "*" stands for any."""

    def __post_init__(self) -> None:
        if self.token is not None and not re.fullmatch(r"[!-~]+", self.token):
            raise PenchantError(
                "The token is empty, or holds a space or a letter outside ASCII. "
                "Make one with: openssl rand -hex 32"
            )
        for host in self.hosts:
            if not re.fullmatch(r"\*|[\w.-]+", host):
                raise PenchantError(
                    f'"{host}" is not a host name. Give --allow-host a whole name, with no port and no '
                    "http://, or * for any."
                )


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = self._refusal(scope) if scope["type"] == "http" else None
        await (refused or self.app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, token = dict(scope["headers"]), self.access.token
        if not _is_ours(headers.get(b"host", b"localhost")[:300], self.access.hosts):
            return refusal(403, "The server does not go by this host name. Start it with --allow-host NAME.")
        if token and scope["path"] not in OPEN_PATHS:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), token.encode()):
                message = "Send the server's token in the header: Authorization: Bearer TOKEN"
                return refusal(401, message, {"WWW-Authenticate": "Bearer"})
        if int(headers.get(b"content-length", 0)) > LIMITS.body_bytes:
            return refusal(413, f"A request's body may have at most {LIMITS.body_bytes:,} bytes.")
        return None


@lru_cache(maxsize=64)
def _is_ours(header: bytes, hosts: frozenset[str]) -> bool:
    """Any web page can point its own name at this machine and then read the answers. It cannot do so
    with an address, or with a name that it does not own.
    """
    parts = _HOST.fullmatch(header.decode("latin-1").lower())
    host = (parts["address"] or parts["name"] or "") if parts else ""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host in hosts or "*" in hosts
    return True
