"""`batch.csv`: a row for each input."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reprocs_video.commands.batch.outcome import Outcome
from reprocs_video.errors import ReprocsError
from reprocs_video.files import replacing, writing_to

TABLE_NAME = "batch.csv"
COLUMNS = ("input", "folder", "status", "cause", "skipped", "frames", "events", "seconds")
_FORMULA_STARTS = tuple("=+-@\t\r")


def row_of(outcome: Outcome, out: Path) -> dict[str, Any]:
    """`input` is absolute, and `folder` is relative to `out`."""
    summary, folder = outcome.summary, outcome.folder.relative_to(out).as_posix()
    return {
        "input": str(outcome.input),
        "folder": f"./{folder}" if folder.startswith(_FORMULA_STARTS) else folder,
        "status": outcome.status,
        "cause": outcome.cause,
        "skipped": outcome.skipped,
        "frames": summary and summary.frames,
        "events": summary and summary.events,
        "seconds": summary and summary.timings.get("seconds"),
    }


def write_table(outcomes: Iterable[Outcome], out: Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for outcome in outcomes:
        row = row_of(outcome, out)
        writer.writerow(_cell(row[column]) for column in COLUMNS)
    with replacing(out / TABLE_NAME) as file:
        file.write(text.getvalue().encode(errors="backslashreplace"))


def check_table(out: Path) -> None:
    """Refuse to replace a file of the user's that has the table's name."""
    path = out / TABLE_NAME
    with writing_to(path):
        if not path.exists():
            return
        with path.open("rb") as file:
            header = file.readline(1000)
    # A spreadsheet may have saved ours again, with other quotes and separators.
    if not all(column.encode() in header for column in COLUMNS[:4]):
        raise ReprocsError(f"{path}: is not a table of ours; move it, or choose another --out")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
