"""What workers tell of each input."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.separate import Job
from reprocs_video.results.batch_table import folder_cell
from reprocs_video.results.summary import Summary


@dataclass(frozen=True)
class Outcome:
    """How one input has fared."""

    input: Path
    folder: Path
    status: Literal["pending", "running", "complete", "partial", "changed", "failed", "interrupted"]
    cause: str | None = None
    skipped: bool = False
    """Whether the result is that of an earlier run."""
    summary: Summary | None = None

    @classmethod
    def failed(cls, job: Job, cause: str) -> "Outcome":
        return cls(Path(job.input), job.out, "failed", cause)

    @classmethod
    def of(cls, job: Job, summary: Summary, skipped: bool = False) -> "Outcome":
        return cls(Path(job.input), job.out, summary.status, summary.error, skipped, summary)

    def row(self, out: Path) -> dict[str, Any]:
        """Its row in the table of the batch whose folder is `out`."""
        summary = self.summary
        return {
            "input": str(self.input),
            "folder": folder_cell(self.folder, out),
            "status": self.status,
            "cause": self.cause,
            "skipped": self.skipped,
            "frames": summary and summary.frames,
            "events": summary and summary.events,
            "seconds": summary and summary.timings.get("seconds"),
        }


class Advance(NamedTuple):
    """How far an unfinished input has come, from 0 to 1."""

    folder: Path
    share: float


Updates = Generator[Outcome | Advance, None, None]


class Workers(Protocol):
    def run(self, jobs: Sequence[Job], stop: Stop) -> Updates:
        """Yield an outcome for each job as it ends. After a stop, some have none."""
