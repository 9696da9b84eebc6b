"""The methods that are compared. Each takes a scene and gives its F-measure."""

import subprocess
from collections.abc import Callable
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.accuracy.scenes import Scene
from benchmarks.peers import PEERS, peer_masks
from benchmarks.tools import COMMAND, FFMPEG, pictures
from reprocs_video import Separator, Settings, open_video, separate

WARM_UP_FRAMES = 200


def from_file(scene: Scene, settings: Settings | None = None) -> float:
    with open_video(scene.video) as video:
        return scene.f_measure(separation.mask for separation in separate(video, settings))


def from_pipe(scene: Scene) -> float:
    """The command reads the scene's own packets from a pipe, so it cannot sample the file."""
    feed = [*FFMPEG, "-i", scene.video.resolve(), "-c", "copy", "-f", "matroska", "-"]
    with TemporaryDirectory() as out, subprocess.Popen(feed, stdout=subprocess.PIPE) as feeder:
        command = [*COMMAND, "separate", "-", "--out", out, "--outputs", "mask", "--quiet"]
        subprocess.run(command, stdin=feeder.stdout, check=True)
        return scene.f_measure(pictures(Path(out, "mask.mkv"), "gray"))


def from_steps(scene: Scene) -> float:
    """As `live` does it: each frame is separated before the next one is seen."""
    separator = Separator()
    with open_video(scene.video) as video:
        return scene.f_measure(separator.step(frame).mask for frame in video)


def from_peer(name: str, scene: Scene) -> float:
    """Where scoring starts at the first frame, the peer is shown the opening once beforehand."""
    opening = WARM_UP_FRAMES if scene.is_scored_from_the_start() else 0
    warm_up = list(islice(pictures(scene.video, "bgr24"), opening))
    masks = peer_masks(name, chain(warm_up, pictures(scene.video, "bgr24")))
    return scene.f_measure(islice(masks, len(warm_up), None))


def from_altered_file(alteration: str, scene: Scene) -> float:
    return from_file(scene.altered(alteration))


METHODS: dict[str, Callable[[Scene], float]] = {
    "file": from_file,
    "pipe": from_pipe,
    "step": from_steps,
    "threshold": partial(from_file, settings=Settings(support="threshold")),
    **{name: partial(from_peer, name) for name in PEERS},
    "twice-the-size": partial(from_altered_file, "twice the size"),
    "every-other-frame": partial(from_altered_file, "every other frame"),
}
