"""Make FFmpeg's HTTP and TLS connections for it, so that a login reaches its camera alone.

FFmpeg forgets its certificate options between the files of an HLS stream, and cannot be told to
trust one certificate. So it speaks plain HTTP or RTSP to a port on 127.0.0.1 for each server, and
is allowed no TLS of its own. It still does the logging in: a relay holds no secret. A relay also
keeps from FFmpeg the ways to log in that it cannot answer.
"""

import re
import select
import socket
from contextlib import ExitStack, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from typing import Any
from urllib.parse import SplitResult, urljoin, urlsplit
from weakref import WeakSet

from reprocs_video.video.cameras import rtsp, tls
from reprocs_video.video.cameras.challenges import Challenges

_PORTS = {"http": 80, "https": 443, "rtsp": rtsp.PORT, "rtsps": 322}
_ENCRYPTED = ("https", "rtsps")
_TIMEOUT_SECONDS = 30.0  # FFmpeg gives up sooner
_POLL_SECONDS = 0.1
_CHUNK_BYTES = 1 << 18
_MAX_PLAYLIST_BYTES = 32 << 20
_PLAYLIST_URL = re.compile(r'(?:^|(?<=URI="))(?:https?:)?//[^\s"]+', re.IGNORECASE | re.MULTILINE)
_PASSED_BACK = ("content-type", "content-encoding")
_PASSED_BACK_WITH_BODY = (*_PASSED_BACK, "content-length", "content-range", "accept-ranges")


class Relays(ExitStack):
    """The relays of one connection to a camera, and to the servers that it refers to."""

    def __init__(self, url: str, trusted: str | None) -> None:
        super().__init__()
        self.trusted = trusted
        self.must_encrypt = urlsplit(url).scheme in _ENCRYPTED
        self.has_rtsp_recording = False
        self.failure: str | None = None
        """Why a server could not be reached, of which FFmpeg sees only a closed connection."""
        self._relays: dict[tuple[str, str, int], _Relay] = {}

    def answerable(self, headers: list[str]) -> list[str]:
        """The challenges to pass on, from the values of a reply's WWW-Authenticate headers."""
        challenges = Challenges(headers)
        self.failure = challenges.obstacle or self.failure
        return challenges.answerable

    def local_url(self, url: str, asker: "_Relay | None" = None) -> str:
        """The URL on a relay at which FFmpeg finds `url`. `asker` is the relay that refers to it.

        For the asker's own server it is only a path, so that FFmpeg keeps sending its login.
        """
        parts = urlsplit(url, allow_fragments=False)  # a password may end in #
        if parts.scheme not in _PORTS:
            raise ConnectionError("it refers to a protocol that no relay speaks")
        origin = parts.scheme, parts.hostname or "", parts.port or _PORTS[parts.scheme]
        if origin not in self._relays:
            relay = _Relay(self, parts, origin[1:], is_referred=asker is not None)
            self._relays[origin] = self.enter_context(relay)
        if (relay := self._relays[origin]) is asker:
            return parts._replace(scheme="", netloc="", path=parts.path or "/").geturl()
        login, at, _ = parts.netloc.rpartition("@")
        netloc = f"{login}{at}127.0.0.1:{relay.server_address[1]}"
        return parts._replace(scheme=parts.scheme.removesuffix("s"), netloc=netloc).geturl()


class _Relay(ThreadingTCPServer):
    daemon_threads = True

    def __init__(
        self, relays: Relays, url: SplitResult, remote: tuple[str, int], is_referred: bool
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Tunnel if "rtsp" in url.scheme else _Forwarder)
        self.relays, self.scheme, self.remote = relays, url.scheme, remote
        login, _, self.host = url.netloc.rpartition("@")
        self.lacks_login = is_referred and not login
        self.cookie_names: set[str] = set()
        self._connections: WeakSet[socket.socket] = WeakSet()
        Thread(target=self.serve_forever, args=[_POLL_SECONDS], name="relay", daemon=True).start()

    def connect(self) -> socket.socket:
        if self.relays.must_encrypt and self.scheme not in _ENCRYPTED:
            self.relays.failure = _refers_to(self, "is not encrypted")
            raise ConnectionError
        connection: socket.socket
        try:
            if self.scheme in _ENCRYPTED:
                connection = tls.connect(*self.remote, _TIMEOUT_SECONDS, self.relays.trusted)
            else:
                connection = socket.create_connection(self.remote, _TIMEOUT_SECONDS)
        except tls.UntrustedCertificate as error:
            self.relays.failure = str(error)
            raise ConnectionError from error
        except OSError as error:
            self.relays.failure = cannot_connect(error.strerror or str(error))
            raise
        self._connections.add(connection)
        return connection

    def finish_request(self, request: Any, client_address: Any) -> None:
        with suppress(OSError, HTTPException, ValueError):  # FFmpeg sees the connection close
            super().finish_request(request, client_address)

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
        for connection in list(self._connections):  # a camera may allow only one at a time
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)


