"""Serves the preview page to this computer alone, and only to whoever has its address."""

import json
import secrets
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any, Self
from urllib.parse import parse_qsl

from reprocs_video.commands.live.preview.state import PreviewState
from reprocs_video.errors import ReprocsError, SettingsError
from reprocs_video.settings import Settings

_LOOPBACK = "127.0.0.1"
_FILES = {
    "": ("index.html", "text/html; charset=utf-8"),
    "page.css": ("page.css", "text/css; charset=utf-8"),
    "page.js": ("page.js", "text/javascript; charset=utf-8"),
    "icon.svg": ("icon.svg", "image/svg+xml"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class PreviewServer(ThreadingTCPServer):
    """Serves from a thread while it is entered. Port 0 takes any free port."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there it would let two programs share a port

    def __init__(self, preview: PreviewState, port: int) -> None:
        self.preview = preview
        self.token = secrets.token_urlsafe(24)
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except OSError as error:
            raise ReprocsError(
                f"cannot listen on port {port}: {error.strerror}; choose another with --port"
            ) from error

    @property
    def url(self) -> str:
        return f"http://{_LOOPBACK}:{self.server_address[1]}/{self.token}/"

    def __enter__(self) -> Self:
        Thread(target=self.serve_forever, args=(0.1,), name="live preview", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a closed tab is no error
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: PreviewServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 30

    def do_GET(self) -> None:
        self._answer()

    def do_POST(self) -> None:
        self.close_connection = True  # any body is left unread
        self._answer()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay silent: a request's line holds the token."""

    def _answer(self) -> None:
        path, _, query = self.path.partition("?")
        token, slash, route = path.removeprefix("/").partition("/")
        if not self._is_allowed(token):
            self._send(HTTPStatus.FORBIDDEN, b"Open the address that reprocs-video live printed.")
        elif not slash:
            self._send(HTTPStatus.FOUND, Location=f"/{token}/")
        else:
            try:
                self._route(route, dict(parse_qsl(query)))
            except (ValueError, SettingsError) as error:
                self._send(HTTPStatus.BAD_REQUEST, str(error).encode())

    def _is_allowed(self, token: str) -> bool:
        """A site that points its own name at 127.0.0.1 gives itself away by Host or Origin."""
        host = self.headers.get("Host", "")
        return (
            host.partition(":")[0] in (_LOOPBACK, "localhost")
            and self.headers.get("Origin") in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(), self.server.token.encode())
        )

    def _route(self, route: str, query: dict[str, str]) -> None:
        preview = self.server.preview
        match self.command, route:
            case "GET", name if name in _FILES:
                file, kind = _FILES[name]
                page = files(__package__) / "page" / file
                self._send(HTTPStatus.OK, page.read_bytes(), kind)
            case "GET", "status":
                self._send(
                    HTTPStatus.OK, json.dumps(preview.snapshot()).encode(), "application/json"
                )
            case "GET", "picture":
                self._send_picture(max(0, int(query.get("after", 0))))
            case "POST", "sensitivity":
                checked = Settings(sensitivity=float(query.get("value", "")))
                preview.readout.sensitivity = checked.sensitivity
                self._send(HTTPStatus.NO_CONTENT)
            case "POST", "relearn":
                preview.relearn_asked.set()
                self._send(HTTPStatus.NO_CONTENT)
            case _:
                self._send(HTTPStatus.NOT_FOUND, b"No such page.")

    def _send_picture(self, after: int) -> None:
        """The page asks for each picture in turn, so a slow browser builds up no delay."""
        if picture := self.server.preview.picture(after, timeout=2):
            self._send(HTTPStatus.OK, picture[1], "image/jpeg", Frame=str(picture[0]))
        else:
            self._send(HTTPStatus.NO_CONTENT)

    def _send(
        self, status: HTTPStatus, body: bytes = b"", kind: str = "text/plain", **headers: str
    ) -> None:
        self.send_response(status)
        headers |= {"Content-Type": kind, "Content-Length": str(len(body))}
        for name, value in (_HEADERS | headers).items():
            self.send_header(name, value)
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)
