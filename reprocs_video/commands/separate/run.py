"""Run one job: reader, engine, writers."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from reprocs_video.analysis.events import EventTracker
from reprocs_video.analysis.tracks import TrackAnalysis
from reprocs_video.analysis.zones import Zones
from reprocs_video.commands.common.engine import build_separator
from reprocs_video.commands.common.regions import build_region, load_zones
from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.common.threads import (
    count_cores,
    encoder_threads,
    single_threaded_maths,
)
from reprocs_video.commands.separate.clips import cut_clips, cut_reel
from reprocs_video.commands.separate.job import Job
from reprocs_video.commands.separate.joining import breaks, separate_joined
from reprocs_video.commands.separate.source import (
    Input,
    check_same_input,
    describe_source,
    open_again,
    open_input,
)
from reprocs_video.errors import ReprocsError
from reprocs_video.files import is_same_file
from reprocs_video.results.folder import check_folder
from reprocs_video.results.model_file import check_model_path, save_model
from reprocs_video.results.summary import SUMMARY_NAME, Source, Status, Summary
from reprocs_video.results.writing.writer import ResultWriter
from reprocs_video.separation import Separation
from reprocs_video.video.info import TIME_TOLERANCE
from reprocs_video.video.joining.video import JoinedVideo

if TYPE_CHECKING:
    from reprocs_video.engine.separator import Separator

_CUTTERS = {"clips": cut_clips, "reel": cut_reel}


class Progress(NamedTuple):
    frames: int
    """Done so far. The first report has 0, once the input is open and before training."""
    expected_frames: int | None


def run_job(
    job: Job, *, progress: Callable[[Progress], None] | None = None, stop: Stop | None = None
) -> Summary:
    """Write the job's result folder, and return its complete, partial or interrupted summary.

    A failure raises `ReprocsError`. The folder is not touched until the first frame has been
    separated, so a stop before that raises `Interrupted`, a kind of `KeyboardInterrupt`.
    """
    started, stop = time.time(), stop or Stop()
    report = progress or (lambda _: None)
    check_folder(job.out, job.output.file_names, job.overwrite, job.files_read)
    if job.save_model:
        _check_model_target(job, job.save_model)
    with ExitStack() as stack:
        with stop.interruptible():
            video = stack.enter_context(closing(open_input(job)))
            source = describe_source(job, video)
            zones = load_zones(job, (source.width, source.height))
            separator = build_separator(job, zones.size)
            report(Progress(0, video.info.expected_frames))
            stack.enter_context(single_threaded_maths())
            separations = _primed(_separate(job, video, separator))
        results = stack.enter_context(_writer(job, source, zones, started))
        with (
            stop.waking(video.interrupt),
            closing(_Analysis(job, video, zones, results)) as analysis,
        ):
            for separation in separations:
                analysis.write(separation)
                report(Progress(results.frames, video.info.expected_frames))
                if stop.requested:
                    break
        summary = _finish(job, video, separator, results, stop)
        if not is_same_file(results.path, job.out):
            raise ReprocsError(f"{job.out}: moved during the run; the result is in {results.path}")
        return summary


class _Analysis:
    """Writes each frame to the results, with the events and findings that it settles."""

    def __init__(self, job: Job, video: Input, zones: Zones, results: ResultWriter) -> None:
        rate, self._results = results.source.frame_rate, results
        self._events = EventTracker(job.output.min_duration, job.output.merge_gap, rate)
        self._tracks = TrackAnalysis(zones, rate, job.settings.objects)
        self._breaks = deque(breaks(job, video) if isinstance(video, JoinedVideo) else ())

    def write(self, separation: Separation) -> None:
        results, time, blobs = self._results, separation.time, separation.blobs
        if self._breaks and time >= self._breaks[0][0] - TIME_TOLERANCE:
            results.warn(self._breaks.popleft()[1])
            results.add_event(self._events.finish())
            results.add_findings(self._tracks.interrupt())
        results.add_event(self._events.update(separation.index, time, blobs))
        results.add_findings(self._tracks.update(time, blobs))
        results.write(separation, in_event=self._events.current is not None)

    def close(self) -> None:
        self._results.add_event(self._events.finish())
        self._results.add_findings(self._tracks.finish())


def _separate(job: Job, video: Input, separator: "Separator") -> Iterator[Separation]:
    if isinstance(video, JoinedVideo):
        return separate_joined(job, video, separator)
    return separator.run(video)


def _primed(separations: Iterator[Separation]) -> Iterator[Separation]:
    """Train and separate the first frame now, so that a failure there spares the old results."""
    return chain(iter(list(islice(separations, 1))), separations)


def _check_model_target(job: Job, target: Path) -> None:
    """Refuse now what would otherwise fail after hours of work."""
    ours = [(job.out / name).resolve() for name in ("", *job.output.file_names, SUMMARY_NAME)]
    if target.resolve() in ours or any(is_same_file(target, path) for path in job.files_read):
        raise ReprocsError(f"{target}: this run needs that file; give --save-model another name")
    check_model_path(target)
    if target.exists() and not job.overwrite:
        raise ReprocsError(f"{target}: already exists; add --overwrite to replace it")


def _writer(job: Job, source: Source, zones: Zones, started: float) -> ResultWriter:
    return ResultWriter(
        job.out,
        source,
        job.output,
        zones=zones,
        region=build_region(job, zones.size),
        settings=job.describe(),
        batch_folder=job.batch_folder,
        overwrite=job.overwrite,
        inputs=job.files_read,
        threads=encoder_threads(job.cores or count_cores()),
        started=started,
    )


def _unfollowed_warning(spans: list[tuple[float, float]]) -> str:
    seconds = ", ".join(f"{math.floor(start)}-{math.floor(end) + 1} s" for start, end in spans)
    return f"the camera's motion could not be followed, so masks are unreliable at {seconds}"


def _finish(
    job: Job, video: Input, separator: "Separator", results: ResultWriter, stop: Stop
) -> Summary:
    whole = not stop.requested
    results.close_streams()
    for warning in video.warnings:
        results.warn(warning)
    if separator.unfollowed:
        results.warn(_unfollowed_warning(separator.unfollowed))
    if whole:
        check_same_input(results.source)
    if whole and job.save_model:
        save_model(separator.model(), job.save_model)
    elif job.save_model:
        results.warn("the run was stopped, so no model was saved")
    cutters = [cut for name, cut in _CUTTERS.items() if name in job.output.outputs]
    if cutters and whole:
        with closing(open_again(job, video)) as again:
            for cut in cutters:
                cut(again, results, job.output.clip_margin, stop)
        check_same_input(results.source)
    if cutters and stop.requested:
        results.warn("the run was stopped before every clip was cut")
        whole = False
    status: Status = "interrupted" if not whole else "partial" if video.damage else "complete"
    plate = separator.plate() if "plate" in job.output.outputs else None
    return results.finish(status, plate=plate, error=video.damage if whole else None)
