"""Cut each event out of the input."""

from contextlib import closing
from pathlib import Path

from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.separate.job import Job
from reprocs_video.errors import ReprocsError
from reprocs_video.files import writing_to
from reprocs_video.results.folder import clip_path
from reprocs_video.results.summary import Source
from reprocs_video.results.writing.writer import ResultWriter
from reprocs_video.video import open_video
from reprocs_video.video.encoding.codecs import colour_picture
from reprocs_video.video.identity import begins_with


def check_same_input(source: Source) -> None:
    """Samples, sound and clips are read by the input's name, which another video may have taken."""
    if source.path is None or source.content_id is None or not Path(source.path).exists():
        return
    if not begins_with(Path(source.path), source.content_id):
        raise ReprocsError(f"{source.name}: replaced or cut during the run; run again")


def cut_clips(job: Job, source: Source, results: ResultWriter, stop: Stop) -> bool:
    """Write a clip for each event. Return False if stopped first.

    The frames are encoded again: a copy could only start at a keyframe, which in a recorder's
    file may lie a minute before the event.
    """
    folder, margin = clip_path(results.path, 1).parent, job.output.clip_margin
    with writing_to(folder):
        folder.mkdir(exist_ok=True)
    for number, event in enumerate(results.events, 1):
        start, end = max(event.start - margin, 0), event.end + margin
        with (
            open_video(job.input, start=start, end=end, fps=job.fps) as video,
            closing(results.video_file(clip_path(results.path, number), "clips")) as clip,
        ):
            check_same_input(source)
            for frame in video:
                if stop.requested:
                    return False
                clip.write(colour_picture(frame), frame.time)
    check_same_input(source)
    return True
