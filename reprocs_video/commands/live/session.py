"""One live run: each fresh frame goes through the engine to the page, the disk and the events."""

import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext

from reprocs_video.analysis.events import EventTracker
from reprocs_video.analysis.tracks import TrackAnalysis
from reprocs_video.analysis.zones import Zones
from reprocs_video.commands.common.engine import build_separator
from reprocs_video.commands.common.regions import load_zones
from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.common.threads import single_threaded_maths
from reprocs_video.commands.live.announcer import Announcer, Notice
from reprocs_video.commands.live.options import LiveOptions
from reprocs_video.commands.live.preview.state import PreviewState, Readout, State
from reprocs_video.commands.live.recorder import Recorder
from reprocs_video.commands.live.watcher import Watcher, warm_up
from reprocs_video.errors import ReprocsError
from reprocs_video.results.model_file import load_model
from reprocs_video.results.segments import CAMERA_LOST
from reprocs_video.results.summary import Status
from reprocs_video.results.zones_file import read_zones
from reprocs_video.video.cameras.capture import Camera
from reprocs_video.video.cameras.feed import Arrival, Feed, Outage

_POLL_SECONDS = 0.1


class Session:
    """`tell` gets messages for people, and `announce` each event, visit and crossing."""

    _watcher: Watcher  # these need the first frame's size and rate
    _announcer: Announcer
    _zones: Zones

    def __init__(
        self,
        source: Camera,
        options: LiveOptions,
        *,
        tell: Callable[[str], None],
        announce: Callable[[Notice], None],
    ) -> None:
        self._source, self._options, self._pass_on = source, options, announce
        if options.model:
            load_model(options.model)  # refuse a bad one before the camera is waited for
        if options.zones:
            read_zones(options.zones)
        self._feed = Feed(source, tell)
        self._recorder = Recorder(options.out, source, options, tell) if options.out else None
        self._connection = self._dropped_earlier = 0
        self.readout = Readout(
            source=source.name,
            sensitivity=options.settings.sensitivity,
            can_relearn=not (options.model and options.settings.freeze),
        )
        self.preview = PreviewState(self.readout)

    def run(self, stop: Stop, on_first_frame: Callable[[], None]) -> Status:
        """Watch until the source ends, the duration is over or a stop is requested."""
        try:
            status = self._run(stop, on_first_frame)
        except Exception as error:
            cause = error if isinstance(error, ReprocsError) else "the terminal says why"
            self.preview.end("failed", f"The run failed: {cause}")
            raise
        self.preview.end(*self._ending(stop))
        return status

    def _ending(self, stop: Stop) -> tuple[State, str]:
        if stop.requested:
            return "stopped", "The run was stopped, by Ctrl-C or by another program."
        if damage := self._source.damage:
            return "ended", f"The run has ended, and its source is not whole: {damage}."
        if self._feed.finished:
            return "ended", "The source has come to its end."
        return "ended", "The time given by --duration is over."

    def _run(self, stop: Stop, on_first_frame: Callable[[], None]) -> Status:
        with self._recorder or nullcontext(), single_threaded_maths():
            with stop.interruptible():
                warm_up()
            with self._feed:
                self._watch(stop, on_first_frame)
                damage = self._source.damage
                status: Status = "partial" if damage else "complete"
                status = "interrupted" if stop.requested else status
                self._end_segment(status, damage)
        return status

    def _watch(self, stop: Stop, on_first_frame: Callable[[], None]) -> None:
        arrivals = self._arrivals(stop)
        if (first := next(arrivals, None)) is None:
            return
        output = self._options.output
        self._watcher = Watcher(build_separator(self._options, first.frame.size))
        tracker = EventTracker(output.min_duration, output.merge_gap, self._frame_rate)
        self._zones = load_zones(self._options, first.frame.size)
        tracks = TrackAnalysis(self._zones, self._frame_rate, self._options.settings.objects)
        self._announcer = Announcer(tracker, tracks, self._announce, self._recorder)
        self._process(first)
        on_first_frame()
        try:
            for arrival in arrivals:
                self._process(arrival)
        finally:
            self._announcer.finish()

    def _arrivals(self, stop: Stop) -> Iterator[Arrival]:
        duration, last = self._options.duration, None
        while not stop.requested and not self._feed.finished:
            arrival = self._feed.take(_POLL_SECONDS)
            self.readout.dropped = self._feed.dropped
            if arrival:
                if round(arrival.frame.time, 6) >= duration:
                    return
                yield (last := arrival)
            elif last:
                if outage := self._feed.outage:
                    self._break_off()
                    self._show_outage(outage)
                if last.frame.time + last.age > duration + _POLL_SECONDS:
                    return

    def _process(self, arrival: Arrival) -> None:
        if arrival.connection != self._connection:
            self._connection = arrival.connection
            self._break_off()
            self._watcher.resume(arrival.frame.time)
        self._obey_page()
        separation = self._watcher.step(arrival.frame)
        if self._recorder:
            self._choose_segment(self._recorder, arrival)
        self._announcer.update(separation, arrival, self.readout.recording)
        self._show_state()
        self.preview.show(separation, arrival.age)
        if self._recorder:
            # Last, because it waits for slow encoders.
            self._recorder.write(separation, arrival, self._announcer.active)

    def _show_state(self) -> None:
        readout, is_learning = self.readout, self._watcher.engine.learning
        calm: State = "learning" if is_learning else "watching"
        readout.state = "activity" if self._announcer.active else calm
        readout.notice = readout.next_try = None
        if readout.relearning == "learning" and not is_learning:
            readout.relearning = "done"

    def _show_outage(self, outage: Outage) -> None:
        wait = None if outage.next_try is None else max(0.0, outage.next_try - time.monotonic())
        self.readout.notice, self.readout.next_try, self.readout.state = outage.cause, wait, "lost"

    def _choose_segment(self, recorder: Recorder, arrival: Arrival) -> None:
        if recorder.is_full(arrival.frame.time):
            self._announcer.cut()
            self._end_segment("complete")
        if recorder.folder is None:
            folder = recorder.begin(
                arrival, self._frame_rate, self.readout.sensitivity, self._zones
            )
            self.readout.recording = folder.name

    def _obey_page(self) -> None:
        engine = self._watcher.engine
        if self.readout.sensitivity != engine.settings.sensitivity:
            self._watcher.set_sensitivity(self.readout.sensitivity)
            self._note("the sensitivity was changed on the page during this segment")
        if self.readout.relearning == "asked":
            self.readout.relearning = "learning"
            engine.relearn()
            self._note("the background was learned again, on request, during this segment")

    def _break_off(self) -> None:
        """Nothing is known of the gap, so no event or segment reaches across it."""
        self._announcer.finish()
        self._note(CAMERA_LOST)
        self._end_segment("complete")

    def _end_segment(self, status: Status, damage: str | None = None) -> None:
        if self._recorder is None or self._recorder.folder is None:
            return
        if dropped := self.readout.dropped - self._dropped_earlier:
            self._note(f"dropped frames: {dropped}; the times of the others are true")
        self._dropped_earlier, self.readout.recording = self.readout.dropped, None
        wants_plate = "plate" in self._options.output.outputs
        self._recorder.end(status, self._watcher.engine.plate() if wants_plate else None, damage)

    def _note(self, warning: str) -> None:
        if self._recorder:
            self._recorder.warn(warning)

    def _announce(self, notice: Notice) -> None:
        if notice["event"] in ("start", "end"):
            self.preview.list_event(notice)
        self._pass_on(notice)

    @property
    def _frame_rate(self) -> float:
        return self._source.frame_rate or self._options.settings.frame_rate
