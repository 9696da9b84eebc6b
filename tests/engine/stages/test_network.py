import os
import subprocess
import sys
from importlib.resources import files

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from reprocs_video.engine.stages import network
from sample_clips.staging import Clip, texture


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 89), st.integers(0, 149)), max_size=12))
def test_boxes_hold_each_candidate_with_context_and_never_overlap(points):
    candidates, boxed = np.zeros((2, 90, 150), int)
    for point in points:
        candidates[point] = 1

    for box in network.boxes_around(network.tiles_of(candidates.astype(np.uint8))):
        boxed[box] += 1

    assert boxed.max() == bool(points)
    for y, x in points:
        assert boxed[max(y - 8, 0) : y + 9, max(x - 8, 0) : x + 9].all()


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
