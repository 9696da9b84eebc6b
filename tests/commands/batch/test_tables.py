"""The figures in a batch's two tables."""

import re
import shutil

import pytest

from tests.commands.batch.tools import rows, statuses, write_clip
from tests.staging import read_table, write_zones

ZONES = [
    ("-top", "rectangle", [[0, 0], [96, 32]]),
    ("gate", "line", [[48, 64], [48, 0]]),
    ("scale 48mm", "line", [[0, 0], [96, 0]]),
]


def test_a_card_can_be_sorted_and_all_tracks_are_in_one_table(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, row in (("empty", None), ("high", 4), ("low", 40)):
        write_clip(tmp_path / "card" / f"{name}.mp4", row)
    write_zones(tmp_path / "zones.json", *ZONES, size=(96, 64))
    arguments = "batch", "card", "--out", "out", "--jobs", 1, "--zones", "zones.json"
    cli(*arguments, "--outputs", "events")

    empty, high, _ = rows(tmp_path / "out").values()
    columns = "active_seconds", "largest_area", "tracks"
    assert [float(empty[name]) for name in columns] == [0, 0, 0]
    assert [float(high[name]) for name in columns] == pytest.approx([1.6, 16**2, 1], rel=0.2)
    table = read_table(tmp_path / "out/batch-tracks.csv")
    zone_columns = ["'-top:visits", "'-top:seconds", "gate:left", "gate:right"]
    assert list(table[0])[-6:] == ["unit", *zone_columns, "arena"]
    assert [row["arena"] for row in table] == ["'-top", ""]
    assert [
        [row["folder"], row["unit"], *(float(row[c]) for c in zone_columns)] for row in table
    ] == [
        ["high.mp4", "mm", 1, pytest.approx(1.6, abs=0.1), 1, 0],
        ["low.mp4", "mm", 0, 0, 1, 0],
    ]
    assert float(table[0]["distance"]) == pytest.approx(39, rel=0.03)

    write_zones(tmp_path / "zones.json", *ZONES[:2], size=(96, 64))
    assert "--zones changed" in cli(*arguments, "--outputs", "events").stderr
    assert read_table(tmp_path / "out/batch-tracks.csv") == table


def test_tables_that_a_spreadsheet_saved_again_give_the_same_figures_or_none(cli, tmp_path):
    clip, out = write_clip(tmp_path / "in/a.mp4", 4), tmp_path / "out"
    zones = write_zones(tmp_path / "zones.json", ("Küche", *ZONES[0][1:]), ZONES[1], size=(96, 64))
    arguments = "batch", clip, "--out", out, "--jobs", 1, "--zones", zones, "--outputs", "tracks"
    cli(*arguments)
    table = read_table(out / "batch-tracks.csv")
    assert (table[0]["Küche:visits"], table[0]["gate:left"]) == ("1", "1")
    for path in (out / "a.mp4" / f"{name}.csv" for name in ("tracks", "visits", "crossings")):
        header, body = path.read_text("utf-8").split("\n", 1)
        text = header.title() + "\n \n" + re.sub(r"e,(\d+),", r"e,\1.0,", body)  # a name's track
        path.write_text(text.replace(",", "; ").replace(".", ","), "utf-8")

    assert cli(*arguments).exit_code == 0 and read_table(out / "batch-tracks.csv") == table

    visits = out / "a.mp4/visits.csv"
    visits.write_text(visits.read_text("utf-8"), "cp1252")
    refused = cli(*arguments)
    assert refused.exit_code == 1 and "no zone is called 'K" in refused.stderr
    assert read_table(out / "batch-tracks.csv") == table


def test_a_second_batch_keeps_the_inputs_of_the_first(cli, tmp_path):
    def batch(name):
        return cli("batch", tmp_path / name, "--out", out, "--jobs", 1, "--outputs", "tracks")

    out = tmp_path / "out"
    for name in ("monday/kept.mp4", "monday/deleted.mp4", "tuesday/bad.mp4"):
        write_clip(tmp_path / name)
    (tmp_path / "monday/bad.mp4").write_text("no video")
    batch("monday")
    shutil.rmtree(out / "deleted.mp4")

    assert batch("tuesday").exit_code == 0

    assert statuses(out) == {"": "failed", "kept.mp4": "complete", "bad.mp4": "complete"}
    assert rows(out)["kept.mp4"]["frames"] == "40"
    assert [row["folder"] for row in read_table(out / "batch-tracks.csv")] == [
        "kept.mp4",
        "bad.mp4",
    ]


def test_a_file_of_the_users_is_not_taken_for_the_table_of_tracks(cli, tmp_path):
    (tmp_path / "batch-tracks.csv").write_text("mine")
    assert cli("batch", write_clip(tmp_path / "in/a.mp4"), "--out", tmp_path).exit_code == 1
    assert (tmp_path / "batch-tracks.csv").read_text() == "mine"
