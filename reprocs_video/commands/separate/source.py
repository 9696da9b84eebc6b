"""Open a job's input, be it one file or several, and say what it is."""

from dataclasses import replace
from pathlib import Path

from reprocs_video.commands.separate.job import Job
from reprocs_video.errors import ReprocsError
from reprocs_video.files import digest
from reprocs_video.results.outputs import FROM_INPUT
from reprocs_video.results.summary import Source
from reprocs_video.video import Video, VideoInfo, open_video
from reprocs_video.video.identity import begins_with, content_id, fingerprint
from reprocs_video.video.info import Span
from reprocs_video.video.joining.parts import survey
from reprocs_video.video.joining.video import JoinedVideo

Input = Video | JoinedVideo


def open_input(job: Job) -> Input:
    if not job.join:
        return open_video(job.input, start=job.start, end=job.end, fps=job.fps)
    return JoinedVideo(survey(job.join, job.fps), job.span, job.fps)


def open_again(job: Job, video: Input) -> Input:
    """The whole input, whatever `--start` and `--end` say."""
    if isinstance(video, JoinedVideo):
        return JoinedVideo(video.recording, Span(), job.fps)
    return open_video(job.input, fps=job.fps)


def describe_source(job: Job, video: Input) -> Source:
    info = video.info
    if isinstance(video, JoinedVideo):
        files = [
            replace(_described(p.info, fingerprint(p.path)), offset=p.start, duration=p.length)
            for p in video.parts
        ]
        return replace(_described(info, None), joined=files)
    if info.path is None and (asked := [name for name in FROM_INPUT if name in job.output.outputs]):
        raise ReprocsError(
            f"{info.name}: {asked[0]} can't be cut from a pipe; save it to a file first"
        )
    source = _described(info, video.fingerprint if info.path else None)
    return replace(source, digest=digest(info.path)) if info.path and job.batch_folder else source


def check_same_input(source: Source) -> None:
    """Samples, sound and clips are read by the input's name, which another video may have taken."""
    for file in source.files:
        if file.path is None or file.content_id is None or not Path(file.path).exists():
            continue
        if not begins_with(Path(file.path), file.content_id):
            raise ReprocsError(f"{file.name}: replaced or cut during the run; run again")


def _described(info: VideoInfo, fingerprint: str | None) -> Source:
    return Source(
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
        fingerprint=fingerprint,
        content_id=content_id(info.path) if info.path else None,
    )
