"""Find the damage that a decoder does not report: lost packets, and a file that ends early."""

from collections.abc import Callable, Iterable, Iterator

import av

from reprocs_video.video.coded.container import declared_size
from reprocs_video.video.coded.packets import Coded, Demuxer

_SEAM_PACKETS = 3
_SKIPPED_STEP = 1.5  # frames; a longer step between two packets means that one is missing
_PAUSE_SECONDS = 5.0  # a longer leap to a keyframe is the pause between two recordings
_TRANSPORT_PACKET_SIZES = (188, 192, 204)


def checked_packets(
    packets: Iterable[Coded], demuxer: Demuxer, step: float, on_fault: Callable[[Coded, str], None]
) -> Iterator[Coded]:
    """Pass packets on, and report where the container has lost data."""
    suspect: Coded | None = None
    previous: Coded | None = None
    for coded in packets:
        # Joining two transport streams flags the packets at the seam too, but loses no frames.
        if (
            suspect
            and previous
            and (
                coded.number > suspect.number + _SEAM_PACKETS
                or _skips_frames(previous, coded, step)
            )
        ):
            on_fault(suspect, "data is missing")
            suspect = None
        elif coded.is_key:
            suspect = None
        if coded.packet.is_corrupt and demuxer.is_bytestream:
            suspect = suspect or coded
        elif coded.packet.is_corrupt:
            on_fault(coded, "data is missing")
        if previous and coded.after_junk and _gap(previous, coded) > _SKIPPED_STEP * step:
            on_fault(previous, "unreadable data was skipped")
        previous = coded
        yield coded
    if suspect:
        on_fault(suspect, "data is missing")
    if previous and demuxer.failure:
        on_fault(previous, f"reading failed: {demuxer.failure.strerror}")


def _skips_frames(earlier: Coded, later: Coded, step: float) -> bool:
    leap = (later.order or 0.0) - (earlier.order or 0.0)
    return leap > _SKIPPED_STEP * step and not (later.is_key and leap > _PAUSE_SECONDS)


def _gap(earlier: Coded, later: Coded) -> float:
    return abs((later.stamp or 0.0) - (earlier.stamp or 0.0))


def ends_early(demuxer: Demuxer, step: float) -> bool:
    """Say whether a container that was read to its end should have had more.

    Sizes and indexes decide where there are some, since whole files can declare a wrong duration.
    """
    source = demuxer.source
    unread = source.size - demuxer.bytes_reached
    declared = (demuxer.container.duration or 0) / av.time_base
    seems_short = demuxer.time_reached < declared - max(0.5, 5 * step)
    match demuxer.format:
        case "mov":
            entries = demuxer.stream.index_entries
            last = entries[len(entries) - 1] if len(entries) else None
            return last is not None and last.pos + last.size > source.size
        case "matroska" | "avi":
            size = declared_size(source.head)
            if size is None:  # written to a pipe, or never finished
                return seems_short and unread > 32 and demuxer.format == "matroska"
            return source.size < size or (seems_short and unread > 4096 + source.size // 20)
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