def cannot_connect(cause: str | None) -> str:
    return f"cannot connect ({cause}); check the URL, and that the camera is on"


def _refers_to(relay: _Relay, flaw: str) -> str:
    return (
        f"it refers to {relay.scheme}://{relay.host}, which {flaw}; "
        "if that is your camera, give its URL instead"
    )


class _Tunnel(BaseRequestHandler):
    """Passes RTSP both ways, and checks the camera's replies."""

    server: _Relay

    def handle(self) -> None:
        splitter = rtsp.Splitter()
        with self.server.connect() as camera:
            camera.settimeout(_POLL_SECONDS)  # it may be readable for a TLS record with no data
            while True:
                for ready in select.select([self.request, camera], [], [])[0]:
                    with suppress(TimeoutError):
                        if not (data := ready.recv(_CHUNK_BYTES)):
                            return
                        if ready is camera:
                            self.request.sendall(b"".join(map(self._vetted, splitter.split(data))))
                        else:
                            camera.sendall(data)

    def _vetted(self, message: rtsp.Reply | bytes) -> bytes:
        if isinstance(message, bytes):
            return message
        relays = self.server.relays
        if relays.must_encrypt and message.is_redirect:  # FFmpeg would go there by itself
            target = urlsplit("".join(message.values("Location")[:1]))
            relays.failure = (
                f"it redirects to {target.scheme}://{target.netloc.rpartition('@')[2]}, and "
                "rtsps:// follows no redirect; if that is your camera, give its URL instead"
            )
            raise ConnectionError
        relays.has_rtsp_recording |= message.describes_recording
        offered = message.values("WWW-Authenticate")
        message.set_values("WWW-Authenticate", relays.answerable(offered))
        return bytes(message)


class _Forwarder(BaseHTTPRequestHandler):
    """Forwards an HTTP request, and points the URLs in its answer at relays."""

    server: _Relay

    def do_GET(self) -> None:
        relay = self.server
        with ExitStack() as stack:
            connection = HTTPConnection(*relay.remote)
            connection.sock = stack.enter_context(relay.connect())
            connection.request("GET", self.path, headers=self._request_headers())
            response = stack.enter_context(connection.getresponse())
            if response.status == HTTPStatus.UNAUTHORIZED and relay.lacks_login:
                relay.relays.failure = _refers_to(relay, "asks for a login")
            if response.peek(7).startswith(b"#EXTM3U"):
                playlist = response.read(_MAX_PLAYLIST_BYTES).decode("latin-1")
                playlist = _PLAYLIST_URL.sub(lambda found: self._local(found[0]), playlist)
                self._begin(HTTPStatus.OK, response, _PASSED_BACK)
                self.wfile.write(playlist.encode("latin-1"))
                return
            self._begin(response.status, response, _PASSED_BACK_WITH_BODY)
            while data := response.read1(_CHUNK_BYTES):
                self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        """Stay silent: a request's line may hold a password."""

    def _request_headers(self) -> dict[str, str]:
        headers = {name.title(): value for name, value in self.headers.items()}
        headers.pop("Icy-Metadata", None)
        # To FFmpeg all relays are one host, so it offers each the cookies of all.
        cookies = headers.pop("Cookie", "").split("; ")
        if own := [c for c in cookies if c.partition("=")[0] in self.server.cookie_names]:
            headers["Cookie"] = "; ".join(own)
        return headers | {"Host": self.server.host, "Connection": "close"}

    def _begin(self, status: int, response: HTTPResponse, passed: tuple[str, ...]) -> None:
        self.send_response_only(status)
        for name, value in response.getheaders():
            if name.lower() == "location":
                self.send_header(name, self._local(value))
            elif name.lower() == "set-cookie":
                self.server.cookie_names.add(value.partition("=")[0])
                self.send_header(name, value.partition(";")[0])
            elif name.lower() in passed:
                self.send_header(name, value)
        if status == HTTPStatus.UNAUTHORIZED:
            offered = response.headers.get_all("WWW-Authenticate", [])
            for challenge in self.server.relays.answerable(offered):
                self.send_header("WWW-Authenticate", challenge)
        self.send_header("Connection", "close")
        self.end_headers()

    def _local(self, reference: str) -> str:
        relay = self.server
        url = urljoin(f"{relay.scheme}://{relay.host}{self.path}", reference)
        return relay.relays.local_url(url, relay)
