import zipfile

import numpy as np
import pytest

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.model import Model
from reprocs_video.results.model_file import load_model, save_model
from tests import staging


@pytest.fixture
def model():
    rng = np.random.default_rng(0)
    plate = Frame(*Frame.from_array(staging.scenery((33, 21))).planes, matrix="bt709")
    mean, basis, noise = (rng.random((depth, 10, 16), np.float32) for depth in (3, 2, 3))
    return Model(plate, mean=mean, basis=basis, noise=noise)


@pytest.fixture
def saved(model, tmp_path):
    save_model(model, tmp_path / "model.npz")
    return tmp_path / "model.npz"


def assert_same(one, other):
    assert one.plate.matrix == other.plate.matrix
    np.testing.assert_equal(
        (one.plate.planes, one.mean, one.basis, one.noise),
        (other.plate.planes, other.mean, other.basis, other.noise),
    )


def test_a_model_comes_back_exactly(model, saved):
    assert_same(load_model(saved), model)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "newer release"),
        ({"basis": np.array([{}], object)}, "not a model"),
        ({"basis": np.zeros((2, 9, 9), np.float32)}, "not a model"),
        ({"noise": np.full((3, 10, 16), np.nan, np.float32)}, "not a model"),
        ({"y": np.zeros((21, 33))}, "not a model"),
        ({"matrix": "other"}, "not a model"),
    ],
)
def test_wrong_content_is_refused(saved, change, message):
    with np.load(saved) as stored:
        arrays = dict(stored)
    np.savez(saved, **arrays | change)
    with pytest.raises(ReprocsError, match=message):
        load_model(saved)


@pytest.mark.parametrize("name", ["format_version", "y", "basis"])
@pytest.mark.parametrize("shape", [(10**6,) * 3, (10**30,), (2**32, 2**32), (0, 10**12)])
def test_a_header_that_claims_a_giant_shape_is_damage(saved, name, shape):
    with np.load(saved) as stored:
        arrays = dict(stored)
    header = {"descr": arrays.pop(name).dtype.str, "fortran_order": False, "shape": shape}
    np.savez(saved, **arrays)
    with zipfile.ZipFile(saved, "a") as archive, archive.open(f"{name}.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(ReprocsError, match="damaged, or not a model"):
        load_model(saved)


def test_damage_is_refused_or_harmless(model, saved):
    whole, rng, refused = saved.read_bytes(), np.random.default_rng(0), 0
    for place in rng.integers(len(whole), size=200):
        flipped = whole[:place] + bytes([whole[place] ^ 255]) + whole[place + 1 :]
        for damaged in (whole[:place], flipped):
            saved.write_bytes(damaged)
            try:
                assert_same(load_model(saved), model)
            except ReprocsError as error:
                refused += "model.npz" in str(error)
    assert refused > 300


def test_a_failed_save_keeps_the_old_model(model, saved, monkeypatch):
    def fill_the_disk(file, **_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    before = staging.contents(saved.parent)
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(ReprocsError, match="No space"):
        save_model(model, saved)
    assert staging.contents(saved.parent) == before
