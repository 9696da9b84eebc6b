"""A login reaches its camera alone, and over TLS only a camera that has proved who it is."""

import threading
import time
from contextlib import closing
from functools import partial
from itertools import islice
from urllib.parse import quote, unquote

import av
import pytest

from reprocs_video.errors import ReprocsError
from reprocs_video.video.cameras import tls
from reprocs_video.video.cameras.opening import open_camera
from tests.video.cameras.scripted_rtsp import ScriptedRtsp
from tests.video.cameras.stand_ins import (
    BASIC,
    HEIGHT,
    LOGIN,
    MD5,
    SHA256,
    USER,
    WIDTH,
    Certificate,
    MjpegCamera,
    RtspCamera,
    playlist,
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


def test_an_rtsp_redirect_drops_the_login(recording):
    with ScriptedRtsp(recording) as other, ScriptedRtsp(recording) as camera:
        camera.redirect = f"rtsp://{other.host}/1"
        refusal(camera.url)
    assert other.heard and "Authorization" not in "".join(other.heard), av.ffmpeg_version_info


def test_rtsps_follows_no_redirect(recording, vouched):
    with ScriptedRtsp(recording) as other, ScriptedRtsp(recording, vouched()) as camera:
        camera.redirect = f"rtsp://{LOGIN}@{other.host}/s3cr3t"
        assert f"redirects to rtsp://{other.host}," in refusal(camera.url)
    assert other.heard == []


@pytest.mark.parametrize("path", ["/a.m3u8", "/moved"])
def test_https_never_leads_to_plain_http(recording, vouched, path):
    with MjpegCamera(vouched()) as camera, MjpegCamera(password=None) as other:
        plain = f"{other.origin}/1.ts"
        camera.pages = {"/a.m3u8": playlist(plain), "/moved": plain}
        other.pages["/1.ts"] = recording.read_bytes()
        assert "which is not encrypted" in refusal(camera.login_origin + path)
    assert other.heard == []


@pytest.mark.parametrize("cipher", ["AES256-GCM-SHA384", "ECDHE-RSA-AES128-SHA", "AES128-SHA"])
def test_older_ciphers_connect_and_the_certificate_is_still_checked(vouched, cipher):
    certificate = vouched(ciphers=cipher)
    with MjpegCamera(certificate) as camera:
        assert_plays(camera.url)
        vouched()  # so that the camera's is unknown again
        assert certificate.fingerprint in refusal(camera.url)
        assert_plays(camera.url, certificate.fingerprint)


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion.TLSv1 is deprecated")
@pytest.mark.parametrize("flaw", [{"bits": 1024}, {"version": "TLSv1"}], ids=str)
def test_outdated_tls_is_only_for_a_certificate_that_was_named(vouched, flaw):
    certificate = vouched(ciphers="AES128-SHA", **flaw)
    with MjpegCamera(certificate) as camera:
        assert certificate.fingerprint in refusal(camera.url)
        assert camera.heard == []
        assert_plays(camera.url, certificate.fingerprint)


@pytest.mark.parametrize("password", ["50%!off", "100%", "5%off+p#ss", "100%cafe", "grüß dich"])
@pytest.mark.parametrize("escape", [str, quote])
def test_a_password_arrives_as_it_was_meant(password, escape):
    with MjpegCamera(password=password) as camera:
        assert_plays(f"http://{USER}:{escape(password)}@{camera.place}")
        camera.password = None
        assert_plays(f"http://{camera.place}?password={escape(password)}&channel=1")
    query = camera.heard[-1].split()[1].partition("?")[2]
    assert unquote(query) == f"password={password}&channel=1"


@pytest.mark.parametrize("is_encrypted", [False, True])
@pytest.mark.parametrize("password", ["50%!off", "p#ss", "pass#", "my pass"])
def test_a_password_in_an_rtsp_query_arrives_whole(recording, vouched, is_encrypted, password):
    with ScriptedRtsp(recording, vouched() if is_encrypted else None) as camera:
        assert_plays(f"{camera.url}?password={password}")
    _, url, _ = next(line for line in camera.heard if line.startswith("DESCRIBE")).split()
    assert unquote(url).endswith(f"/1?password={password}")


@pytest.fixture(params=["http", "rtsp", "rtsps"])
def camera_with(request, recording, vouched):
    if request.param == "http":
        return MjpegCamera
    return partial(ScriptedRtsp, recording, vouched() if request.param == "rtsps" else None)


@pytest.mark.parametrize(
    "challenges", [(MD5, SHA256), (SHA256, MD5), (SHA256, BASIC), (f"{MD5}, {SHA256}",)]
)
def test_a_camera_that_offers_sha_256_is_logged_into_another_way(camera_with, challenges):
    with camera_with(challenges=challenges) as camera:
        assert_plays(camera.url)
        assert "login was refused" in refusal(camera.url.replace("word", "wrong"))


def test_a_camera_that_offers_only_sha_256_is_not_said_to_refuse_the_password(camera_with):
    with camera_with(challenges=(SHA256,)) as camera:
        assert "only by Digest SHA-256" in refusal(camera.url)


def test_a_proxy_hears_nothing(monkeypatch):
    with MjpegCamera() as camera, MjpegCamera() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        assert_plays(camera.url)
    assert proxy.heard == []
