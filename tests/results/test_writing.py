"""The result folder, fed with true separations."""

import threading
from dataclasses import replace
from itertools import count

import av
import cv2
import numpy as np
import pytest
from scipy.ndimage import binary_dilation, binary_erosion

from reprocs_video.analysis.events import Event
from reprocs_video.analysis.findings import TrackFigures
from reprocs_video.analysis.zones import Zones
from reprocs_video.commands.report import write_report
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.results.lock import FolderLock
from reprocs_video.results.outputs import FILE_NAMES, FROM_INPUT, QUALITIES, OutputOptions
from reprocs_video.results.summary import StoredInput
from reprocs_video.results.writing.writer import FolderWriter, Setup
from tests import staging
from tests.staging import COLOUR, SIZE, read_summary, read_table, read_video
from tests.tools import posix_only

EVERYTHING = tuple(name for name in FILE_NAMES if name not in (*FROM_INPUT, "bins", "report"))
VIDEOS = [FILE_NAMES[name] for name in EVERYTHING if FILE_NAMES[name][-3:] in ("mp4", "mkv", "mov")]
ODD = (161, 121)
UNEVEN_TIMES = [0, 0.04, 0.05, 0.3, 0.34, 1.5, 1.54, 1.6, 3.0, 3.04, 3.08, 3.12]


def open_folder(path, outputs=EVERYTHING, size=SIZE, rate=25, quality="medium", **keywords):
    source = StoredInput(name="staged", width=size[0], height=size[1], frame_rate=rate)
    setup = Setup(OutputOptions(outputs=outputs, quality=quality), Zones(size), None, {})
    return FolderWriter(path, source, setup, **keywords)


def write(path, times=(0, 0.04, 0.08), size=SIZE, **keywords):
    with open_folder(path, size=size, **keywords) as results:
        for index, time in enumerate(times):
            results.write(staging.true_separation(index, time, [staging.pacing(time)], size))
        results.finish(plate=Frame.from_array(staging.scenery(size)))
    return path


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    return write(tmp_path_factory.mktemp("odd"), UNEVEN_TIMES, ODD)


@pytest.fixture(scope="module")
def truth():
    return np.array([staging.draw([staging.pacing(time)], ODD)[1] for time in UNEVEN_TIMES])


@pytest.mark.parametrize("name", VIDEOS)
def test_each_video_has_every_frame_at_its_own_time(odd, name):
    assert read_video(odd / name)[0] == pytest.approx(UNEVEN_TIMES, abs=1e-3)


@pytest.mark.parametrize("rate", [1 / 86_400, 1 / 60, 30_000 / 1001, 1000])
def test_time_lapse_and_high_speed_keep_their_times(tmp_path, rate):
    times = [index / rate for index in range(4)]
    write(tmp_path, times, rate=rate)
    for name in VIDEOS:
        assert read_video(tmp_path / name)[0] == pytest.approx(times, abs=6e-4), name


def test_masks_are_exact_and_never_padded(odd, truth):
    pictures = [cv2.imread(str(p), cv2.IMREAD_UNCHANGED) for p in sorted((odd / "masks").iterdir())]
    np.testing.assert_array_equal(read_video(odd / "mask.mkv", "gray")[1], truth * 255)
    np.testing.assert_array_equal(pictures, truth * 255)


def test_opencv_reads_the_mask_exactly(odd, truth):
    capture = cv2.VideoCapture(str(odd / "mask.mkv"))
    masks = [capture.read()[1][..., 0] for _ in truth]
    capture.release()
    np.testing.assert_array_equal(masks, truth * 255)


def test_mp4s_are_ordinary_h264_padded_to_even_sides(odd):
    with av.open(odd / "background.mp4") as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.profile, codec.pix_fmt) == ("h264", "High", "yuv420p")
        assert (codec.width, codec.height) == (162, 122)
        assert container.streams.video[0].frames == len(UNEVEN_TIMES)


def test_pictures_keep_their_colours(odd, truth):
    background = read_video(odd / "background.mp4")[1][-1][:121, :161]
    foreground = read_video(odd / "foreground.mp4")[1][-1][:121, :161]
    plate = cv2.imread(str(odd / "background.png"))[..., ::-1]
    assert staging.psnr(background, staging.scenery(ODD)) > 33
    assert np.median(foreground[truth[-1]], axis=0) == pytest.approx(COLOUR, abs=5)
    assert foreground[~truth[-1]].mean() < 1
    np.testing.assert_array_equal(plate, staging.scenery(ODD))


