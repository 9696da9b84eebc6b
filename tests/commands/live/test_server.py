import json
import socket
import tracemalloc
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from reprocs_video.commands.common.server import PageServer
from reprocs_video.commands.live import preview as preview_module
from reprocs_video.commands.live.preview import Preview, Readout
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from tests.commands.live.running import request

COLOURS = [(200, 30, 30), (30, 200, 30), (30, 30, 200)]
ROUTES = ["", "status", "picture", "page.js"]


def separation(size=(64, 48)):
    first, second, third = (
        Frame.from_array(np.full((*size[::-1], 3), colour, np.uint8)) for colour in COLOURS
    )
    return SimpleNamespace(
        frame=first,
        background_frame=second,
        foreground_frame=third,
        blobs=(),
        foreground_fraction=0.25,
    )


@pytest.fixture
def server():
    with PageServer(Preview(Readout("camera 0", 1.0)), 0) as server:
        server.site.show(separation(), 0.0)
        yield server


def test_it_listens_on_loopback_with_a_new_long_token_each_time(server):
    assert server.socket.getsockname()[0] == "127.0.0.1"
    with PageServer(server.site, 0) as other:
        assert len(server.token) >= 32
        assert other.token != server.token


@pytest.mark.parametrize("route", ROUTES)
def test_only_the_printed_address_shows_anything(server, route):
    assert request(server.url + route).status == 200
    for token in ("", "/" + server.token[:-1], "/" + server.token.swapcase()):
        assert request(server.url.replace("/" + server.token, token) + route).status == 403


@pytest.mark.parametrize("header", [{"Host": "site.example"}, {"Origin": "http://site.example"}])
def test_another_site_is_refused_even_with_the_token(server, header):
    assert request(server.url + "picture", **header).status == 403
    assert request(server.url + "relearn", "POST", **header).status == 403
    assert server.site.readout.relearning is None


def test_browsers_are_told_to_share_nothing(server):
    response = request(server.url + "picture")
    assert response.getheader("Cross-Origin-Resource-Policy") == "same-origin"
    assert "frame-ancestors 'none'" in response.getheader("Content-Security-Policy")
    assert response.getheader("Access-Control-Allow-Origin") is None


def test_the_address_works_without_its_last_slash_and_through_a_tunnel(server):
    assert request(server.url[:-1]).getheader("Location") == f"/{server.token}/"
    assert request(server.url, Host="localhost:9000").status == 200


@pytest.mark.parametrize(("size", "shown"), [((65, 49), (65, 49)), ((1921, 1081), (960, 540))])
def test_the_picture_stacks_input_background_and_foreground(server, size, shown):
    server.site.show(separation(size), 0.0)
    response = request(server.url + "picture?after=1")
    stack = cv2.imdecode(np.frombuffer(response.body, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    assert response.getheader("Frame") == "2"
    assert stack.shape == (3 * shown[1], shown[0], 3)
    np.testing.assert_allclose(stack[shown[1] // 2 :: shown[1], 20], COLOURS, atol=6)


@pytest.mark.parametrize("value", ["0", "11", "nan", "much", ""])
def test_a_senseless_sensitivity_changes_nothing(server, value):
    assert request(f"{server.url}sensitivity?value={value}", "POST").status == 400
    assert json.loads(request(server.url + "status").body)["sensitivity"] == 1


def test_a_port_in_use_is_a_clear_error(server):
    with (
        socket.create_server(("127.0.0.1", 0)) as other,
        pytest.raises(ReprocsError, match="--port"),
    ):
        PageServer(server.site, other.getsockname()[1])


def test_the_state_does_not_grow_over_hours(monkeypatch):
    preview, shown, clock = (
        Preview(Readout("camera 0", 1.0)),
        separation(),
        SimpleNamespace(now=0),
    )
    monkeypatch.setattr(preview_module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    tracemalloc.start()
    for clock.now in range(10_000):
        preview.show(shown, 0.0)
        preview.list_notice({"event": "start", "id": clock.now})
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert used < 200_000
    assert preview.snapshot()["frame_rate"] == 1
