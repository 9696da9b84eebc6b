"""How one input of a batch fared."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from reprocs_video.commands.separate import Job
from reprocs_video.errors import ReprocsError
from reprocs_video.results.batch_table import BatchRow, folder_cell
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.results.summary import Summary
from reprocs_video.results.tables import StoredTable

Status = Literal["pending", "running", "complete", "partial", "changed", "failed", "interrupted"]


@dataclass(frozen=True)
class Outcome:
    """One input's status and result."""

    input: Path
    folder: Path
    """Its result folder. If another input has since taken that, it is the batch's own folder."""
    status: Status
    cause: str | None = None
    skipped: bool = False
    """Whether the result is that of an earlier run."""
    summary: Summary | None = None
    settings_differ: bool = False
    """Whether it is `changed` because this run has other settings than its result."""

    @classmethod
    def failed(cls, job: Job, cause: str) -> "Outcome":
        return cls(Path(job.input), job.out, "failed", cause)

    @classmethod
    def of(cls, job: Job, summary: Summary, skipped: bool = False) -> "Outcome":
        return cls(Path(job.input), job.out, summary.status, summary.error, skipped, summary)

    def row(self, out: Path) -> BatchRow:
        """Its row in the table of the batch whose folder is `out`."""
        summary = self.summary
        return {
            "input": str(self.input),
            "folder": "" if self.folder == out else folder_cell(self.folder, out),
            "status": self.status,
            "cause": self.cause,
            "skipped": self.skipped,
            "frames": summary.frames if summary else None,
            "events": summary.events if summary else None,
            "seconds": summary.timings.seconds if summary else None,
            "active_seconds": self._active_seconds if summary else None,
            "largest_area": summary.largest_area if summary else None,
            "tracks": summary.tracks if summary else None,
        }

    @cached_property
    def _active_seconds(self) -> float | None:
        """The events' total length. A summary of 0.1.0 lacks it, so its events are added up."""
        if self.summary and self.summary.active_seconds is not None:
            return self.summary.active_seconds
        with suppress(ReprocsError):
            events = StoredTable(self.folder / FILE_NAMES["events"]).events().values()
            return round(sum((event.end - event.start for event in events), 0.0), 3)
        return None
