"""The file extensions by which inputs are picked out of a folder, in lower case."""

TIFF_EXTENSIONS = frozenset({".btf", ".tf2", ".tf8", ".tif", ".tiff"})
PICTURE_EXTENSIONS = TIFF_EXTENSIONS | {
    ".bmp", ".jp2", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tga", ".webp",
}  # fmt: skip
VIDEO_EXTENSIONS = frozenset({
    ".264", ".265", ".3g2", ".3gp", ".asf", ".avi", ".dav", ".dv", ".f4v", ".flv", ".gif", ".h264",
    ".h265", ".hevc", ".ivf", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mod",
    ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogv", ".ts", ".vob", ".webm", ".wmv",
    ".y4m",
})  # fmt: skip
