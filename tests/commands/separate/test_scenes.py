"""Events, clips, areas and models, through the whole command."""

import cv2
import numpy as np
import pytest

from tests import staging
from tests.staging import read_masks, read_table, read_video


def event_times(folder):
    return np.array(
        [(float(e["start"]), float(e["end"])) for e in read_table(folder / "events.csv")]
    )


def test_events_are_at_the_true_times(result):
    np.testing.assert_allclose(event_times(result), [(1, 3), (6.5, 8.5)], atol=0.3)


def test_event_rules_are_options(cli, clip, tmp_path):
    cli("separate", clip, "--out", tmp_path / "a", "--outputs", "events", "--merge-gap", 4)
    cli("separate", clip, "--out", tmp_path / "b", "--outputs", "events", "--min-duration", 3)
    np.testing.assert_allclose(event_times(tmp_path / "a"), [(1, 8.5)], atol=0.3)
    assert (tmp_path / "b" / "events.csv").read_text().count("\n") == 1


def test_a_parked_object_is_foreground_but_not_activity(cli, tmp_path):
    def parks_then_leaves(time):
        return [staging.pacing(min(time, 5) + max(time - 10, 0))] if 3 <= time < 12 else []

    source = staging.write_clip(tmp_path / "in.mp4", parks_then_leaves, 20)
    cli("separate", source, "--out", tmp_path, "--outputs", "events,mask")
    np.testing.assert_allclose(event_times(tmp_path), [(3, 5), (10, 12)], atol=0.3)
    assert staging.f_measure(read_masks(tmp_path)[90], staging.draw(parks_then_leaves(9))[1]) > 0.9


def test_events_carry_the_sources_clock(cli, result, tmp_path):
    tags = {"creation_time": "2024-03-01T23:59:59Z"}
    source = staging.write_clip(tmp_path / "in.mp4", staging.visits((2, 3)), 5, tags=tags)
    cli("separate", source, "--out", tmp_path, "--outputs", "events")
    assert read_table(tmp_path / "events.csv")[0]["start_clock"].startswith("2024-03-02T00:00:01")
    assert read_table(result / "events.csv")[0]["start_clock"] == ""


def test_clips_show_each_event_with_its_margin_and_sound(cli, clip, tmp_path):
    cli("separate", clip, "--out", tmp_path, "--outputs", "clips")
    _, second = sorted((tmp_path / "clips").iterdir())
    pictures = read_video(second)[1]
    assert second.name == "event-0002.mp4"
    assert len(pictures) == pytest.approx(40, abs=3)
    assert staging.psnr(pictures[0], staging.scenery()) > 30
    assert staging.psnr(pictures[20], staging.draw([staging.pacing(7.5)])[0]) > 30
    assert staging.beep_span(second) == pytest.approx((1.5, 2.5), abs=0.15)


@pytest.fixture(scope="module")
def three_lanes(tmp_path_factory):
    path = tmp_path_factory.mktemp("lanes") / "lanes.mp4"
    return staging.write_clip(path, lambda t: [staging.pacing(t, y) for y in (10, 50, 90)], 4)


def busy_lanes(cli, source, out, *options):
    assert cli("separate", source, "--out", out, "--outputs", "mask", *options).exit_code == 0
    return [bool(lane.any()) for lane in np.split(read_masks(out), 3, axis=1)]


@pytest.mark.parametrize(
    ("options", "lanes"),
    [
        (["--region", "0,0,160,40", "--region", "(0, 80, 999, 999)"], [True, False, True]),
        (["--ignore", "0,0,160,40", "--ignore", "0 40 160 40"], [False, False, True]),
        (["--region", "0,0,160,80", "--ignore", "0,0,160,40"], [False, True, False]),
    ],
)
def test_boxes_choose_where_objects_count(cli, three_lanes, tmp_path, options, lanes):
    assert busy_lanes(cli, three_lanes, tmp_path, *options) == lanes


@pytest.mark.parametrize(
    ("name", "scale", "white", "rest"),
    [
        ("grey.png", 1, np.uint8(255), 0),
        ("large.jpg", 2, np.uint8([255] * 3), 0),
        ("deep.png", 1, np.uint16(65535), 0),
        ("layer.png", 1, np.uint8([255] * 4), np.uint8([255, 255, 255, 0])),
        ("painted-over-a-bright-scene.png", 1, np.uint8([255] * 3), np.uint8([170, 190, 180])),
    ],
)
def test_a_picture_chooses_where_it_is_white(cli, three_lanes, tmp_path, name, scale, white, rest):
    picture = np.full((120 * scale, 160 * scale, *white.shape), rest, white.dtype)
    picture[40 * scale : 80 * scale] = white
    cv2.imwrite(str(tmp_path / name), picture)
    lanes = busy_lanes(cli, three_lanes, tmp_path, "--region", tmp_path / name)
    assert lanes == [False, True, False]


@pytest.mark.parametrize(
    ("option", "colour", "code"),
    [("--ignore", (0, 0, 0), 0), ("--region", (0, 0, 0), 1), ("--ignore", (0, 0, 255), 1)],
)
def test_only_plain_black_may_choose_nothing(cli, clip, tmp_path, option, colour, code):
    cv2.imwrite(str(tmp_path / "area.png"), np.full((120, 160, 3), colour, np.uint8))
    run = cli("separate", clip, "--out", tmp_path, "--end", 1, option, tmp_path / "area.png")
    assert (run.exit_code, "white" in run.stderr) == (code, code == 1)


def test_a_picture_of_another_shape_is_refused(cli, clip, tmp_path):
    cv2.imwrite(str(tmp_path / "area.png"), np.full((160, 120), 255, np.uint8))
    run = cli("separate", clip, "--out", tmp_path, "--ignore", tmp_path / "area.png")
    assert run.exit_code == 1 and "is 120x160, but the video is 160x120" in run.stderr


def test_a_saved_model_finds_a_subject_that_never_moves(cli, tmp_path):
    model = tmp_path / "models" / "arena.npz"
    empty = staging.write_clip(tmp_path / "empty.mp4", staging.visits(), 4)
    still = staging.write_clip(tmp_path / "still.mp4", lambda _: [(60, 40)], 4)
    small = staging.write_clip(tmp_path / "small.mp4", staging.visits(), 1, size=(80, 60))
    cli("separate", empty, "--out", tmp_path / "a", "--save-model", model)

    cli("separate", still, "--out", tmp_path / "b", "--model", model, "--freeze", "--hold", 1)
    wrong_size = cli("separate", small, "--out", tmp_path / "c", "--model", model)
    again = cli("separate", empty, "--out", tmp_path / "d", "--save-model", model)

    truth = staging.draw([(60, 40)])[1]
    assert min(staging.f_measure(mask, truth) for mask in read_masks(tmp_path / "b")) > 0.9
    assert wrong_size.exit_code == 1 and "160x120" in wrong_size.stderr
    assert again.exit_code == 1 and "--overwrite" in again.stderr
