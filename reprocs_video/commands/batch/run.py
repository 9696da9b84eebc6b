"""One batch, from the names on the command line to its table."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from reprocs_video.commands.batch.finding import absolute, find_inputs
from reprocs_video.commands.batch.outcome import Outcome, Updates, Workers
from reprocs_video.commands.batch.placing import place
from reprocs_video.commands.batch.table import check_table, write_table
from reprocs_video.commands.batch.task import earlier_outcome
from reprocs_video.commands.common.regions import parse_area
from reprocs_video.commands.separate import Job, Stop
from reprocs_video.errors import ReprocsError
from reprocs_video.results.folder import locked
from reprocs_video.results.model_file import load_model
from reprocs_video.video import read_picture

_TABLE_SECONDS = 5.0  # between rewrites of the table while the batch runs


class Batch:
    """The inputs among `named`, each with the options of `template` and a folder in its `out`."""

    def __init__(self, named: Sequence[Path], template: Job) -> None:
        self.out = absolute(template.out)
        template = _portable(template)
        inputs = find_inputs(named, self.out)
        self.outcomes: dict[Path, Outcome] = {}
        """By result folder, in the order of the inputs."""
        self.jobs: list[Job] = []
        """Those that need a worker."""
        for item, folder in zip(inputs, place(inputs, self.out), strict=True):
            job = replace(template, input=item.path, out=folder)
            outcome = Outcome.failed(job, item.problem) if item.problem else earlier_outcome(job)
            self.outcomes[folder] = outcome or Outcome(item.path, folder, "pending")
            if outcome is None:
                self.jobs.append(job)

    def run(self, workers: Workers, stop: Stop) -> Updates:
        """Yield the outcomes that need no work, then the workers' updates, and keep the table."""
        if self.out.is_file():
            raise ReprocsError(f"{self.out}: is a file; give --out a folder")
        with locked(self.out), closing(workers.run(self.jobs, stop)) as updates:
            check_table(self.out)
            write_table(self.outcomes.values(), self.out)
            yield from (o for o in self.outcomes.values() if o.status != "pending")
            due, stale = time.monotonic(), False
            try:
                for update in updates:
                    if isinstance(update, Outcome):
                        self.outcomes[update.folder], stale = update, True
                    if stale and time.monotonic() >= due:
                        write_table(self.outcomes.values(), self.out)
                        due, stale = time.monotonic() + _TABLE_SECONDS, False
                    yield update
            finally:
                write_table(self.outcomes.values(), self.out)


def _portable(job: Job) -> Job:
    """Check the files that all inputs share, once, and name them so that any worker finds them."""
    if job.model:
        load_model(job.model)
    return replace(
        job,
        model=job.model and absolute(job.model),
        regions=tuple(map(_portable_area, job.regions)),
        ignores=tuple(map(_portable_area, job.ignores)),
    )


def _portable_area(text: str) -> str:
    area = parse_area(text)
    if not isinstance(area, Path):
        return text
    read_picture(area)
    return str(absolute(area))
