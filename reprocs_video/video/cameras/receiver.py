"""Take a stream's packets as they come, and choose which reach the decoder, and when."""

import time
import zlib
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing
from threading import Condition, Event, Thread
from typing import NamedTuple

from reprocs_video.video.cameras.capture import LEAP_SECONDS, STALE_SECONDS
from reprocs_video.video.coded.demuxer import Demuxer, Packet

_MAX_WAITING = 1000
_MAX_UNDECODED_PACKETS, _MAX_UNDECODED_SECONDS = 100, 60.0  # more than between keyframes
_CATCH_UP_SPEED = 2.0
_POLL_SECONDS = 0.1
_REMEMBERED_PACKETS = 10_000  # minutes of video, where a retry goes back three HLS segments
_MPEG_TS_RATE, _MPEG_TS_WRAP = 90_000, 1 << 33
_CLOCK_TOLERANCE = 0.001  # a sender's clock may run fast, and the lag would add up over days


class Pacer:
    """Holds back a stream that arrives faster than it plays.

    It may get ahead by `head_start` seconds, to clear what a live sender queued while we started.
    """

    def __init__(self, head_start: float) -> None:
        self._head_start = head_start
        self._stamp: float | None = None
        self._due = self._released = 0.0

    def wait_for(self, stamp: float, now: float) -> float:
        """Return how many seconds to hold the packet with this timestamp."""
        if self._stamp is None:
            self._stamp, self._due, self._released = stamp, now - self._head_start, now
        step = stamp - self._stamp if abs(stamp - self._stamp) < LEAP_SECONDS else 0.0
        self._stamp = stamp
        self._due += step * (1 - _CLOCK_TOLERANCE)
        self._released = max(now, self._due, self._released + step / _CATCH_UP_SPEED)
        return self._released - now


class ReplayFilter:
    """Skips what a server sends again after a reconnection.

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


class Delivery(NamedTuple):
    packet: Packet
    arrived: float


class Backlog:
    """The packets that wait for the decoder. What it hands out can always be decoded."""

    def __init__(self) -> None:
        self._waiting: deque[Delivery] = deque()
        self._changed = Condition()
        self._skipped = 0
        self._started = self._has_keyframe = self._closed = False

    def __len__(self) -> int:
        return len(self._waiting)

    def put(self, packet: Packet, arrived: float) -> None:
        with self._changed:
            behind = self._waiting and arrived - self._waiting[0].arrived > STALE_SECONDS
            if (behind and packet.is_key) or len(self._waiting) >= _MAX_WAITING:
                self._skipped += len(self._waiting)
                self._waiting.clear()
                self._has_keyframe = False
            # Without their keyframe, pictures come out grey or smeared, and look like motion.
            if packet.raw.is_corrupt:
                self._has_keyframe = False
            elif packet.is_key:
                self._started = self._has_keyframe = True
            if self._has_keyframe:
                self._waiting.append(Delivery(packet, arrived))
                self._changed.notify()
            elif self._started:
                self._skipped += 1

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def drain(self, stop: Event) -> Iterator[tuple[Delivery, int]]:
        """Yield each packet, with the number skipped before it, until closed or stopped."""
        while not stop.is_set():
            with self._changed:
                if not self._changed.wait_for(lambda: self._waiting or self._closed, _POLL_SECONDS):
                    continue
                if not self._waiting:
                    return
                delivery, skipped, self._skipped = self._waiting.popleft(), self._skipped, 0
            yield delivery, skipped


class Receiver(Thread):
    """Empties the connection into a `Backlog`, so that none wait unseen in the socket.

    It owns the demuxer, and closes it. `frame_interval` is the time between the pictures that are
    wanted, which adds to how long it waits for one.
    """

    def __init__(
        self,
        demuxer: Demuxer,
        packets: Iterator[Packet],
        pacer: Pacer | None,
        frame_interval: float,
    ) -> None:
        super().__init__(name="live receiver", daemon=True)
        self.backlog = Backlog()
        self.error: Exception | None = None
        self.gave_up = False
        """Whether packets kept coming, and no picture came of them."""
        self.stop = Event()
        self._demuxer, self._packets, self._pacer = demuxer, packets, pacer
        self._patience = _MAX_UNDECODED_SECONDS + frame_interval
        self.note_picture()

    def note_picture(self) -> None:
        """The decoder has given a picture."""
        self._undecoded_since, self._undecoded_packets = time.monotonic(), 0

    def run(self) -> None:
        try:
            with closing(self._demuxer.source), closing(self._demuxer):
                for packet in self._packets:
                    if self.stop.wait(self._hold(packet)) or self._gives_up():
                        break
                    self.backlog.put(packet, time.monotonic())
            self.error = self._demuxer.failure
        except Exception as error:  # the decoder's thread reports it
            self.error = error
        finally:
            self.backlog.close()

    def _gives_up(self) -> bool:
        self._undecoded_packets += 1
        is_long = time.monotonic() - self._undecoded_since > self._patience
        self.gave_up = is_long and self._undecoded_packets > _MAX_UNDECODED_PACKETS
        return self.gave_up

    def _hold(self, packet: Packet) -> float:
        if self._pacer is None or packet.dts is None:
            return 0.0
        return self._pacer.wait_for(packet.dts, time.monotonic())
