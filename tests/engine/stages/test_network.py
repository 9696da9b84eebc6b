import os
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest

from reprocs_video import separate
from reprocs_video.engine.stages import network
from sample_clips.staging import Clip, paint, texture


def test_a_speck_beside_a_large_subject_is_found():
    ground = texture()

    def draw(time):
        picture, mask = paint(ground, 20 * time - 20, 60, axes=(22, 45))
        if time > 2:
            picture[20:22, round(20 * time) + 24 :][:, :2] = 250
        return picture, mask

    results = list(Clip(draw, 6).run())

    assert all(result.mask[20, round(20 * result.time) + 24] for result in results[25:])


@pytest.mark.parametrize("colour", [(30, 235, 30), (30, 90, 235), (90, 160, 90)])
def test_a_plain_vivid_subject_is_found(colour):
    ground, truth = texture(), np.zeros((30, *texture().shape[:2]), bool)
    for index, mask in enumerate(truth):
        mask[50:86, 4 * index : 4 * index + 36] = True
    frames = np.where(truth[..., None], colour, ground).astype(np.uint8)

    masks = np.array([result.mask for result in separate(frames)])

    assert masks[truth].mean() > 0.85
    assert truth[masks].mean() > 0.9


def test_a_quiet_scene_costs_the_network_nothing(monkeypatch):
    monkeypatch.delattr(network, "_session")

    assert len(list(Clip(lambda time: (texture(), None), 3).run())) == 30


def test_the_weights_are_small():
    assert len(files(network.__package__).joinpath("network.onnx").read_bytes()) < 1_000_000


def test_the_runtime_keeps_no_identifier_for_telemetry(tmp_path):
    """It is silent by itself under CI and pytest, so the child gets a bare environment."""
    bare = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    code = "from reprocs_video.engine.stages.network import _session; _session()"

    subprocess.run([sys.executable, "-c", code], env=bare | {"HOME": str(tmp_path)}, check=True)

    assert not [path for path in tmp_path.rglob("*") if "onnx" in path.name.lower()]
