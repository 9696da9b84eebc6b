"""Stand-ins for network cameras, on 127.0.0.1, with a scene that a test can change."""

import base64
import hashlib
import json
import ssl
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote
from urllib.request import parse_http_list, parse_keqv_list

import av
import cv2
import numpy as np

from tests.tools import free_port, program, wait_until

WIDTH, HEIGHT, RATE = 160, 120, 15
VISIT = (2.0, 3.6)
CLIP_FRAMES = 5 * RATE
USER, PASSWORD = "admin", "s3cr@t#word"
LOGIN = f"{USER}:{quote(PASSWORD)}"
BASIC = 'Basic realm="camera"'
MD5, SHA256 = (f'Digest realm="camera", nonce="1", algorithm={name}' for name in ("MD5", "SHA-256"))


def is_logged_in(method, authorization, challenges, password=PASSWORD):
    """Whether a request answers the Basic or the MD5 challenge, if that one was made."""
    scheme, _, answer = (authorization or "").partition(" ")
    if scheme == "Basic" and BASIC in ", ".join(challenges):
        return base64.b64decode(answer).decode() == f"{USER}:{password}"
    if scheme == "Digest" and MD5 in ", ".join(challenges):
        fields = parse_keqv_list(parse_http_list(answer))
        login, request = _md5(f"{USER}:camera:{password}"), _md5(f"{method}:{fields['uri']}")
        return fields["response"] == _md5(f"{login}:1:{request}")
    return False


def _md5(text):
    return hashlib.md5(text.encode()).hexdigest()


class Scene:
    """A textured wall. A red square crosses it while `visitor` is true."""

    def __init__(self):
        self.visitor = False
        self._noise = np.random.default_rng(0)
        self._count = 0
        self.repaint(seed=1)

    def repaint(self, seed):
        patches = np.random.default_rng(seed).uniform(60, 160, (12, 16, 1)) + np.array([0, 10, 20])
        self.wall = cv2.resize(patches, (WIDTH, HEIGHT))

    def park(self):
        """Change a part of the wall, as a car does that has come while nobody watched."""
        self.wall[80:110, 20:70] = (240, 240, 60)

    def picture(self):
        pixels = self.wall + self._noise.normal(0, 1.5, self.wall.shape)
        self._count += 1
        if self.visitor:
            left = abs(self._count * 4 % 260 - 130)
            pixels[30:60, left : left + 30] = (230, 30, 30)
        return pixels.clip(0, 255).astype(np.uint8)


class Certificate:
    """A self-signed one for `name`, in the file `path` with its key.

    With `ciphers` it has an RSA key of `bits`, and its server offers only those, up to `version`.
    """

    def __init__(
        self, folder, name="IP:127.0.0.1", days=2, ciphers=None, bits=2048, version="TLSv1_2"
    ):
        self._ciphers, self._version = ciphers, ssl.TLSVersion[version]
        openssl = program("openssl", "to make certificates")
        folder = Path(tempfile.mkdtemp(dir=folder))
        (folder / "names").write_text(f"subjectAltName={name}")
        (folder / "config").write_text("[req]\ndistinguished_name=req")
        for step in (
            f"genrsa -out key {bits}" if ciphers else "ecparam -genkey -name prime256v1 -out key",
            "req -new -config config -key key -subj /CN=camera -out request",
            f"x509 -req -in request -signkey key -days {days} -extfile names -out signed",
        ):
            subprocess.run([openssl, *step.split()], cwd=folder, check=True, capture_output=True)
        signed, self.path = (folder / "signed").read_text(), folder / "both.pem"
        self.path.write_text(signed + (folder / "key").read_text())
        self.fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(signed)).hexdigest()

    def serve(self, listener):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if self._ciphers:
            context.set_ciphers(f"@SECLEVEL=0:{self._ciphers}")
            context.minimum_version = context.maximum_version = self._version
        context.load_cert_chain(self.path)
        return context.wrap_socket(listener, server_side=True)


