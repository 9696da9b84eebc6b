"""A login reaches its camera alone, and over TLS only a camera that has proved who it is."""

import socketserver
import threading
import time
from contextlib import closing, contextmanager
from itertools import islice

import av
import pytest

from reprocs_video.errors import ReprocsError
from reprocs_video.video.cameras import tls
from reprocs_video.video.cameras.opening import open_camera
from tests.video.cameras.stand_ins import (
    HEIGHT,
    LOGIN,
    WIDTH,
    Certificate,
    MjpegCamera,
    RtspCamera,
)


def assert_plays(url, *trusted):
    with closing(open_camera(url, *trusted).captures(threading.Event())) as captures:
        assert [each.frame.size for each in islice(captures, 3)] == [(WIDTH, HEIGHT)] * 3


def refusal(url, *trusted):
    with pytest.raises(ReprocsError) as raised:
        assert_plays(url, *trusted)
    assert "s3cr" not in str(raised.value)
    return str(raised.value)


@pytest.fixture
def vouched(tmp_path, monkeypatch):
    """Make a certificate that the system trusts, in place of the last."""

    def make(**options):
        certificate = Certificate(tmp_path, **options)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate.path))
        tls._verifying.cache_clear()
        return certificate

    yield make
    tls._verifying.cache_clear()


def playlist(*urls):
    entries = "".join(f"#EXTINF:5,\n{url}\n" for url in urls)
    return f"#EXTM3U\n#EXT-X-TARGETDURATION:5\n{entries}#EXT-X-ENDLIST\n".encode()


def test_a_valid_certificate_needs_no_option(vouched):
    with MjpegCamera(vouched()) as camera:
        assert_plays(camera.url)


@pytest.mark.parametrize("flaw", ["unknown signer", "another name", "expired"])
def test_a_flawed_certificate_gets_nothing_until_it_is_trusted(cli, tmp_path, vouched, flaw):
    certificate = {
        "unknown signer": lambda: Certificate(tmp_path),
        "another name": lambda: vouched(name="DNS:other.example"),
        "expired": lambda: vouched(days=0),
    }[flaw]()
    time.sleep(1.1 * (flaw == "expired"))
    with MjpegCamera(certificate) as camera:
        refused = cli("live", camera.url, "--no-browser", "--duration", 0.2)
        assert (refused.exit_code, camera.heard) == (1, [])
        assert "not the one" in refusal(camera.url, "ab" * 32)
        assert camera.heard == []

        option = refused.stderr.split()[-2:]
        assert option == ["--trust-certificate", certificate.fingerprint]
        assert cli("live", camera.url, "--no-browser", "--duration", 0.2, *option).exit_code == 0


def test_a_fingerprint_is_taken_as_openssl_prints_it():
    assert tls.parse_fingerprint("sha256 Fingerprint=" + ":".join(["AB"] * 32)) == "ab" * 32
    with pytest.raises(ReprocsError, match="64 hex"):
        tls.parse_fingerprint("ab" * 20)


def test_rtsps_is_verified_too(tmp_path, vouched):
    certificate = vouched()
    with RtspCamera(tmp_path, certificate) as camera:
        assert_plays(camera.url)
        vouched()  # so that the camera's is unknown again
        assert certificate.fingerprint in refusal(camera.url)
        assert_plays(camera.url, certificate.fingerprint)


@pytest.mark.parametrize("form", ["{name}", "/{name}", "{origin}/{name}"])
def test_hls_takes_its_login_to_every_file_on_the_camera(recording, vouched, form):
    with MjpegCamera(vouched()) as camera:
        camera.pages["/a.m3u8"] = playlist(form.format(origin=camera.origin, name="1.ts"))
        camera.pages["/1.ts"] = recording.read_bytes()
        assert_plays(f"{camera.login_origin}/a.m3u8")
        assert f"session{camera.server_port}=1" in camera.heard[-1]


@pytest.mark.parametrize("path", ["/a.m3u8", "/moved"])
def test_a_server_that_the_camera_refers_to_is_verified(recording, tmp_path, vouched, path):
    certificate = Certificate(tmp_path)
    with MjpegCamera(vouched()) as camera, MjpegCamera(certificate, password=None) as other:
        camera.pages = {
            "/a.m3u8": playlist(f"{other.origin}/1.ts"),
            "/moved": f"{other.origin}/1.ts",
        }
        other.pages["/1.ts"] = recording.read_bytes()
        assert "not trusted" in refusal(camera.login_origin + path)
        assert other.heard == []

        assert_plays(camera.login_origin + path, certificate.fingerprint)
        assert "Authorization" not in "".join(other.heard)
        assert f"session{camera.server_port}" not in "".join(other.heard)


def test_an_http_redirect_keeps_the_login_only_on_the_camera():
    with MjpegCamera() as camera, MjpegCamera() as other:
        camera.pages = {"/here": f"{camera.origin}/video", "/away": f"{other.origin}/video"}
        assert_plays(f"{camera.login_origin}/here")
        assert f"refers to {other.origin}" in refusal(f"{camera.login_origin}/away")
        assert other.heard and "Authorization" not in "".join(other.heard)


@contextmanager
def rtsp_server(redirect=None):
    """Asks for a login, and redirects whoever gives one. Yields its host and what it heard."""
    heard = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            while lines := list(iter(lambda: self.rfile.readline().decode().strip(), "")):
                heard.extend(lines)
                answer = '401 Unauthorized\r\nWWW-Authenticate: Basic realm="camera"'
                if redirect and any(line.startswith("Authorization") for line in lines):
                    answer = f"302 Moved\r\nLocation: {redirect}"
                (number,) = (line for line in lines if line.startswith("CSeq"))
                self.wfile.write(f"RTSP/1.0 {answer}\r\n{number}\r\n\r\n".encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}", heard
        finally:
            server.shutdown()


def test_an_rtsp_redirect_drops_the_login():
    with rtsp_server() as (other, heard), rtsp_server(f"rtsp://{other}/1") as (camera, _):
        refusal(f"rtsp://{LOGIN}@{camera}/1")
    assert heard and "Authorization" not in "".join(heard), av.ffmpeg_version_info


def test_a_proxy_hears_nothing(monkeypatch):
    with MjpegCamera() as camera, MjpegCamera() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        assert_plays(camera.url)
    assert proxy.heard == []