def test_better_quality_is_sharper_and_larger(tmp_path):
    paths = [write(tmp_path / q, outputs=("background",), quality=q) for q in QUALITIES]
    videos = [path / "background.mp4" for path in paths]
    sizes = [video.stat().st_size for video in videos]
    sharpness = [staging.psnr(read_video(video)[1][-1], staging.scenery()) for video in videos]
    assert (np.diff(sizes) > 0).all() and (np.diff(sharpness) > 0).all()


def test_alpha_is_opaque_on_the_objects_only(odd, truth):
    cut_outs = np.array(read_video(odd / "alpha.mov", "rgba")[1])[:, :121, :161]
    alpha, square = cut_outs[..., 3], np.ones((1, 5, 5))
    assert alpha[binary_erosion(truth, square)].min() >= 254
    assert alpha[~binary_dilation(truth, square)].max() <= 1
    assert ((alpha > 20) & (alpha < 235)).any()
    assert np.median(cut_outs[truth][:, :3], axis=0) == pytest.approx(COLOUR, abs=5)


def test_overlay_changes_the_input_only_at_outlines_and_numbers(odd, truth):
    overlay = read_video(odd / "overlay.mp4")[1][0][:121, :161]
    changed = np.abs(overlay - np.int16(staging.draw([staging.pacing(0)], ODD)[0])).max(2) > 50
    near_edge = cv2.morphologyEx(np.uint8(truth[0]), cv2.MORPH_GRADIENT, np.ones((7, 7))) > 0
    assert changed[near_edge].sum() > 60
    left, top = staging.pacing(0)
    number = np.s_[top - 18 : top - 2, left : left + staging.SIDE]
    assert changed[number].mean() > 0.3
    changed[number] = changed[top + 8 : top + 13, left + 8 : left + 13] = False  # the trail's head
    assert not changed[~near_edge].any()


def test_side_by_side_is_input_background_foreground(odd):
    panels = np.hsplit(read_video(odd / "side-by-side.mp4")[1][0][:121], 3)
    pixels, mask = staging.draw([staging.pacing(0)], ODD)
    expected = (pixels, staging.scenery(ODD), pixels * mask[..., None])
    assert all(staging.psnr(p[:, :161], e) > 30 for p, e in zip(panels, expected, strict=True))


def test_tables_hold_each_frame_and_object(odd, truth):
    metrics, boxes = read_table(odd / "metrics.csv"), read_table(odd / "boxes.csv")
    assert list(metrics[0])[:4] == ["frame", "time", "foreground_fraction", "objects"]
    assert [int(row["frame"]) for row in metrics] == list(range(len(truth)))
    assert [float(row["time"]) for row in metrics] == UNEVEN_TIMES
    assert float(metrics[0]["foreground_fraction"]) == pytest.approx(truth[0].mean(), abs=1e-8)
    assert [(int(r["x"]), int(r["y"])) for r in boxes] == list(map(staging.pacing, UNEVEN_TIMES))
    assert (boxes[0]["centroid_x"], boxes[0]["area"]) == ("19.50", "400")


def test_the_folder_holds_what_the_summary_lists(odd):
    summary = read_summary(odd)
    assert (summary["status"], summary["frames"]) == ("complete", len(UNEVEN_TIMES))
    assert {path.name for path in odd.iterdir()} == {*summary["files"], "summary.json"}
    assert len(summary["files"]) == len(EVERYTHING)


def test_pictures_that_nobody_asked_for_are_not_drawn(tmp_path, monkeypatch):
    for name in ("mask", "background", "foreground"):
        monkeypatch.delattr(staging.TrueLayers, name)
    write(tmp_path, outputs=("metrics", "events", "boxes"))
    assert len(read_table(tmp_path / "metrics.csv")) == 3


@pytest.mark.parametrize("frames", [1, 200])
def test_an_error_in_an_encoder_thread_reaches_the_caller(tmp_path, monkeypatch, frames):
    def fail(*_):
        raise ReprocsError("no background")

    monkeypatch.setattr(staging.TrueLayers, "background", fail)
    threads = set(threading.enumerate())
    with pytest.raises(ReprocsError, match="no background"):
        write(tmp_path, np.arange(frames) / 25)
    summary = read_summary(tmp_path)
    assert (summary["status"], summary["error"]) == ("failed", "no background")
    assert summary["frames"] < 20
    assert set(threading.enumerate()) <= threads


def test_two_runs_cannot_share_a_folder(tmp_path):
    with open_folder(tmp_path, outputs=("mask",)) as first:
        first.write(staging.true_separation(0, 0, []))
        with pytest.raises(ReprocsError, match="another run"):
            write(tmp_path, overwrite=True)
        assert read_summary(tmp_path)["status"] == "running"
        first.finish()
    assert len(read_video(tmp_path / "mask.mkv")[0]) == 1