class Serving:
    """Runs a socket server on a thread for the length of a `with` block."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class MjpegCamera(Serving, ThreadingHTTPServer):
    """Serves MJPEG behind a password. `mode` is "sending", "stalled" or "down".

    `pages` maps other paths to their bytes, or to the URL that they redirect to.
    """

    def __init__(self, certificate=None, password=PASSWORD, challenges=(BASIC,)):
        super().__init__(("127.0.0.1", 0), _MjpegHandler)
        self.scene = Scene()
        self.mode, self.password, self.challenges = "sending", password, challenges
        self.pages, self.heard, self.gives_lengths = {}, [], True
        scheme, host = "https" if certificate else "http", f"127.0.0.1:{self.server_port}"
        self.place, self.origin = f"{host}/video", f"{scheme}://{host}"
        self.login_origin = f"{scheme}://{LOGIN}@{host}"
        self.url = f"{self.login_origin}/video"
        if certificate:
            self.socket = certificate.serve(self.socket)

    def __exit__(self, *_):
        self.mode = "down"
        super().__exit__()


class _MjpegHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        password, challenges = self.server.password, self.server.challenges
        self.server.heard.append(f"{self.requestline}\n{self.headers}")
        page = self.server.pages.get(self.path)
        answer = self.headers["Authorization"]
        if password and not is_logged_in("GET", answer, challenges, password):
            self._begin(401, "WWW-Authenticate", *challenges)
        elif self.server.mode == "down":
            self.send_error(503)
        elif isinstance(page, str):
            self._begin(302, "Location", page)
        elif page is not None:
            self._begin(200, "Content-Length", *[len(page)] * self.server.gives_lengths)
            self.wfile.write(page)
        elif not self.path.startswith("/video"):
            self._begin(200, "Content-Type", "text/html")
            self.wfile.write(b"<!doctype html><h1>Camera settings</h1>")
        else:
            self._begin(200, "Content-Type", "multipart/x-mixed-replace; boundary=frame")
            with suppress(OSError):
                self._send_pictures()

    def _begin(self, status, header, *values):
        self.send_response(status)
        for value in values:
            self.send_header(header, value)
        self.send_header("Set-Cookie", f"session{self.server.server_port}=1; Path=/")
        self.end_headers()

    def _send_pictures(self):
        while self.server.mode != "down":
            if self.server.mode == "sending":
                jpeg = cv2.imencode(".jpg", self.server.scene.picture()[..., ::-1])[1].tobytes()
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
            time.sleep(1 / RATE)

    def log_message(self, *_):
        pass


class RtspCamera:
    """A real RTSP server, mediamtx, to which ffmpeg publishes the scene as H.264."""

    def __init__(self, folder, certificate=None):
        self._mediamtx = program("mediamtx", "as an RTSP server (it is on conda-forge)")
        self._ffmpeg = program("ffmpeg", "to publish to the RTSP server")
        self._folder, self._host = folder, f"127.0.0.1:{free_port()}"
        self._log = folder / "mediamtx.log"
        self._publishing = threading.Event()
        self.scene = Scene()
        self.stalled = False
        self.place = f"{self._host}/yard"
        self.url = f"{'rtsps' if certificate else 'rtsp'}://{LOGIN}@{self.place}"
        self._certificate = certificate

    def __enter__(self):
        others = ("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback")
        rights = [{"action": "publish"}, {"action": "read"}]
        config = dict.fromkeys(others, False) | {
            "rtspAddress": self._host,
            "readTimeout": "10m",  # so that it is we who notice a stall
            "rtspTransports": ["tcp"],
            "authInternalUsers": [{"user": USER, "pass": PASSWORD, "permissions": rights}],
            "paths": {"yard": {}},
        }
        if self._certificate:
            pem = str(self._certificate.path)
            config |= {"rtspEncryption": "strict", "rtspsAddress": self._host}
            config |= {"rtspServerKey": pem, "rtspServerCert": pem}
        (self._folder / "mediamtx.yml").write_text(json.dumps(config))
        with self._log.open("w") as log:
            self._server = subprocess.Popen([self._mediamtx], cwd=self._folder, stdout=log)
        try:
            wait_until(lambda: f"opened on {self._host}" in self._log.read_text(), "mediamtx")
            assert self._log.read_text().count("listener opened") == 1
            self.switch_on()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.switch_off()
        self._server.kill()
        self._server.wait()

    def switch_on(self):
        before = self._log.read_text().count("is publishing")
        self._publishing.set()
        self._publisher = threading.Thread(target=self._publish, daemon=True)
        self._publisher.start()
        wait_until(lambda: self._log.read_text().count("is publishing") > before, "the publisher")

    def switch_off(self):
        if self._publishing.is_set():
            self._publishing.clear()
            self._publisher.join()

    def _publish(self):
        options = (
            f"-v error -probesize 32 -f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {RATE} -i - "
            f"-c:v libx264 -preset ultrafast -tune zerolatency -crf 18 -g {RATE} -pix_fmt yuv420p "
            f"-f rtsp -rtsp_transport tcp {self.url}"
        )
        with subprocess.Popen([self._ffmpeg, *options.split()], stdin=subprocess.PIPE) as ffmpeg:
            while self._publishing.is_set():
                if not self.stalled:
                    ffmpeg.stdin.write(self.scene.picture().tobytes())
                    ffmpeg.stdin.flush()
                time.sleep(1 / RATE)


def playlist(*urls, is_finished=True):
    entries = "".join(f"#EXTINF:1,\n{url}\n" for url in urls)
    ending = "#EXT-X-ENDLIST\n" * is_finished
    return f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{entries}{ending}".encode()


def write_clip(path):
    """Five seconds, in which the visitor comes for the time of `VISIT`."""
    scene = Scene()
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"crf": "18", "g": str(RATE)})
        stream.width, stream.height = WIDTH, HEIGHT
        for index in range(CLIP_FRAMES):
            scene.visitor = VISIT[0] <= index / RATE < VISIT[1]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(scene.picture(), "rgb24")))
        container.mux(stream.encode())
    return path
