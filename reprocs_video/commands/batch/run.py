"""One batch, from the names on the command line to its table."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from reprocs_video.commands.batch.earlier import carried_over, earlier_outcome, own_results
from reprocs_video.commands.batch.finding import absolute, find_inputs
from reprocs_video.commands.batch.outcome import Outcome
from reprocs_video.commands.batch.placing import place
from reprocs_video.commands.batch.reel import join_reels
from reprocs_video.commands.batch.workers import Updates, Workers
from reprocs_video.commands.common.recipe import parse_area
from reprocs_video.commands.common.regions import check_files
from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.report import write_run_report
from reprocs_video.commands.separate import Job
from reprocs_video.errors import ReprocsError
from reprocs_video.files import FileInUse, writing_to
from reprocs_video.results.batch_table import (
    BatchResult,
    check_tables,
    folder_cell,
    write_table,
    write_tracks,
)
from reprocs_video.results.folder import is_whole, missing_outputs
from reprocs_video.results.lock import FolderLock
from reprocs_video.video.stills.pictures import natural_order

_TABLE_SECONDS = 5.0  # between rewrites of the table while the batch runs


class Batch:
    """A job for each video in the `named` files and folders, with the options of `template`."""

    def __init__(self, named: Sequence[Path], template: Job) -> None:
        self.out = absolute(template.out)
        check_files(template)
        template = _with_absolute_paths(template)
        inputs = find_inputs(named, self.out)
        self.outcomes: dict[Path, Outcome] = {}
        """By result folder, in the order of the inputs."""
        self.jobs: list[Job] = []
        """Those that need a worker."""
        self.warnings: list[str] = []
        """About the batch's own reel and report."""
        self._output = template.output
        self._carried: list[Outcome] = []
        folders = place(inputs, self.out, own_results(self.out))
        for item, folder in zip(inputs, folders, strict=True):
            cell = folder_cell(folder, self.out)
            job = replace(template, input=item.path, out=folder, batch_folder=cell)
            outcome = Outcome.failed(job, item.problem) if item.problem else earlier_outcome(job)
            self.outcomes[folder] = outcome or Outcome(item.path, folder, "pending")
            if outcome is None:
                self.jobs.append(job)
        self.is_refused = any(outcome.settings_differ for outcome in self.outcomes.values())
        """Whether nothing may run, since finished results were made with other settings."""
        if self.is_refused:
            self.jobs.clear()

    @property
    def status(self) -> str:
        """The worst among the inputs: "complete", "partial", or "failed" for any other."""
        statuses = {outcome.status for outcome in self.outcomes.values()} - {"complete"}
        return "failed" if statuses - {"partial"} else "partial" if statuses else "complete"

    def run(self, workers: Workers, stop: Stop) -> Updates:
        """Yield the outcomes that need no work, then the workers' updates, and keep the tables."""
        if self.out.is_file():
            raise ReprocsError(f"{self.out}: is a file; give --out a folder")
        if self.is_refused:
            yield from self.outcomes.values()
            return
        with FolderLock(self.out), closing(workers.run(self.jobs, stop)) as updates:
            check_tables(self.out)
            own = own_results(self.out)
            self._carried = list(carried_over(self.out, self.outcomes.values(), own))
            is_table_current = self._try_to_write_table()
            yield from (o for o in self.outcomes.values() if o.status != "pending")
            due = time.monotonic()
            try:
                for update in updates:
                    if isinstance(update, Outcome):
                        self.outcomes[update.folder], is_table_current = update, False
                    if not is_table_current and time.monotonic() >= due:
                        due = time.monotonic() + _TABLE_SECONDS
                        is_table_current = self._try_to_write_table()
                    yield update
                yield from self._lost_results()
            finally:
                self._write_table(wait=True)
            results = list(self._whole_results())
            write_tracks(results, self.out)
            self._write_overviews([result.folder for result in results], stop)

    def _write_overviews(self, folders: list[Path], stop: Stop) -> None:
        """Write the one reel and the one report of the whole batch."""
        if "reel" in self._output.outputs and not stop.requested:
            folders = sorted(folders, key=lambda folder: natural_order(str(folder)))
            join_reels(folders, self.out, self._output.quality, stop, self.warnings.append)
        if "report" in self._output.outputs:
            try:
                write_run_report(self.out)
            except ReprocsError as refusal:
                self.warnings.append(f"no report was written: {refusal}")

    @property
    def _listed(self) -> list[Outcome]:
        return [*self._carried, *self.outcomes.values()]

    def _whole_results(self) -> Iterator[BatchResult]:
        """Every whole result, also one that this run meant to replace and did not."""
        own = own_results(self.out)
        for outcome in self._listed:
            if (summary := own.pop(outcome.folder, None)) and is_whole(outcome.folder, summary):
                yield BatchResult(outcome.input, outcome.folder, summary)

    def _lost_results(self) -> Iterator[Outcome]:
        """Mark as failed the results that were deleted while the others were being made."""
        for folder, done in self.outcomes.items():
            if (
                done.summary
                and done.status in ("complete", "partial")
                and (missing := missing_outputs(folder, done.summary))
            ):
                cause = f"{done.input}: its {missing[0]} was deleted during the batch; run it again"
                self.outcomes[folder] = Outcome(done.input, folder, "failed", cause)
                yield self.outcomes[folder]

    def _try_to_write_table(self) -> bool:
        """Write the table, or return False if it is open in another program."""
        with suppress(FileInUse):
            self._write_table(wait=False)
            return True
        return False

    def _write_table(self, wait: bool) -> None:
        with writing_to(self.out):
            self.out.mkdir(parents=True, exist_ok=True)
        write_table((outcome.row(self.out) for outcome in self._listed), self.out, wait)


def _with_absolute_paths(job: Job) -> Job:
    """Name the files that all inputs share so that a worker in any folder finds them."""

    def absolute_area(text: str) -> str:
        area = parse_area(text)
        return str(absolute(area)) if isinstance(area, Path) else text

    return replace(
        job,
        model=job.model and absolute(job.model),
        zones=job.zones and absolute(job.zones),
        regions=tuple(map(absolute_area, job.regions)),
        ignores=tuple(map(absolute_area, job.ignores)),
    )
