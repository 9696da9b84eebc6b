"""Serve a command's page to this computer alone, and only to whoever has its address.

`static/` has the files that all pages share.
"""

import json
import secrets
import subprocess
import sys
from collections.abc import Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from importlib.resources.abc import Traversable
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any, NamedTuple, Protocol, Self
from urllib.parse import parse_qsl

from reprocs_video.errors import ReprocsError

_LOOPBACK = "127.0.0.1"
_TOKEN_BYTES = 24
_MAX_BODY_BYTES = 4 << 20
_POLL_SECONDS = 0.1  # the longest that shutting down waits
_KINDS = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Request(NamedTuple):
    method: str
    route: str
    query: dict[str, str]
    body: bytes


class Reply(NamedTuple):
    status: HTTPStatus = HTTPStatus.NO_CONTENT
    body: bytes = b""
    content_type: str = "text/plain"
    headers: Mapping[str, str] = {}

    @classmethod
    def of_json(cls, value: object) -> "Reply":
        return cls(HTTPStatus.OK, json.dumps(value).encode(), "application/json")

    @classmethod
    def refusal(cls, status: HTTPStatus, cause: object) -> "Reply":
        return cls(status, str(cause).encode(errors="replace"), "text/plain; charset=utf-8")


class Site(Protocol):
    @property
    def folder(self) -> Traversable:
        """Holds `index.html`, and the files that it loads."""

    def answer(self, request: Request) -> Reply | None:
        """Return None for an unknown route. The page is sent any ValueError or ReprocsError."""


class PageServer(ThreadingTCPServer):
    """Serves from a thread while it is entered. Port 0 takes any free port."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there it would let two programs share a port

    def __init__(self, site: Site, port: int) -> None:
        self.site = site
        folders = files(__package__) / "static", site.folder
        self.files = {file.name: file for folder in folders for file in folder.iterdir()}
        self.token = secrets.token_urlsafe(_TOKEN_BYTES)
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except OSError as error:
            raise ReprocsError(
                f"cannot listen on port {port}: {error.strerror}; choose another with --port"
            ) from error

    @property
    def url(self) -> str:
        return f"http://{_LOOPBACK}:{self.server_address[1]}/{self.token}/"

    def open_in_browser(self) -> None:
        """Open the page from a process that is detached from our terminal.

        Otherwise a browser could print into `--json`, read the piped video, or die with our Ctrl-C.
        """
        opener = subprocess.Popen(
            [sys.executable, "-I", "-m", "webbrowser", "-t", self.url],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        Thread(target=opener.wait, daemon=True).start()

    def __enter__(self) -> Self:
        Thread(target=self.serve_forever, args=[_POLL_SECONDS], name="server", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a closed tab is no error
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 30

    def do_GET(self) -> None:
        self._answer()

    def do_POST(self) -> None:
        self.close_connection = True  # the body of a refused request is left unread
        self._answer()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay silent: a request's line holds the token."""

    def _answer(self) -> None:
        path, _, query = self.path.partition("?")
        token, slash, route = path.removeprefix("/").partition("/")
        if not self._is_allowed(token):
            cause = "Open the address that reprocs-video printed."
            reply = Reply.refusal(HTTPStatus.FORBIDDEN, cause)
        elif not slash:
            reply = Reply(HTTPStatus.FOUND, headers={"Location": f"/{token}/"})
        else:
            try:
                reply = self._reply(route or "index.html", dict(parse_qsl(query)))
            except (ValueError, ReprocsError) as error:
                reply = Reply.refusal(HTTPStatus.BAD_REQUEST, error)
        self._send(reply)

    def _is_allowed(self, token: str) -> bool:
        """Check Host and Origin, to refuse a site that points its own name at 127.0.0.1."""
        host = self.headers.get("Host", "")
        return (
            host.partition(":")[0] in (_LOOPBACK, "localhost")
            and self.headers.get("Origin") in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(), self.server.token.encode())
        )

    def _reply(self, route: str, query: dict[str, str]) -> Reply:
        if self.command == "GET" and (file := self.server.files.get(route)):
            kind = _KINDS.get(route.rpartition(".")[2], "text/plain")
            return Reply(HTTPStatus.OK, file.read_bytes(), f"{kind}; charset=utf-8")
        size = int(self.headers.get("Content-Length", 0))
        if not 0 <= size <= _MAX_BODY_BYTES:
            return Reply.refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "That is too much to take.")
        reply = self.server.site.answer(Request(self.command, route, query, self.rfile.read(size)))
        return reply or Reply.refusal(HTTPStatus.NOT_FOUND, "No such page.")

    def _send(self, reply: Reply) -> None:
        self.send_response(reply.status)
        content = {"Content-Type": reply.content_type, "Content-Length": str(len(reply.body))}
        for name, value in {**_HEADERS, **reply.headers, **content}.items():
            self.send_header(name, value)
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(reply.body)
