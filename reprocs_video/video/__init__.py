"""Turn files, pipes and stills into upright, timed frames."""

from reprocs_video.video.coded.container import open_container
from reprocs_video.video.extensions import VIDEO_EXTENSIONS
from reprocs_video.video.info import VideoInfo
from reprocs_video.video.opening import open_video
from reprocs_video.video.reader import Video
from reprocs_video.video.stills.pictures import read_picture

__all__ = ["VIDEO_EXTENSIONS", "Video", "VideoInfo", "open_container", "open_video", "read_picture"]
