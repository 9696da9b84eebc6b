"""Run one job: open its input, pass it through the chain, and finish its result."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from reprocs_video.analysis.analyser import Analysed
from reprocs_video.commands.common.chain import Chain
from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.separate.clips import Cutter
from reprocs_video.commands.separate.job import Job
from reprocs_video.errors import ReprocsError
from reprocs_video.files import digest, is_same_file
from reprocs_video.results.excerpts import CUTTING_STOPPED
from reprocs_video.results.folder import check_folder
from reprocs_video.results.model_file import check_model_path, save_model
from reprocs_video.results.outputs import FROM_INPUT
from reprocs_video.results.summary import SUMMARY_NAME, Status, StoredInput, Summary
from reprocs_video.results.writing.writer import FolderWriter, Setup, StreamWriter
from reprocs_video.threads import (
    count_cores,
    encoder_threads,
    network_threads,
    single_threaded_maths,
)
from reprocs_video.video import Video, VideoInfo, open_video
from reprocs_video.video.identity import begins_with, content_id, fingerprint
from reprocs_video.video.joining.source import open_joined

_MIN_DOUBTFUL_SHARE = 0.005  # of the picture, for a warning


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
    if not job.to_stdout:
        check_folder(job.out, job.output.file_names, job.overwrite, job.files_read)
    if job.save_model:
        _check_model_target(job, job.save_model)
    with ExitStack() as stack:
        with stop.interruptible():
            video = stack.enter_context(_open_input(job))
            source = _describe_input(job, video)
            executor = stack.enter_context(network_threads(_cores(job)))
            size = source.width, source.height
            chain = Chain(job, size, source.frame_rate, source.clock_at, executor)
            report(Progress(0, video.info.expected_frames))
            stack.enter_context(single_threaded_maths())
            frames = _with_first_ready(chain.run(video))
        results = _make_writer(job, source, chain.setup, started)
        stack.enter_context(results)
        cutter = None
        if isinstance(results, FolderWriter) and set(FROM_INPUT) & set(job.output.outputs):
            cutter = stack.enter_context(closing(Cutter(results, job.output)))
        with stop.waking(video.interrupt):
            try:
                for separation, findings, in_event in frames:
                    if separation.frame.gap:  # now, so that a killed run has the gap's warning
                        results.warn(*video.warnings)
                    results.add_findings(findings)
                    results.write(separation, in_event)
                    if cutter:
                        cutter.see(separation)
                    report(Progress(results.frames, video.info.expected_frames))
                    if stop.requested:
                        break
            finally:
                results.add_findings(chain.analyser.finish())
        summary = _finish(job, video, chain, results, cutter, stop)
        if isinstance(results, FolderWriter) and not is_same_file(results.path, job.out):
            raise ReprocsError(f"{job.out}: moved during the run; the result is in {results.path}")
        return summary


def _cores(job: Job) -> int:
    return job.cores or count_cores()


def _open_input(job: Job) -> Video:
    if job.join:
        return open_joined(job.join, job.span, job.fps, job.max_rate)
    return open_video(job.input, start=job.start, end=job.end, fps=job.fps, max_rate=job.max_rate)


def _describe_input(job: Job, video: Video) -> StoredInput:
    info = video.info
    source = _stored_input(info, video.fingerprint if info.path else None)
    if not source.files[0].path and (asked := [n for n in FROM_INPUT if n in job.output.outputs]):
        raise ReprocsError(
            f"{info.name}: {asked[0]} can't be cut from a pipe; save it to a file first"
        )
    return replace(source, digest=digest(info.path)) if info.path and job.batch_folder else source


def _stored_input(info: VideoInfo, own_fingerprint: str | None) -> StoredInput:
    return StoredInput(
        name=info.name,
        path=str(Path(info.path).absolute()) if info.path else None,
        width=info.width,
        height=info.height,
        frame_rate=float(info.frame_rate),
        duration=info.duration,
        bit_depth=info.bit_depth,
        has_audio=info.has_audio,
        origin=info.origin,
        start_clock=info.start_clock.isoformat() if info.start_clock else None,
        fingerprint=own_fingerprint,
        content_id=content_id(info.path) if info.path else None,
        joined=[_stored_input(file, fingerprint(file.path)) for file in info.joined if file.path],
        offset=info.offset,
    )


def _with_first_ready(frames: Iterator[Analysed]) -> Iterator[Analysed]:
    """Train and separate the first frame now, so that a failure there spares the old results."""
    first = iter(list(itertools.islice(frames, 1)))  # an iterator frees the frame once it is used
    return itertools.chain(first, frames)


def _check_model_target(job: Job, target: Path) -> None:
    """Refuse now what would otherwise fail after hours of work."""
    ours = [(job.out / name).resolve() for name in ("", *job.output.file_names, SUMMARY_NAME)]
    if target.resolve() in ours or any(is_same_file(target, path) for path in job.files_read):
        raise ReprocsError(f"{target}: this run needs that file; give --save-model another name")
    check_model_path(target)
    if target.exists() and not job.overwrite:
        raise ReprocsError(f"{target}: already exists; add --overwrite to replace it")


def _make_writer(
    job: Job, source: StoredInput, setup: Setup, started: float
) -> FolderWriter | StreamWriter:
    threads = encoder_threads(_cores(job))
    if job.to_stdout:
        return StreamWriter(source, setup, threads=threads, started=started)
    return FolderWriter(
        job.out,
        source,
        setup._replace(write_report=None) if job.batch_folder else setup,  # a batch has one for all
        batch_folder=job.batch_folder,
        overwrite=job.overwrite,
        inputs=job.files_read,
        threads=threads,
        started=started,
    )


def _unfollowed_warning(spans: list[tuple[float, float]]) -> str:
    seconds = ", ".join(f"{math.floor(start)}-{math.floor(end) + 1} s" for start, end in spans)
    return f"the camera's motion could not be followed, so masks are unreliable at {seconds}"


def _finish(
    job: Job,
    video: Video,
    chain: Chain,
    results: FolderWriter | StreamWriter,
    cutter: Cutter | None,
    stop: Stop,
) -> Summary:
    """Add the last warnings, save the model, cut the clips, and close the result."""
    separator, whole, damage = chain.separator, not stop.requested, video.damage
    results.close_streams()
    results.warn(*video.warnings)
    if separator.unfollowed:
        results.warn(_unfollowed_warning(separator.unfollowed))
    if separator.doubtful_share >= _MIN_DOUBTFUL_SHARE:
        results.warn(
            f"subjects never left {separator.doubtful_share:.1%} of the picture while the scene "
            "was learned, so the background may hold parts of them there"
        )
    if whole:
        _check_same_input(results.source)
    if whole and job.save_model:
        save_model(separator.model(), job.save_model)
    elif job.save_model:
        results.warn("the run was stopped, so no model was saved")
    if cutter and whole:
        cutter.cut(video, stop)
        _check_same_input(results.source)
    if cutter and stop.requested:
        results.warn(CUTTING_STOPPED if whole else "the run was stopped before any clip was cut")
        whole = False
    status: Status = "interrupted" if not whole else "partial" if damage else "complete"
    return results.finish(status, plate=chain.plate(), error=damage if whole else None)


def _check_same_input(source: StoredInput) -> None:
    """Fail if the input was replaced, since samples and sound are read again by its name."""
    for file in source.files:
        if file.path is None or file.content_id is None or not Path(file.path).exists():
            continue
        if not begins_with(Path(file.path), file.content_id):
            raise ReprocsError(f"{file.name}: replaced or cut during the run; run again")
