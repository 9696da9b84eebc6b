"""Skip what a server sends again after a reconnection."""

import zlib
from collections import Counter, deque
from collections.abc import Iterator

from reprocs_video.video.coded.packets import Packet

_REMEMBERED_PACKETS = 10_000  # minutes of video, where a retry goes back three HLS segments
_MPEG_TS_RATE, _MPEG_TS_WRAP = 90_000, 1 << 33


class ReplayFilter:
    """Remembers a source's last packets, from one connection to the next.

    An HLS playlist gives its last seconds again, with the same timestamps. Other servers start
    each client at their last keyframe, with new timestamps. So bytes alone are compared only
    back to that keyframe: a still scene can give the same bytes twice.
    """

    def __init__(self) -> None:
        self._stamped: deque[tuple[int, int]] = deque(maxlen=_REMEMBERED_PACKETS)
        self._since_keyframe: deque[int] = deque(maxlen=_REMEMBERED_PACKETS)

    def new_packets(self, packets: Iterator[Packet], keeps_stamps: bool) -> Iterator[Packet]:
        """Yield one connection's packets, except those that an earlier connection gave.

        `keeps_stamps` says that a picture has the same timestamp in every connection.
        """
        stamped, unrepeated = set(self._stamped), Counter(self._since_keyframe)
        is_replaying = True
        for packet in packets:
            checksum = zlib.crc32(memoryview(packet.raw))
            mark = round((packet.pts or 0) * _MPEG_TS_RATE) % _MPEG_TS_WRAP, checksum
            is_replaying |= packet.is_key and mark in stamped  # after a segment that we had missed
            if is_replaying and (mark in stamped or unrepeated[checksum] > 0):
                unrepeated[checksum] -= 1
                continue
            is_replaying = False
            if keeps_stamps:
                self._stamped.append(mark)
            if packet.is_key:
                self._since_keyframe.clear()
            self._since_keyframe.append(checksum)
            yield packet
