"""Cut each event out of the input."""

from contextlib import closing

from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.separate.job import Job
from reprocs_video.files import writing_to
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.results.writing import ResultWriter
from reprocs_video.video import open_video
from reprocs_video.video.encoding.codecs import colour_picture


def cut_clips(job: Job, results: ResultWriter, stop: Stop) -> bool:
    """Write a clip for each event. Return False if stopped first.

    The frames are encoded again: a copy could only start at a keyframe, which in a recorder's
    file may lie a minute before the event.
    """
    folder, margin = results.path / FILE_NAMES["clips"], job.output.clip_margin
    with writing_to(folder):
        folder.mkdir(exist_ok=True)
    for number, event in enumerate(results.events, 1):
        start, end = max(event.start - margin, 0), event.end + margin
        with (
            open_video(job.input, start=start, end=end, fps=job.fps) as video,
            closing(results.video_file(folder / f"event-{number:04d}.mp4", "clips")) as clip,
        ):
            for frame in video:
                if stop.requested:
                    return False
                clip.write(colour_picture(frame), frame.time)
    return True
