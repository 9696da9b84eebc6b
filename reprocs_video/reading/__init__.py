"""Turn files, pipes and stills into upright, timed frames."""

from reprocs_video.reading.container import open_container
from reprocs_video.reading.extensions import VIDEO_EXTENSIONS
from reprocs_video.reading.info import VideoInfo
from reprocs_video.reading.opening import open_video
from reprocs_video.reading.pictures import read_picture
from reprocs_video.reading.video import Video

__all__ = ["VIDEO_EXTENSIONS", "Video", "VideoInfo", "open_container", "open_video", "read_picture"]
