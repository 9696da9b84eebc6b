"""One result folder, from its first frame to its summary."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.events import Event
from reprocs_video.analysis.findings import Finding
from reprocs_video.analysis.zones import Zones
from reprocs_video.errors import ReprocsError
from reprocs_video.files import FileInUse, writing_to
from reprocs_video.frame import Frame
from reprocs_video.results.folder import check_folder, missing_outputs, remove_files
from reprocs_video.results.lock import FolderLock, OutputDeleted
from reprocs_video.results.outputs import FILE_NAMES, FROM_INPUT, OutputOptions
from reprocs_video.results.summary import SUMMARY_NAME, Source, Status, Summary
from reprocs_video.results.tables import BoxesTable, Entry, EventsTable, MetricsTable
from reprocs_video.results.track_tables import TRACK_TABLES, FindingsTable, Totals
from reprocs_video.results.writing import pictures
from reprocs_video.results.writing.overlay import Overlay
from reprocs_video.results.writing.sink import Sink, ThreadedSink, VideoSink
from reprocs_video.results.writing.videos import Edits, encoding_for, sound_of
from reprocs_video.results.zones_file import document_of
from reprocs_video.separation import Separation
from reprocs_video.video.encoding import codecs
from reprocs_video.video.encoding.file import VideoFile
from reprocs_video.video.info import Span

_PICTURES: dict[str, Callable[[Separation], av.VideoFrame]] = {
    "background": lambda s: codecs.colour_picture(s.background_frame),
    "foreground": lambda s: codecs.colour_picture(s.foreground_frame),
    "mask": lambda s: codecs.grey_picture(s.mask_plane),
    "side-by-side": lambda s: codecs.colour_picture(pictures.draw_side_by_side(s)),
    "alpha": lambda s: codecs.cut_out_picture(s.foreground_frame, s.mask_plane),
}
_QUEUE_FRAMES = 4  # how far an encoder may lag; each costs 45 MB at 4K
_RESERVE_BYTES = 32_768  # set aside, so that a full disk still has room for the last summary
_CHECKPOINT_SECONDS = 5.0  # of the clock, between updates of a running summary


class ResultWriter:
    """Writes one result. Use it in a `with` block, `write` each frame, then `finish`.

    A block that ends without `finish` closes the files too, and records that it failed or was
    interrupted. Frames are numbered from 0, and `time_offset` is taken off their times and events.
    `settings` and `batch_folder` go into the summary. No file in `inputs` is ever overwritten.
    """

    def __init__(
        self,
        path: Path,
        source: Source,
        options: OutputOptions,
        *,
        zones: Zones | None = None,
        region: NDArray[np.bool_] | None = None,
        settings: dict[str, Any] | None = None,
        batch_folder: str = "",
        overwrite: bool = False,
        inputs: Iterable[Path] = (),
        threads: int = 1,
        time_offset: float = 0.0,
        started: float | None = None,
    ) -> None:
        self._asked_path = path
        self.frames = self.events = 0
        self.event_spans: list[Span] = []
        """Kept only for the outputs that are cut from the input."""
        self.source, self._options = source, options
        self._overwrite, self._inputs = overwrite, inputs
        self._threads, self._time_offset = threads, time_offset
        self._started = time.time() if started is None else started
        self._checkpoint = time.monotonic()
        self._zones = zones = zones or Zones((source.width, source.height))
        self._totals = Totals(zones)
        self._summary = Summary(
            input=source,
            batch_folder=batch_folder,
            settings=settings or {},
            files=options.file_names,
            unit=zones.scale.unit,
            pixel_length=zones.scale.per_pixel,
            zones=document_of(zones) if zones.shapes else None,
            watched=None if region is None else pictures.watched_picture(region),
        )
        self._active_seconds, self._largest_area = 0.0, 0
        self._first_index, self._in_event = 0, False
        self._warnings = dict.fromkeys(zones.warnings)
        self._start = self.end = self._engine_seconds = 0.0
        self._sinks: list[Sink] = []
        self._events_table: EventsTable | None = None
        self._track_tables: list[FindingsTable] = []
        self._open_files, self._claim = ExitStack(), ExitStack()

    def __enter__(self) -> "ResultWriter":
        with ExitStack() as claim:
            self._lock = claim.enter_context(FolderLock(self._asked_path))
            old = check_folder(self.path, self._summary.files, self._overwrite, self._inputs)
            self._clear(old)
            self._claim = claim.pop_all()
        try:
            self._open_outputs()
        except BaseException as error:
            self.__exit__(type(error), error)
            raise
        return self

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> None:
        with self._claim:
            if self._summary.status != "running":
                return
            with suppress(ReprocsError):  # the first error is the one to report
                self.close_streams()
            with suppress(ReprocsError):
                if isinstance(error, Exception):
                    self._conclude("failed", str(error) or type(error).__name__)
                else:
                    self._conclude("interrupted", None)

    @property
    def path(self) -> Path:
        """Where the folder is now: it is followed if it is renamed."""
        return self._lock.folder

    @property
    def has_moved(self) -> bool:
        return self._lock.has_moved

    def write(self, separation: Separation, in_event: bool = False) -> None:
        opens_event, self._in_event = in_event and not self._in_event, in_event
        moment = separation.time - self._time_offset
        entry = Entry(self.frames, moment, separation, opens_event, self._totals.counts)
        for sink in self._sinks:
            sink.write(entry)
        if not self.frames:
            self._start, self._first_index = entry.time, separation.index
        self.end = entry.time + 1 / self.source.frame_rate
        self._engine_seconds += separation.figures.milliseconds / 1000
        self._largest_area = max([self._largest_area, *(blob.area for blob in separation.blobs)])
        self.frames += 1
        if time.monotonic() - self._checkpoint > _CHECKPOINT_SECONDS:
            self._checkpoint = time.monotonic()
            with suppress(FileInUse):  # the next one will do
                self._lock.follow(partial(self._so_far().write, wait=False))

    def add_event(self, event: Event | None) -> None:
        """List an event among the frames that were written, once it is over."""
        if event is None:
            return
        times = {n: getattr(event, n) - self._time_offset for n in ("start", "end", "peak_time")}
        frames = {
            name: getattr(event, name) - self._first_index
            for name in ("first_frame", "last_frame", "peak_frame")
        }
        start_clock = event.start_clock or self.source.clock_at(times["start"])
        length = event.end - event.start
        end_clock = event.end_clock or (start_clock and start_clock + timedelta(seconds=length))
        event = replace(event, start_clock=start_clock, end_clock=end_clock, **times, **frames)
        self.events += 1
        self._active_seconds += length
        if set(FROM_INPUT) & set(self._options.outputs):
            self.event_spans.append(Span(event.start, event.end))
        if self._events_table:
            self._events_table.write_event(self.events, event)

    def add_findings(self, findings: list[Finding]) -> None:
        self._totals.add(findings)
        for table in self._track_tables:
            table.write(findings)

    def correct_source(self, **facts: Any) -> None:
        """Change what the summary says of the input, where only the whole run could tell."""
        self._summary = replace(self._summary, input=replace(self._summary.input, **facts))

    def warn(self, message: str) -> None:
        """Add a warning to the summary, once. Any thread may call this."""
        self._warnings[message] = None

    def close_streams(self) -> None:
        """Close every file that grows with the frames."""
        self._sinks = []
        self._open_files.close()

    def finish(
        self, status: Status = "complete", *, plate: Frame | None = None, error: str | None = None
    ) -> Summary:
        self.close_streams()
        if plate is not None and "plate" in self._options.outputs:
            name = FILE_NAMES["plate"]
            self._lock.follow(lambda folder: pictures.write_plate(folder / name, plate))
        if status != "interrupted":
            self._lock.follow(self._check_outputs)
        return self._conclude(status, error)

    def video_file(self, path: Path, name: str, edits: Edits | None = None) -> VideoFile:
        """A video at `path`, with the encoding and sound of the output called `name`."""
        encoding = encoding_for(name, self.source, self._options.quality, self._threads)
        has_sound = self._options.sound and name != "mask"
        sound = sound_of(self.source, edits, self.warn) if has_sound else None
        return VideoFile(path, encoding, self.source.frame_rate, sound)

    def _clear(self, old: list[Path]) -> None:
        """At no moment does the summary call a half-removed result finished, or forget a file."""
        if any(path.name != SUMMARY_NAME for path in old):
            names = {path.relative_to(self.path).parts[0] for path in old}
            with suppress(ReprocsError):  # the old results may be what fills the disk
                replace(self._so_far(), files=sorted(names)).write(self.path)
            remove_files(self.path, [path for path in old if path.name != SUMMARY_NAME])
        self._so_far().write(self.path)

    def _open_outputs(self) -> None:
        with writing_to(self.path):
            self._lock.file.write(bytes(_RESERVE_BYTES))
        for name in self._options.written:
            path = self.path / FILE_NAMES[name]
            if name == "events":
                self._events_table = EventsTable(path, self.source)
                self._open_files.callback(self._events_table.close)
            elif name in TRACK_TABLES:
                self._track_tables.append(FindingsTable(path, name, self._time_offset))
                self._open_files.callback(self._track_tables[-1].close)
            elif sink := self._open_sink(name, path):
                self._open_files.callback(sink.close)
                self._sinks.append(sink)

    def _open_sink(self, name: str, path: Path) -> Sink | None:
        # At most a second of footage waits in a queue, where a killed run would lose it.
        depth = max(1, min(_QUEUE_FRAMES, int(self.source.frame_rate)))
        if name in _PICTURES or name == "overlay":
            video = VideoSink(
                self._lock,
                lambda folder: self.video_file(folder / path.name, name),
                self._drawer(name),
            )
            return ThreadedSink(video, name, depth)
        if name == "pngs":
            return ThreadedSink(pictures.MaskPictures(self._lock), name, depth)
        if name == "metrics":
            return MetricsTable(path)
        return BoxesTable(path) if name == "boxes" else None

    def _drawer(self, name: str) -> Callable[[Entry], av.VideoFrame]:
        if name in _PICTURES:
            return lambda entry: _PICTURES[name](entry.separation)
        overlay = Overlay(self._zones)
        return lambda entry: codecs.colour_picture(overlay.draw(entry))

    def _check_outputs(self, folder: Path) -> None:
        if missing := missing_outputs(folder, self._so_far()):
            raise OutputDeleted(folder / missing[0])

    def _conclude(self, status: Status, error: str | None) -> Summary:
        def summarise(folder: Path) -> Summary:
            with writing_to(folder):
                self._lock.file.truncate(1)
            written = [name for name in self._summary.files if (folder / name).exists()]
            summary = replace(self._so_far(), status=status, error=error, files=written)
            summary.write(folder)
            return summary

        self._summary = self._lock.follow(summarise)
        return self._summary

    def _so_far(self) -> Summary:
        seconds = max(time.time() - self._started, 1e-3)
        began = datetime.fromtimestamp(self._started).astimezone()
        return replace(
            self._summary,
            frames=self.frames,
            events=self.events,
            active_seconds=round(self._active_seconds, 3),
            tracks=self._totals.tracks,
            largest_area=int(self._largest_area),
            totals=self._totals.by_zone() if self._zones.shapes else None,
            start=round(self._start, 6),
            end=round(self.end, 6),
            warnings=list(self._warnings),
            timings={
                "started": began.isoformat(timespec="seconds"),
                "seconds": round(seconds, 3),
                "engine_seconds": round(self._engine_seconds, 3),
                "frames_per_second": round(self.frames / seconds, 1),
            },
        )
