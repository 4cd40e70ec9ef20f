"""Who may ask: programs of this machine, or else those that have the token."""

import os
import re
import secrets
import socket
from ipaddress import ip_address

from fastapi import HTTPException, Request

from pairflow.errors import InputError

TOKEN_VARIABLE = "PAIRFLOW_TOKEN"
_MAKE_ONE = "`python -c 'import secrets; print(secrets.token_urlsafe())'` makes one."


def read_token() -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError(f"{TOKEN_VARIABLE} must be ASCII with no spaces. {_MAKE_ONE}")
    return token or None


def listen(host: str, port: int, token: str | None) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (token or _is_loopback(str(address[0]))):
            raise InputError(
                f"Other machines can reach {host}, so the server needs a token. Put one in the "
                f"environment variable {TOKEN_VARIABLE}: {_MAKE_ONE}"
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not a host's name").partition(" (")[0]
        raise InputError(
            f"Could not listen on {host}, port {port}: {cause}. Choose another --host or --port."
        ) from None
    # asyncio does this only for sockets of its own. Without it each reply waits for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def refusal(request: Request, token: str | None) -> HTTPException | None:
    if token:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), token.encode()):
            return None
        fix = f"Send the server's {TOKEN_VARIABLE} as `Authorization: Bearer TOKEN`."
        challenge = {"WWW-Authenticate": "Bearer"}
        return HTTPException(401, f"The token is missing or wrong. {fix}", challenge)
    # A web page can point its own name at 127.0.0.1, and so read the FAQ through a browser.
    host = re.sub(r":\d+$", "", request.headers.get("host", "localhost")).strip("[]")
    if host.lower() == "localhost" or _is_loopback(host):
        return None
    fix = f"Call it as localhost, or start it with {TOKEN_VARIABLE} set."
    return HTTPException(403, f"A server with no token answers to no other name. {fix}")


def _is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return False
