"""The one thing that listens beyond this computer: a web server that serves only the ballot."""

import re
import secrets
import socket
from ipaddress import IPv4Address
from pathlib import Path
from threading import Thread

import ifaddr
import uvicorn
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import Receive, Scope, Send

from bandit_core.errors import BanditError, InputError
from bandit_core.process import start_thread
from bandit_core.room.ballot import Ballot

MAX_REQUEST_BYTES = 8_192
CODE_LETTERS, CODE_LENGTH = "abcdefghjkmnpqrstuvwxyz23456789", 8  # none is mistaken for another
PAGE = Path(__file__).with_name("ballot.html").read_text("utf-8")
COOKIE, COOKIE_S = "voter", 24 * 3_600
HEADERS = {
    "Cache-Control": "no-store",
    "Connection": "close",  # a laptop may allow only 256 open files, and the store needs its own
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; connect-src 'self'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'",
}


class Listener:
    """Serves a new ballot under a new code, on every network of this computer, until it is closed.

    It is given no store and no key, and its thread ends with the app.
    """

    def __init__(self) -> None:
        self.ballot = Ballot()
        self.code = "".join(secrets.choice(CODE_LETTERS) for _ in range(CODE_LENGTH))
        try:
            listening = socket.create_server(("", 0), backlog=1_024)
        except OSError as error:
            raise BanditError(f"Phones cannot be let in ({error}). Take a show of hands.") from None
        self.port: int = listening.getsockname()[1]
        self.base = f"http://{own_addresses()[0]}:{self.port}"
        settings = uvicorn.Config(
            self._answer,
            interface="asgi3",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            h11_max_incomplete_event_size=MAX_REQUEST_BYTES,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(settings)
        self._thread = Thread(target=self._server.run, args=([listening],), daemon=True)
        start_thread(self._thread, otherwise=listening.close)

    @property
    def address(self) -> str:
        """What a phone opens."""
        return f"{self.base}/{self.code}"

    def reach_at(self, typed: str) -> None:
        """Show phones another address that leads here, such as a tunnel's."""
        base = (typed if "://" in typed else f"http://{typed}").strip().rstrip("/")
        if not re.fullmatch(r"https?://\w[\w.:/~%-]{0,200}", base, re.I | re.A):
            raise InputError("Give an address such as https://class.example.org, with no code.")
        self.base = base.removesuffix(f"/{self.code}")

    def close(self) -> None:
        """Stop listening, and wait until the port is free."""
        self._server.should_exit = True
        self._thread.join()

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = self._response(Request(scope))
        response.headers.update(HEADERS)
        await response(scope, receive, send)

    def _response(self, request: Request) -> Response:
        """Answer one request. No body is ever read."""
        code, _, wanted = request.scope["path"].removeprefix("/").partition("/")
        if not secrets.compare_digest(code.lower().encode(errors="replace"), self.code.encode()):
            return Response(status_code=404)
        if _is_too_large(request):
            return Response(status_code=413)
        voter = request.cookies.get(COOKIE, "")
        is_known = bool(re.fullmatch(r"[0-9a-f]{32}", voter))
        if (request.method, wanted) == ("GET", ""):
            page = HTMLResponse(PAGE)
            voter = voter if is_known else secrets.token_hex(16)
            page.set_cookie(COOKIE, voter, COOKIE_S, httponly=True, samesite="lax")
            return page
        if (request.method, wanted) not in (("GET", "ballot"), ("POST", "ballot")):
            return Response(status_code=404)
        if not is_known:
            return Response(status_code=403)
        if not self.ballot.admit(voter):
            return Response(status_code=429)
        is_refused = request.method == "POST" and not self._cast(voter, request)
        return JSONResponse(self.ballot.view(voter), 409 if is_refused else 200)

    def _cast(self, voter: str, request: Request) -> bool:
        numbers = [request.query_params.get(name, "") for name in ("question", "arm")]
        are_whole = all(re.fullmatch(r"[0-9]{1,6}", number) for number in numbers)
        return are_whole and self.ballot.cast(voter, *map(int, numbers))


def _is_too_large(request: Request) -> bool:
    """Whether the request is past the limit, or does not say how long it is."""
    head = len(request.scope["path"]) + len(request.scope["query_string"])
    head += sum(len(name) + len(value) for name, value in request.headers.raw)
    body = int(request.headers.get("content-length", 0))
    return "transfer-encoding" in request.headers or head + body > MAX_REQUEST_BYTES


def own_addresses() -> list[str]:
    """This computer's IPv4 addresses, those that a phone is likeliest to reach first."""
    found = {
        IPv4Address(address.ip)
        for adapter in ifaddr.get_adapters()
        for address in adapter.ips
        if isinstance(address.ip, str)
    }

    def unlikeliness(address: IPv4Address) -> tuple[bool, ...]:
        # A virtual machine's or a container's network gives this computer its first address.
        return address.is_loopback, address.is_link_local, address.packed[-1] == 1

    return list(map(str, sorted(sorted(found), key=unlikeliness))) or ["127.0.0.1"]
