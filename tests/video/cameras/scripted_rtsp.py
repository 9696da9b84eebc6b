"""An RTSP server on 127.0.0.1 for what mediamtx cannot be made to say."""

import re
import socketserver
import struct
from contextlib import suppress

import av

from tests.video.cameras.stand_ins import BASIC, LOGIN, RATE, Serving, is_logged_in

_TICKS = 90_000 // RATE


class ScriptedRtsp(Serving, socketserver.ThreadingTCPServer):
    """Sends the pictures of `recording` that `frames` selects, and then hangs up.

    It asks for a login with `challenges`. If it has a `redirect`, it sends all who log in there.
    """

    def __init__(self, recording, certificate=None, challenges=(BASIC,)):
        super().__init__(("127.0.0.1", 0), _Handler)
        with av.open(recording) as container:
            self.packets = [bytes(packet) for packet in container.demux() if packet.size]
        self.challenges, self.redirect = challenges, None
        self.frames, self.range, self.heard = slice(2 * RATE), "npt=0-", []
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"{'rtsps' if certificate else 'rtsp'}://{LOGIN}@{self.host}/1"
        if certificate:
            self.socket = certificate.serve(self.socket)


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            while lines := list(iter(lambda: self.rfile.readline().decode().strip(), "")):
                self.server.heard.extend(lines)
                method, headers = lines[0].split()[0], dict(h.split(": ", 1) for h in lines[1:])
                head, body = self._answer(method, headers)
                head += [f"CSeq: {headers['CSeq']}", f"Content-Length: {len(body)}", "", body]
                self.wfile.write(("RTSP/1.0 " + "\r\n".join(head)).encode())
                if method == "PLAY":
                    return self._send_pictures()

    def _answer(self, method, headers):
        camera = self.server
        if not is_logged_in(method, headers.get("Authorization"), camera.challenges):
            return ["401 Unauthorized", *(f"WWW-Authenticate: {c}" for c in camera.challenges)], ""
        if camera.redirect:
            return ["302 Moved", f"Location: {camera.redirect}"], ""
        if method == "DESCRIBE":
            lines = ["v=0", "s=camera", f"a=range:{camera.range}", "m=video 0 RTP/AVP 96"]
            lines += ["a=rtpmap:96 H264/90000", "a=control:video", ""]
            return ["200 OK", "Content-Type: application/sdp"], "\r\n".join(lines)
        return ["200 OK", "Session: 1", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1"], ""

    def _send_pictures(self):
        number = 0
        for index, packet in enumerate(self.server.packets[self.server.frames]):
            units = re.split(b"\0?\0\0\1", packet)[1:]
            for place, unit in enumerate(units, 1):
                kind, number = 96 | 128 * (place == len(units)), number + 1
                rtp = struct.pack(">BBHII", 128, kind, number, index * _TICKS, 1) + unit
                self.wfile.write(struct.pack(">cBH", b"$", 0, len(rtp)) + rtp)
