"""Read the parts of an RTSP camera's replies that FFmpeg misreads, or does not tell us."""

import re
import socket
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from reprocs_video.video.cameras.challenges import Challenges

PORT = 554
_PACKET_MARK, _PACKET_HEAD_BYTES = b"$", 4  # the mark, a channel, and two bytes of length
_HEAD = re.compile(rb"((?:[^\n]*\n)*?)(?:\r?\n|(?=\$))")
_MAX_REPLY_BYTES = 1 << 18
_RANGE = re.compile(rb"^a=range: *\w+ *= *(?P<start>[\d.:TZ]*)-(?P<end>[\d.:TZ]*)", re.MULTILINE)


@dataclass
class Reply:
    lines: list[str]
    """The status line, and the headers."""
    body: bytes = b""

    def __bytes__(self) -> bytes:
        return "".join(f"{line}\r\n" for line in [*self.lines, ""]).encode("latin-1") + self.body

    def values(self, header: str) -> list[str]:
        return [line.partition(":")[2].strip() for line in self.lines if _is_header(line, header)]

    def set_values(self, header: str, values: list[str]) -> None:
        self.lines = [line for line in self.lines if not _is_header(line, header)]
        self.lines += [f"{header}: {value}" for value in values]

    @property
    def is_redirect(self) -> bool:
        return any(re.match(r"\s*RTSP/\S+\s+3", line) for line in self.lines)

    @property
    def describes_recording(self) -> bool:
        """Whether it gives a range of time that has an end. Live cameras give none, or 0."""
        span = _RANGE.search(self.body)
        return bool(span and span["end"].strip(b"0.:TZ") and span["end"] != span["start"])


class Splitter:
    """Splits what a camera sends into its replies, and the packets of video between them."""

    def __init__(self) -> None:
        self._pending = bytearray()

    def split(self, data: bytes) -> list[Reply | bytes]:
        """Return the messages that `data` completes."""
        self._pending += data
        messages = list(iter(self._next_message, None))
        if len(self._pending) > _MAX_REPLY_BYTES:
            raise ConnectionError("not RTSP")
        return messages

    def _next_message(self) -> Reply | bytes | None:
        if self._pending.startswith(_PACKET_MARK):
            return self._take(_PACKET_HEAD_BYTES + int.from_bytes(self._pending[2:4]))
        if not (head := _HEAD.match(self._pending)):
            return None
        reply = Reply([line.decode("latin-1") for line in head[1].splitlines()])
        length = next((int(v) for v in reply.values("Content-Length") if v.isdecimal()), 0)
        if (whole := self._take(head.end() + length)) is None:
            return None
        reply.body = whole[head.end() :]
        return reply

    def _take(self, count: int) -> bytes | None:
        if len(self._pending) < count:
            return None
        taken = bytes(self._pending[:count])
        del self._pending[:count]
        return taken


def ask_for_challenges(url: str, timeout: float) -> Challenges:
    """Ask without the login, since cameras lock out those who fail too often."""
    parts, splitter = urlsplit(url), Splitter()
    target = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    place = parts.hostname, parts.port or PORT
    with suppress(OSError), socket.create_connection(place, timeout) as camera:
        camera.sendall(f"DESCRIBE {target} RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode())
        while data := camera.recv(_MAX_REPLY_BYTES):
            for message in splitter.split(data):
                if isinstance(message, Reply):
                    return Challenges(message.values("WWW-Authenticate"))
    return Challenges([])


def _is_header(line: str, header: str) -> bool:
    return line.partition(":")[0].strip().lower() == header.lower()
