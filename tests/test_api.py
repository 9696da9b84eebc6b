"""What the Python API adds to the engine's."""

import numpy as np
import pytest

import reprocs_video
from reprocs_video import ReprocsError, Separator, Settings, open_video, separate
from tests import staging


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return staging.write_clip(tmp_path_factory.mktemp("api") / "in.mkv", staging.visits((1, 3)), 4)


@pytest.mark.parametrize("as_given", [str, lambda path: path], ids=["text", "Path"])
def test_a_path_gives_the_masks_of_the_open_video(source, as_given):
    with open_video(source) as video:
        expected = [result.mask for result in separate(video)]
    assert np.any(expected)
    np.testing.assert_array_equal([result.mask for result in separate(as_given(source))], expected)


def test_a_missing_file_is_refused_by_the_call_itself(tmp_path):
    with pytest.raises(ReprocsError, match="no such file"):
        separate(tmp_path / "none.mp4")


def test_a_damaged_file_gives_its_frames_and_then_says_so(source, tmp_path):
    (tmp_path / "cut.mkv").write_bytes(source.read_bytes()[: source.stat().st_size * 3 // 4])
    times = []
    with pytest.raises(ReprocsError, match="cut short"):
        times.extend(result.time for result in separate(tmp_path / "cut.mkv"))
    assert 10 < len(times) < 40


def test_a_saved_model_finds_a_subject_that_never_moves(tmp_path):
    learner = Separator()
    list(learner.run([staging.scenery()] * 10))
    reprocs_video.save_model(learner.model(), str(tmp_path / "scene.npz"))
    picture, truth = staging.draw([(60, 40)])

    model = reprocs_video.load_model(str(tmp_path / "scene.npz"))

    *_, last = Separator(Settings(freeze=True), model=model).run([picture] * 10)
    assert staging.f_measure(last.mask, truth) > 0.9
    np.savez(tmp_path / "mine.npz", data=[1])
    with pytest.raises(ReprocsError, match="not a model"):
        reprocs_video.save_model(model, tmp_path / "mine.npz")


def test_dir_lists_the_public_names():
    assert {"separate", "open_video", "Separator", "Model", "load_model"} <= set(dir(reprocs_video))
    assert all(getattr(reprocs_video, name) for name in dir(reprocs_video))
