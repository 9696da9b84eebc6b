"""One live run: each fresh frame goes through the engine to the page, the disk and the events."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime

import numpy as np

from reprocs_video.analysis.findings import Crossing, Entrance, Exit, Finding, Visit
from reprocs_video.commands.common.chain import Chain
from reprocs_video.commands.common.regions import check_files
from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.live.announcer import Announcer, Notice
from reprocs_video.commands.live.options import LiveOptions
from reprocs_video.commands.live.preview import Preview, Readout, State
from reprocs_video.commands.live.recorder import TIME_DIGITS, Recorder
from reprocs_video.engine.separator import Separator
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Gap
from reprocs_video.results.segments import CAMERA_LOST
from reprocs_video.results.summary import Status
from reprocs_video.results.writing.tally import with_finding
from reprocs_video.settings import Settings
from reprocs_video.threads import single_threaded_maths
from reprocs_video.video.cameras.capture import Camera
from reprocs_video.video.cameras.feed import Arrival, Feed, Outage

_POLL_SECONDS = 0.1


class Session:
    """One live run. `tell` gets messages for people, and `announce` gets the notices."""

    _chain: Chain  # both are set when the first frame arrives
    _latest: Arrival

    def __init__(
        self,
        camera: Camera,
        options: LiveOptions,
        *,
        tell: Callable[[str], None],
        announce: Callable[[Notice], None],
    ) -> None:
        self._camera, self._options, self._announce = camera, options, announce
        check_files(options)
        self._feed = Feed(camera, tell)
        self._recorder = Recorder(options.out, camera, options, tell) if options.out else None
        self._announcer = Announcer(self._clock_at)
        self._dropped_earlier, self._is_time_up = 0, False
        self.readout = Readout(
            source=camera.name,
            sensitivity=options.settings.sensitivity,
            out=str(options.out.absolute()) if options.out else None,
            can_relearn=not (options.model and options.settings.freeze),
        )
        self.preview = Preview(self.readout)

    def run(self, stop: Stop, on_first_frame: Callable[[], None]) -> Status:
        """Watch until the source ends, the duration is over or a stop is requested."""
        try:
            with self._recorder or nullcontext(), single_threaded_maths():
                with stop.interruptible():
                    warm_up()
                with self._feed:
                    self._watch(stop, on_first_frame)
                    damage = self._camera.damage
                    status: Status = "partial" if damage else "complete"
                    status = "interrupted" if stop.requested else status
                    self._end_segment(status, damage)
        except Exception as error:
            cause = error if isinstance(error, ReprocsError) else "the terminal says why"
            self.preview.end("failed", f"The run failed: {cause}")
            raise
        self.preview.end(*self._ending_for_page(stop))
        return status

    def _ending_for_page(self, stop: Stop) -> tuple[State, str]:
        if stop.requested:
            return "stopped", "The run was stopped, by Ctrl-C or by another program."
        if damage := self._camera.damage:
            return "ended", f"The run has ended, and its source is not whole: {damage}."
        if self._is_time_up:
            return "ended", "The time given by --duration is over."
        return "ended", "The source has come to its end."

    def _watch(self, stop: Stop, on_first_frame: Callable[[], None]) -> None:
        arrivals = self._arrivals(stop)
        if (first := next(arrivals, None)) is None:
            return
        size, learner = first.frame.size, ThreadPoolExecutor(1, "learner")
        self._chain = Chain(self._options, size, self._frame_rate, self._clock_at, learner)
        self.preview.set_zones(self._chain.setup.zones, self._chain.setup.region)
        self._process(first)
        on_first_frame()
        try:
            for arrival in arrivals:
                self._process(arrival)
        finally:
            self._publish(self._chain.analyser.finish())

    def _arrivals(self, stop: Stop) -> Iterator[Arrival]:
        """Yield the feed's frames, with a gap marked on the first after each outage."""
        duration = self._options.duration or math.inf
        last: Arrival | None = None
        while not stop.requested and not self._feed.finished:
            arrival = self._feed.take(_POLL_SECONDS)
            self.readout.dropped = self._feed.dropped
            if arrival:
                if round(arrival.frame.time, TIME_DIGITS) >= duration:
                    self._is_time_up = True
                    return
                if last and arrival.connection != last.connection:
                    arrival = arrival._replace(frame=replace(arrival.frame, gap=Gap.MISSING))
                yield (last := arrival)
            elif last:
                if outage := self._feed.outage:
                    self._end_at_outage()
                    self._show_outage(outage)
                if last.frame.time + last.age > duration + _POLL_SECONDS:
                    self._is_time_up = True
                    return

    def _process(self, arrival: Arrival) -> None:
        if arrival.frame.gap:
            self._end_at_outage()
        self._latest = arrival
        self._apply_page_requests()
        if self._recorder:
            self._rotate_segment(self._recorder, arrival)
        separation, findings, in_event = self._chain.step(arrival.frame)
        self._publish(findings)
        self._show_state(in_event)
        self.preview.show(separation, arrival.age)
        if self._recorder:
            # Last, because it waits for slow encoders.
            self._recorder.write(separation, arrival, in_event)

    def _publish(self, findings: list[Finding]) -> None:
        """Count the findings in the whole run's totals, record them and announce them."""
        readout = self.readout
        for finding in findings:
            if isinstance(finding, Entrance | Exit | Crossing):
                counted = Visit(*finding) if isinstance(finding, Exit) else finding
                readout.totals = with_finding(readout.totals, counted, self._chain.setup.zones)
        try:
            if self._recorder:
                self._recorder.add_findings(findings)
        finally:  # a full disk must not hide the end of an event from a listening script
            for notice in self._announcer.notices(findings, readout.recording):
                self.preview.list_notice(notice)
                self._announce(notice)

    def _clock_at(self, time: float) -> datetime:
        return self._latest.clock_at(time)

    def _show_state(self, in_event: bool) -> None:
        readout, is_learning = self.readout, self._chain.separator.learning
        calm: State = "learning" if is_learning else "watching"
        readout.state = "activity" if in_event else calm
        readout.notice = readout.next_try = None
        if readout.relearning == "learning" and not is_learning:
            readout.relearning = "done"

    def _show_outage(self, outage: Outage) -> None:
        wait = None if outage.next_try is None else max(0.0, outage.next_try - time.monotonic())
        self.readout.notice, self.readout.next_try, self.readout.state = outage.cause, wait, "lost"

    def _rotate_segment(self, recorder: Recorder, arrival: Arrival) -> None:
        if recorder.is_full(arrival.frame.time):
            recorder.add_findings(self._chain.analyser.cut())
            self._end_segment("complete")
        if recorder.folder is None:
            setup = self._chain.setup
            settings = setup.settings | {"sensitivity": self.readout.sensitivity}
            folder = recorder.begin(arrival, self._frame_rate, setup._replace(settings=settings))
            self.readout.recording = folder.name

    def _apply_page_requests(self) -> None:
        engine = self._chain.separator
        if self.readout.sensitivity != engine.settings.sensitivity:
            engine.settings = replace(engine.settings, sensitivity=self.readout.sensitivity)
            self._warn("the sensitivity was changed on the page during this segment")
        if self.readout.relearning == "asked":
            self.readout.relearning = "learning"
            engine.relearn()
            self._warn("the background was learned again, on request, during this segment")

    def _end_at_outage(self) -> None:
        """End the segment, and the events and tracks that are under way, as the camera is lost."""
        self._publish(self._chain.analyser.finish())
        self._warn(CAMERA_LOST)
        self._end_segment("complete")

    def _end_segment(self, status: Status, damage: str | None = None) -> None:
        if self._recorder is None or self._recorder.folder is None:
            return
        if dropped := self.readout.dropped - self._dropped_earlier:
            self._warn(f"dropped frames: {dropped}; the times of the others are true")
        self._dropped_earlier, self.readout.recording = self.readout.dropped, None
        self._recorder.end(status, self._chain.plate(), damage)

    def _warn(self, warning: str) -> None:
        if self._recorder:
            self._recorder.warn(warning)

    @property
    def _frame_rate(self) -> float:
        return self._camera.frame_rate or self._options.settings.frame_rate


def warm_up() -> None:
    """Load or compile the engine's kernels now, while no frame is waiting for them."""
    # Two boxes that cross a small, blocky scene reach every kernel.
    scene = np.random.default_rng(0).integers(60, 200, (8, 12, 3), np.uint8)
    scene = scene.repeat(8, axis=0).repeat(8, axis=1)
    # At half size, because a reduced picture needs kernels of its own.
    engine = Separator(Settings(lookahead=0.4, block_seconds=0.1, working_size=48))
    while engine.learning:
        engine.step(scene)
    for step in range(16):
        picture = scene.copy()
        picture[24:40, 4 * step : 4 * step + 16] = 255
        picture[30:56, 70 - 4 * step : 82 - 4 * step] = 0  # so that two subjects meet
        separation = engine.step(picture)
        _ = separation.foreground_frame, separation.background_frame
