"""What a container's first bytes say of the rest."""

from collections.abc import Iterator

from reprocs_video.errors import ReprocsError

_MATROSKA, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"<MPD", b"v=0\n", b"v=0\r")


def check_head(name: str, head: bytes, seekable: bool) -> None:
    """Refuse what can be told from its first bytes, with a better reason than FFmpeg's."""
    if not head:
        advice = "check that it was copied in full" if seekable else "check what feeds the pipe"
        raise ReprocsError(f"{name}: it is empty; {advice}")
    if head.startswith(_PLAYLISTS):
        raise ReprocsError(f"{name}: a playlist, not a video; name the files that it lists")
    if not seekable and index_comes_last(head):
        raise ReprocsError(
            f"{name}: this MP4 has its index at the end, which a pipe cannot reach; name the "
            "file instead, or pipe `ffmpeg -i FILE -c copy -f matroska -`"
        )


def index_comes_last(head: bytes) -> bool:
    """Say whether an MP4's pictures (`mdat`) come before its index (`moov`)."""
    return next((box for box in _boxes(head) if box in (b"moov", b"mdat")), None) == b"mdat"


def _boxes(head: bytes) -> Iterator[bytes]:
    at = 0
    while at + 8 <= len(head):
        yield head[at + 4 : at + 8]
        at += max(8, int.from_bytes(head[at : at + 4]))


def declared_size(head: bytes) -> int | None:
    """Return the bytes that a finished Matroska, AVI or ASF file says it has, at least."""
    if head.startswith(b"RIFF"):
        size = int.from_bytes(head[4:8], "little")
        return size + 8 if 0 < size < 0xFFFFFFFF else None
    if len(fields := head.partition(_ASF_PROPERTIES)[2]) > 72:
        is_broadcast = fields[72] & 1
        return None if is_broadcast else int.from_bytes(fields[24:32], "little")
    if head.startswith(_MATROSKA) and (field := head.partition(_SEGMENT)[2]):
        width = 9 - field[0].bit_length()  # the leading zeros count the bytes of the number
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(field[:width]) & unknown
        return len(head) - len(field) + width + size if 0 < size < unknown else None
    return None
