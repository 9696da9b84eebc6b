"""Where each of several files lies in their recording. Nothing is separated here."""

import shutil
from itertools import count
from pathlib import Path

import av
import cv2
import pytest

from reprocs_video import ReprocsError
from reprocs_video.frame import Gap
from reprocs_video.video.joining.parts import survey
from tests import staging

EMPTY = staging.visits()
SEEDS = count()


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def walker(time):
    """Never takes the same way twice within a minute."""
    return [staging.pacing(time, y=round(5 + 1.5 * time))]


def piece(name, start, end, script=walker, tag=None, has_clock=False):
    """A part of one recording, encoded on its own. `tag` is in seconds too."""
    frames = count()

    def with_clock(pixels):
        minutes, seconds = divmod(int(start + next(frames) / 10), 60)
        return cv2.putText(pixels, f"{minutes:02d}:{seconds:02d}", (4, 112), 0, 0.5, (250,) * 3)

    tags = (
        {} if tag is None else {"creation_time": f"2026-05-01T10:{tag // 60:02d}:{tag % 60:02d}Z"}
    )
    options = {"tags": tags, "scene": with_clock if has_clock else None, "seed": next(SEEDS)}
    return staging.write_clip(
        Path(name), lambda t: script(round(start + t, 3)), end - start, **options
    )


def copied_packets(whole, name, start, end):
    with av.open(whole) as source, av.open(name, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in [p for p in source.demux() if p.size][start * 10 : end * 10]:
            packet.stream = stream
            target.mux(packet)
    return Path(name)


def layout(*paths):
    return [
        (part.path.stem, round(part.start, 3), round(part.end, 3))
        for part in survey(paths, None)[0]
    ]


@pytest.mark.parametrize("has_clock", [False, True])
@pytest.mark.parametrize("start", [0.5, 3, 5.5])
def test_a_file_ends_where_the_next_repeats_it(start, has_clock):
    files = piece("a.mp4", 0, 6, has_clock=has_clock), piece("b.mp4", start, 8, has_clock=has_clock)
    assert layout(*files) == [("a", 0, start), ("b", start, 8)]


def test_stored_packets_are_recognised_in_a_still_scene():
    whole = piece("whole.mkv", 0, 8, EMPTY)
    files = copied_packets(whole, "a.mkv", 0, 6), copied_packets(whole, "b.mkv", 2, 8)
    assert layout(*files) == [("a", 0, 2), ("b", 2, 8)]


def test_tags_lead_to_an_overlap_of_any_length():
    files = piece("a.mp4", 0, 40, tag=0), piece("b.mp4", 4, 42, tag=5)
    assert layout(*files) == [("a", 0, 4), ("b", 4, 42)]


def test_a_file_within_another_adds_nothing():
    short, long, inner = piece("a.mp4", 0, 2), piece("b.mp4", 0, 5), piece("c.mp4", 1, 3)
    assert layout(short, long, inner, piece("d.mp4", 5, 7)) == [("b", 0, 5), ("d", 5, 7)]


@pytest.mark.parametrize(
    "script",
    [EMPTY, walker, staging.visits((0, 99)), lambda time: [(60, 40)] * (time % 2 < 0.5)],
    ids=["still", "walker", "to and fro", "beacon"],
)
@pytest.mark.parametrize("has_clock", [False, True])
def test_files_that_follow_on_lose_nothing(script, has_clock):
    files = [piece(f"{n}.mp4", n, n + 11, script, n, has_clock) for n in (0, 11)]
    files.append(piece("22.mp4", 22, 33, script, has_clock=has_clock))
    parts, notes = survey(files, None)
    assert [(part.end, part.gap) for part in parts] == [(end, Gap.SEAM) for end in (11, 22, 33)]
    assert notes.warnings == []


def test_a_file_is_read_once_under_any_name():
    first, second = piece("a.mp4", 0, 2), piece("b.mp4", 2, 4)
    copy = Path(shutil.copy(first, "a (1).mp4"))
    parts, notes = survey([first, first.absolute(), second, copy, second], None)
    assert [part.path for part in parts] == [first, second]
    assert notes.warnings[1] == "a (1).mp4 repeats a.mp4, so it was read only once"


@pytest.mark.parametrize(
    ("named", "read"),
    [
        ("1 10 2", "1 2 10"),
        ("10 1 2", "1 2 10"),
        ("9998 9999 0001", "9998 9999 0001"),
        ("12-59 1-00 1-01", "12-59 1-00 1-01"),
        ("a10 a2 b1", "a10 a2 b1"),
    ],
)
def test_only_the_order_of_a_shell_is_corrected(named, read):
    files = [piece(f"{name}.mp4", 0, 0.5, EMPTY) for name in named.split()]
    parts, notes = survey(files, None)
    assert [part.path.stem for part in parts] == read.split()
    assert len(notes.warnings) == (named != read)


def test_tags_that_fit_end_to_end_give_the_order():
    files = [
        piece(f"{name}.mp4", n, n + 5, tag=n) for name, n in (("00", 10), ("22", 0), ("23", 5))
    ]
    assert layout(*files) == [("22", 0, 5), ("23", 5, 10), ("00", 10, 15)]


@pytest.mark.parametrize(("start", "gap"), [(1202, 600), (0, -602)])
@pytest.mark.parametrize("script", [EMPTY, staging.visits((0, 9999))], ids=["still", "busy"])
def test_neither_a_clock_nor_traffic_hides_what_the_tags_tell(script, start, gap):
    files = [
        piece(f"{name}.mp4", n, n + 2, script, n, True) for name, n in (("a", 600), ("b", start))
    ]
    later = survey(files, None)[0][1]
    assert later.gap >= Gap.MISSING and later.clock_gap == gap


@pytest.mark.parametrize("tag", [1, 900])
def test_a_subject_that_crosses_the_seam_overrules_the_tags_of_an_export(tag):
    files = (
        piece("a.mp4", 0, 1.8, tag=300, has_clock=True),
        piece("b.mp4", 1.8, 4, tag=tag, has_clock=True),
    )
    assert [(part.path.stem, part.gap) for part in survey(files, None)[0]] == [
        ("a", Gap.SEAM),
        ("b", Gap.SEAM),
    ]


def test_with_no_readable_file_the_first_is_named():
    for name in "ab":
        Path(f"{name}.mp4").touch()
    with pytest.raises(ReprocsError, match=r"^a\.mp4: "):
        survey([Path("a.mp4"), Path("b.mp4")], None)
