import av
import pytest

from tests.live.cameras import HEIGHT, RATE, WIDTH, Scene

VISIT = (2.0, 3.6)
CLIP_FRAMES = 5 * RATE


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    """Our cameras are on this machine."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clip") / "visit.ts")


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