def test_overwriting_leaves_nothing_stale_and_spares_the_users_files(tmp_path):
    write(tmp_path, outputs=("pngs", "overlay", "boxes"))
    theirs = ["alpha.mov", "masks/mine.png", "notes.txt"]
    for name in theirs:
        (tmp_path / name).write_text("text")
    write_report(tmp_path)
    write(tmp_path, outputs=("metrics",), overwrite=True)
    left = {path.relative_to(tmp_path).as_posix() for path in staging.contents(tmp_path)}
    assert left == {*theirs, "metrics.csv", "summary.json"}


@pytest.mark.parametrize("name", ["background.png", "summary.json"])
def test_a_file_with_one_of_our_names_is_not_replaced_unasked(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(ReprocsError, match="--overwrite"):
        write(tmp_path)
    assert staging.contents(tmp_path) == {tmp_path / name: b"mine"}


def test_side_by_side_is_scaled_down_to_the_widest_that_h264_allows(tmp_path):
    write(tmp_path, times=[0], size=(6000, 120), outputs=("side-by-side",))
    assert read_video(tmp_path / "side-by-side.mp4")[1][0].shape == (110, 16_384, 3)


def test_the_summary_has_the_gaps_and_the_heat_map_leaves_them_out(tmp_path):
    times = [*np.arange(0, 2, 0.04), *np.arange(60, 61, 0.04)]
    with open_folder(tmp_path, ("heatmap",)) as results:
        for index, time in enumerate(times):
            results.write(staging.true_separation(index, time, [(10 if time < 2 else 100, 50)]))
        assert results.finish().gaps == [(2, 60)]
    assert results._heat_map.seconds[60, [20, 110, 60]] == pytest.approx([2, 1, 0])
    picture = cv2.imread(str(tmp_path / "heatmap.png"))
    long, short, never = (int(picture[300, 5 * x].sum()) for x in (20, 110, 60))
    assert long > short > never


def test_thumbnails_show_the_longest_tracks_and_largest_events(tmp_path, monkeypatch):
    monkeypatch.setattr("reprocs_video.results.writing.thumbnails.MAX_THUMBNAILS", 2)
    with open_folder(tmp_path, ("thumbnails",)) as results:
        for number, size in enumerate([3, 1, 5, 2, 4], 1):
            separation = staging.true_separation(number, number, [(20 * number, 50)])
            blobs = (separation.blobs[0]._replace(track=number),)
            results.write(replace(separation, blobs=blobs), in_event=True)
            track = TrackFigures._make([number, 0, size] + [0] * (len(TrackFigures._fields) - 3))
            results.add_findings([track, Event(0, 1, 0, 0, 0, 0, size, (0, 0, 1, 1))])
        results.finish()
    paths = sorted((tmp_path / "thumbnails").iterdir())
    assert [p.stem for p in paths] == ["event-0003", "event-0005", "track-0003", "track-0005"]
    for picture in (cv2.imread(str(path)) for path in paths):
        assert np.int16(picture)[len(picture) // 2, picture.shape[1] // 2, ::-1] == pytest.approx(
            COLOUR, abs=12
        )


def test_a_page_of_the_users_is_not_taken_for_the_report(tmp_path):
    (write(tmp_path, outputs=("metrics",)) / "report.html").write_text("mine")
    write(tmp_path, outputs=("metrics",), overwrite=True)
    assert (tmp_path / "report.html").read_text() == "mine"


@posix_only
@pytest.mark.parametrize("lookup", range(1, 9))
def test_a_folder_can_be_renamed_just_after_it_was_looked_up(tmp_path, monkeypatch, lookup):
    monkeypatch.setattr("reprocs_video.results.writing.writer._CHECKPOINT_SECONDS", -1)
    old, new, find, lookups = tmp_path / "old", tmp_path / "new", FolderLock.folder.fget, count(1)

    def find_and_rename(lock):
        folder = find(lock)
        if next(lookups) == lookup:
            old.rename(new)
        return folder

    with open_folder(old, ("mask", "foreground", "pngs", "plate")) as results:
        monkeypatch.setattr(FolderLock, "folder", property(find_and_rename))
        results.write(staging.true_separation(0, 0, [staging.pacing(0)], SIZE))
        results.finish(plate=Frame.from_array(staging.scenery(SIZE)))

    names = ["background.png", "foreground.mp4", "mask.mkv", "masks"]
    summary = read_summary(new)
    assert (summary["status"], sorted(summary["files"])) == ("complete", names)
    assert sorted(path.name for path in new.iterdir()) == [*names, "summary.json"]
    assert len(read_video(new / "mask.mkv")[0]) == len(list(new.glob("masks/*"))) == 1
