"""Times and colours that the output formats make hard to keep."""

import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest

from tests.staging import read_summary, read_video
from tests.video import clips

HOUR = 3600


def record_with_gap(path, gap, sound):
    """Two seconds of pictures, `gap` seconds apart. Return their times."""
    times = [start + step / 25 for start in (0, gap) for step in range(25)]

    def add_sound(container, _):
        audio = container.add_stream(sound, 48_000, layout="mono")
        for start in [second * 48_000 + 1024 * step for second in (0, gap) for step in range(46)]:
            tone = (np.sin(np.arange(1024) / 9) * 16_000).astype(np.int16)[None]
            samples = av.AudioFrame.from_ndarray(tone, "s16", "mono")
            samples.sample_rate, samples.pts, samples.time_base = 48_000, start, Fraction(1, 48_000)
            container.mux(audio.encode(samples))
        container.mux(audio.encode())

    clips.write(path, 50, stamps=[round(25 * t) for t in times], prepare=sound and add_sound)
    return times


def separate(source, out, **run):
    """In a process of its own, since the muxer used to abort it."""
    command = [sys.executable, "-m", "reprocs_video", "separate", source, "--out", out]
    subprocess.run([*command, "--outputs", "mask,overlay,alpha"], check=True, **run)
    assert read_summary(out)["status"] == "complete"


@pytest.mark.parametrize(
    ("hours", "sound"), [(8, None), (8, "aac"), (72, "aac"), (72, "pcm_s16le")]
)
def test_a_long_gap_keeps_its_length(tmp_path, hours, sound):
    times = record_with_gap(tmp_path / "in.mkv", hours * HOUR, sound)

    separate(tmp_path / "in.mkv", tmp_path / "out")

    for name in ("mask.mkv", "overlay.mp4", "alpha.mov"):
        assert read_video(tmp_path / "out" / name)[0] == pytest.approx(times, abs=0.002)
    if sound:
        with av.open(tmp_path / "out/overlay.mp4") as container:
            heard = np.array([frame.time for frame in container.decode(audio=0)])
        assert (np.abs(heard - hours * HOUR - 0.5) < 0.55).sum() > 40


def test_a_gap_that_no_mp4_can_hold_repeats_a_picture(tmp_path):
    times = record_with_gap(tmp_path / "in.mkv", 30 * 24 * HOUR, None)

    separate("-", tmp_path / "out", input=(tmp_path / "in.mkv").read_bytes())

    shown = read_video(tmp_path / "out/overlay.mp4")[0]
    assert shown[:25] + shown[26:] == pytest.approx(times, abs=0.002)


@pytest.mark.parametrize(
    ("size", "tag", "written"),
    [((1280, 720), 2, 1), ((720, 576), 2, 6), ((1280, 720), 6, 6)],
    ids=["untagged HD", "untagged SD", "HD tagged BT.601"],
)
def test_outputs_are_tagged_as_players_take_the_input(cli, tmp_path, size, tag, written):
    with av.open(tmp_path / "in.mp4", "w") as container:
        stream = container.add_stream("libx264", 25, width=size[0], height=size[1])
        picture = av.VideoFrame.from_ndarray(
            np.full((size[1] * 3 // 2, size[0]), 90, "u1"), "yuv420p"
        )
        stream.codec_context.colorspace = picture.colorspace = tag
        container.mux([*stream.encode(picture), *stream.encode()])

    cli("separate", tmp_path / "in.mp4", "--out", tmp_path, "--outputs", "overlay")

    with av.open(tmp_path / "overlay.mp4") as container:
        frame = next(container.decode(video=0))
    assert frame.colorspace == written
    assert np.abs(frame.to_ndarray().astype(int) - 90).max() <= 1
