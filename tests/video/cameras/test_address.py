from random import Random
from string import ascii_letters, ascii_lowercase, digits

import pytest

from reprocs_video.errors import SettingsError
from reprocs_video.video.cameras.address import Address


@pytest.mark.parametrize(
    ("typed", "url", "name"),
    [
        ("rtsp://cam/1", "rtsp://cam/1", "rtsp://cam/1"),
        (" RTSP://al:secret@cam:554/1\n", "rtsp://al:secret@cam:554/1", "rtsp://cam:554/1"),
        ("rtsp://al:se@cret@cam/1", "rtsp://al:se%40cret@cam/1", "rtsp://cam/1"),
        ("rtsp://al:se#cr/e?t@cam/1", "rtsp://al:se%23cr%2Fe%3Ft@cam/1", "rtsp://cam/1"),
        ("rtsp://al:se%40cret@[::1]:8/1", "rtsp://al:se%40cret@[::1]:8/1", "rtsp://[::1]:8/1"),
        ("http://cam/v?user=al@home", "http://cam/v?user=al@home", "http://cam/v?user=***"),
    ],
)
def test_a_login_is_sent_escaped_and_never_shown(typed, url, name):
    address = Address.parse(typed)
    assert (address.url, address.name) == (url, name)
    assert "cret" not in repr(address)


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/v.cgi?usr=al&pwd=secret&channel=2", "/v.cgi?usr=***&pwd=***&channel=2"),
        ("/v.cgi?p=se&cret", "/v.cgi?p=***"),
        ("/v.cgi?p=12&cret", "/v.cgi?p=***"),
        ("/v.cgi?channel=1&password=12", "/v.cgi?channel=1&password=***"),
        ("/user=al_password=secret_channel=1.sdp", "/user=***"),
        ("/v?secret", "/v?***"),
    ],
)
def test_a_password_in_the_path_or_query_is_hidden(path, shown):
    assert Address.parse(f"http://cam{path}").name == f"http://cam{shown}"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("rtsp://al:123/secret@cam/1", "%2F"),
        ("rtsp://al:p@ss/secret@cam/1", "%40"),
        ("rtsp://al:secret", "no valid host"),
        ("rtsp://al:secret@", "no valid host"),
        ("https://al:secret@cam:99999/1", "no valid host"),
        ("https://al:secret@[cam]/1", "no valid host"),
        ("ftp://al:secret@cam/1", "starts with rtsp://"),
    ],
)
def test_an_unclear_url_is_refused_without_being_repeated(typed, cause):
    with pytest.raises(SettingsError, match=cause) as refusal:
        Address.parse(typed)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("path", "shown", "is_distinct"),
    [
        ("/s?src=front", "/s?src=front", True),
        ("/v?user=al&pwd=secret&channel=2", "/v?user=***&pwd=***&channel=2", True),
        ("/s?src=rtsp%3A//al%3Asecret", "/s?src=***", False),
        ("/v?token=secret", "/v?token=***", False),
        ("/v?pwd=secret;view=2", "/v?pwd=***", False),
        ("/user=al_password=secret_channel=1.sdp", "/user=***", False),
    ],
)
def test_a_name_tells_cameras_apart_only_if_it_hides_no_more_than_a_login(path, shown, is_distinct):
    address = Address.parse(f"http://cam{path}")
    assert address.name == f"http://cam{shown}"
    assert address.identity == (address.name if is_distinct else None)


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/5nPr7RCmueGTKMP7", "/***"),
        ("/5nPr7RCmueGTKMP7?enableSrtp", "/***?***"),
        ("/live/abcd-efgh-ijkl-mnop/index.m3u8", "/live/***/index.m3u8"),
        ("/admin/s3cr3t/main?channel=1", "/admin/***/main?channel=1"),
        ("/al:pw/12345678", "/***/***"),
        ("/c2VjcmV0cw==", "/***=***"),
        ("/v?c2VjcmV0cw==", "/v?***=***"),
    ],
)
def test_a_secret_that_is_part_of_the_path_is_hidden(path, shown):
    address = Address.parse(f"rtsps://cam:7441{path}")
    assert (address.name, address.url) == (f"rtsps://cam:7441{shown}", f"rtsps://cam:7441{path}")


@pytest.mark.parametrize("alphabet", [ascii_letters + digits, ascii_lowercase, "0123456789abcdef"])
def test_random_tokens_are_hidden(alphabet):
    random = Random(0)
    tokens = ["".join(random.choices(alphabet, k=16)) for _ in range(1000)]
    names = {Address.parse(f"rtsp://cam/{token}?key=1").name for token in tokens}
    assert names == {"rtsp://cam/***?key=***"}


@pytest.mark.parametrize(
    "path",
    [
        "/Streaming/Channels/101",
        "/ISAPI/Streaming/channels/102/httpPreview",
        "/cam/realmonitor?channel=1&subtype=0",
        "/axis-cgi/mjpg/video.cgi?resolution=1280x720",
        "/h264Preview_01_main",
        "/ch0_0.h264",
        "/unicast/c1/s0/live",
        "/front_door/index.m3u8",
    ],
)
def test_an_ordinary_path_is_shown(path):
    address = Address.parse(f"rtsp://cam{path}")
    assert address.name == address.identity == f"rtsp://cam{path}"


def test_a_token_tells_cameras_apart_unless_it_is_short_enough_to_guess():
    front, back, short = (
        Address.parse(f"rtsps://cam/{token}").identity
        for token in ("5nPr7RCmueGTKMP7", "Xq3Lw9ZkT2bVn8Ha", "s3cr3t")
    )
    assert front and back and front != back and "5nPr" not in front
    assert short is None
