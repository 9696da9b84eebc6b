"""What the Python API adds to the engine's."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import reprocs_video
from reprocs_video import (
    ReprocsError,
    Separator,
    Settings,
    open_video,
    process,
    read_result,
    separate,
)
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


@pytest.mark.parametrize("channels", [np.s_[...], np.s_[..., 1]], ids=["RGB", "grey"])
def test_a_separation_gives_its_input_and_each_objects_corners(channels):
    pictures = [staging.draw([staging.pacing(index / 10)])[0][channels] for index in range(20)]
    result = list(separate(pictures, Settings(frame_rate=10)))[15]
    np.testing.assert_array_equal(result.image, pictures[15])
    rows, columns = np.nonzero(result.mask)
    assert result.blobs[0].xyxy == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)


def test_process_does_what_the_command_does(cli, clip, tmp_path):
    zones = staging.write_zones(
        tmp_path / "zones.json",
        ("=gate", "line", [[80, 120], [80, 0]]),
        ("left", "rectangle", [[0, 0], [80, 120]]),
    )
    flags = "--zones", zones, "--end", "0:05", "--outputs", "events,boxes", "--ignore", "0,0,9,9"
    cli("separate", clip, "--out", tmp_path / "command", *flags)

    options = {"zones": str(zones), "end": "0:05", "outputs": "events,boxes"}
    result = process(clip, tmp_path / "python", **options, ignore=(0, 0, 9, 9))

    stored = read_result(tmp_path / "command")
    assert result.summary.settings == stored.summary.settings
    assert result.summary.totals == stored.summary.totals
    assert {crossing.line for crossing in result.crossings} == {"=gate"}
    for name in ("events", "tracks", "visits", "crossings"):
        rows, table = getattr(result, name), staging.read_table(stored.folder / f"{name}.csv")
        assert rows == getattr(stored, name) and len(rows) == len(table) > 0
        assert list(table[0]) == list(rows[0]._fields[: len(table[0])])


def test_process_joins_files(source, tmp_path):
    later = staging.write_clip(tmp_path / "later.mkv", staging.visits(), 1, seed=3)
    result = process([source, later], tmp_path / "out", join=True, outputs=["events"])
    assert (result.summary.frames, result.tracks) == (50, [])
    assert [event.file for event in result.events] == [str(source)]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"sensitivty": 2}, "No such option.*sensitivty"),
        ({"start": "soon"}, "not a time"),
        ({"objects": 0}, "objects must be"),
        ({"outputs": []}, "at least one"),
        ({"region": (1, 2, 3)}, "x,y,w,h"),
    ],
)
def test_process_refuses_wrong_options_before_it_writes(source, tmp_path, options, says):
    with pytest.raises(ReprocsError, match=says):
        process(source, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_read_result_needs_no_video_but_refuses_a_cut_table(result, tmp_path):
    folder = Path(shutil.copytree(result, tmp_path / "copy"))
    (folder / "mask.mkv").unlink()
    assert len(read_result(folder).events) == 2
    rows = (folder / "events.csv").read_text().splitlines(keepends=True)
    (folder / "events.csv").write_text("".join(rows[:-1]))
    with pytest.raises(ReprocsError, match=r"events\.csv: does not agree"):
        read_result(folder)
