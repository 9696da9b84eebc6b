"""Find the damage that a decoder does not report: lost packets, and a file that ends early."""

from collections.abc import Iterable, Iterator

import av

from reprocs_video.video.coded.decoding import OnFault
from reprocs_video.video.coded.demuxer import Demuxer, Packet

_SEAM_PACKETS = 3  # where two transport streams were joined, a keyframe follows within so many
_SKIPPED_FRAMES = 1.5  # a longer step between two packets means that one is missing
_PAUSE_SECONDS = 5.0  # a longer leap to a keyframe is the pause between two recordings
_SLACK_SECONDS, _SLACK_FRAMES = 0.5, 5  # by which a whole file may fall short of its duration
_PADDING_BYTES = 32
_INDEX_BYTES, _INDEX_SHARE = 4096, 0.05  # what may follow a whole file's last packet
_TRANSPORT_PACKET_SIZES = (188, 192, 204)
_MATROSKA, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_ASF_SIZE, _ASF_FLAGS = slice(24, 32), 72  # their places among those properties


def report_lost_packets(
    packets: Iterable[Packet], demuxer: Demuxer, frame_duration: float, on_fault: OnFault
) -> Iterator[Packet]:
    """Pass packets on, and report where the container has lost data."""
    longest_step = _SKIPPED_FRAMES * frame_duration
    suspect: Packet | None = None  # flagged as corrupt, which a harmless seam is too
    previous: Packet | None = None
    for packet in packets:
        if suspect and previous and _disproves_seam(suspect, previous, packet, longest_step):
            on_fault(suspect, "data is missing")
            suspect = None
        elif packet.is_key:
            suspect = None
        if packet.raw.is_corrupt and demuxer.is_bytestream:
            suspect = suspect or packet
        elif packet.raw.is_corrupt:
            on_fault(packet, "data is missing")
        if previous and packet.follows_junk and _pts_gap(previous, packet) > longest_step:
            on_fault(previous, "unreadable data was skipped")
        previous = packet
        yield packet
    if suspect:
        on_fault(suspect, "data is missing")
    if previous and demuxer.failure:
        on_fault(previous, f"reading failed: {demuxer.failure.strerror}")


def _disproves_seam(suspect: Packet, previous: Packet, packet: Packet, longest_step: float) -> bool:
    """At a seam between two recordings, a keyframe follows at once and no frame is skipped."""
    step = (packet.dts or 0.0) - (previous.dts or 0.0)
    skips_frames = step > longest_step and not (packet.is_key and step > _PAUSE_SECONDS)
    return skips_frames or packet.number > suspect.number + _SEAM_PACKETS


def _pts_gap(earlier: Packet, later: Packet) -> float:
    return abs((later.pts or 0.0) - (earlier.pts or 0.0))


def ends_early(demuxer: Demuxer, frame_duration: float) -> bool:
    """Whether a container that was read to its end should have had more.

    Sizes and indexes decide where there are some, since whole files can declare a wrong duration.
    """
    source = demuxer.source
    unread = source.size - demuxer.bytes_reached
    shortfall = (demuxer.container.duration or 0) / av.time_base - demuxer.time_reached()
    seems_short = shortfall > max(_SLACK_SECONDS, _SLACK_FRAMES * frame_duration)
    match demuxer.format:
        case "mov":
            entries = demuxer.stream.index_entries
            last = entries[len(entries) - 1] if len(entries) else None
            return last is not None and last.pos + last.size > source.size
        case "matroska" | "avi":
            size = declared_size(source.head)
            if size is None:  # written to a pipe, or never finished
                return seems_short and unread > _PADDING_BYTES and demuxer.format == "matroska"
            leaves_much = unread > _INDEX_BYTES + _INDEX_SHARE * source.size
            return source.size < size or (seems_short and leaves_much)
        case "mpegts":
            start = source.head.find(b"G")  # the sync byte
            sizes = source.size, source.size - start
            return all(size % unit for size in sizes for unit in _TRANSPORT_PACKET_SIZES)
        case "yuv4mpegpipe":
            return unread > len(b"FRAME\n")
        case "asf":
            return source.size < (declared_size(source.head) or 0)
        case "mxf":
            return seems_short
    return False


def declared_size(head: bytes) -> int | None:
    """The bytes that a finished AVI, ASF or Matroska file says it has, at least."""
    if head.startswith(b"RIFF"):
        size = int.from_bytes(head[4:8], "little")
        return size + 8 if 0 < size < 0xFFFFFFFF else None
    if len(properties := head.partition(_ASF_PROPERTIES)[2]) > _ASF_FLAGS:
        is_broadcast = properties[_ASF_FLAGS] & 1
        return None if is_broadcast else int.from_bytes(properties[_ASF_SIZE], "little")
    if head.startswith(_MATROSKA) and (field := head.partition(_SEGMENT)[2]):
        width = 9 - field[0].bit_length()  # the leading zeros count the bytes of the number
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(field[:width]) & unknown
        return len(head) - len(field) + width + size if 0 < size < unknown else None
    return None
