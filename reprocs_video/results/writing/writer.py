"""The last stage: write a run into a result folder, or its one video to standard output."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import av
import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.events import Event
from reprocs_video.analysis.findings import Crossing, Entrance, Finding, TrackFigures, Visit
from reprocs_video.analysis.zones import Zones
from reprocs_video.errors import ReprocsError
from reprocs_video.files import FileInUse, writing_to
from reprocs_video.frame import Bytes, Frame
from reprocs_video.results.folder import check_folder, is_written, missing_outputs, remove_files
from reprocs_video.results.gaps import GapFinder
from reprocs_video.results.lock import FolderLock, OutputDeleted
from reprocs_video.results.outputs import (
    FILE_NAMES,
    FROM_INPUT,
    VIDEOS,
    OutputOptions,
    parse_colour,
)
from reprocs_video.results.sum_tables import BinTable
from reprocs_video.results.summary import (
    SUMMARY_NAME,
    AreaTotals,
    LineTotals,
    Status,
    StoredInput,
    Summary,
    Timings,
    Totals,
)
from reprocs_video.results.tables import (
    ROW_TYPES,
    BoxRow,
    EventRow,
    MetricsRow,
    TableWriter,
    TimeOrderedWriter,
    unused_columns,
)
from reprocs_video.results.writing import pictures
from reprocs_video.results.writing.heatmap import HeatMap
from reprocs_video.results.writing.matte import matte_of
from reprocs_video.results.writing.overlay import Overlay
from reprocs_video.results.writing.pictures import Entry, Locate, Sink, ThreadedSink, VideoSink
from reprocs_video.results.writing.thumbnails import Thumbnails
from reprocs_video.results.writing.videos import Edits, encoding_for, in_matroska, sound_of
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
    "alpha": lambda s: codecs.cut_out_picture(*matte_of(s)),
}
_QUEUE_FRAMES = 4  # how far an encoder may lag; each costs 45 MB at 4K
_RESERVE_BYTES = 32_768  # set aside, so that a full disk still has room for the last summary
_CHECKPOINT_SECONDS = 5.0  # of the clock, between updates of a running summary
_MIN_SECONDS = 1e-3  # keeps a run's frame rate finite


class Setup(NamedTuple):
    """What is written, and how the frames were analysed."""

    options: OutputOptions
    zones: Zones
    region: NDArray[np.bool_] | None
    settings: dict[str, Any]
    """For the summary."""
    write_report: Callable[[Path], object] | None = None
    """Writes the page about a finished folder. None if the result is to have none of its own."""


class _Writer:
    """Feeds the open outputs, and keeps the summary's figures.

    Use it in a `with` block. For each frame, call `add_findings` and `write`; then call `finish`.
    Frames are numbered from 0, and `time_offset` is taken off all times.
    """

    def __init__(
        self,
        source: StoredInput,
        setup: Setup,
        *,
        threads: int = 1,
        time_offset: float = 0.0,
        started: float | None = None,
    ) -> None:
        self.source, self._options, self._zones = source, setup.options, setup.zones
        self._threads, self._time_offset = threads, time_offset
        self._started = time.time() if started is None else started
        self._summary = Summary(
            input=source,
            settings=setup.settings,
            unit=self._zones.scale.unit,
            pixel_length=self._zones.scale.per_pixel,
            zones=document_of(self._zones) if self._zones.shapes else None,
            watched=None if setup.region is None else pictures.watched_picture(setup.region),
        )
        self._totals = zero_totals(self._zones)
        self.frames = self._events = self._tracks = self._largest_area = 0
        self._start = self.end = self._engine_seconds = self._active_seconds = 0.0
        self._first_index, self._in_event = 0, False
        self.event_spans: list[Span] = []
        """Kept only for the outputs that are cut from the input."""
        self._warnings = dict.fromkeys(self._zones.warnings)
        self._sinks: list[Sink] = []
        self._tables: dict[type, TableWriter] = {}
        self._bins: BinTable | None = None
        self._open_files = ExitStack()
        self._gap_finder = GapFinder(source.frame_rate)
        self._thumbnails: Thumbnails | None = None

    def write(self, separation: Separation, in_event: bool = False) -> None:
        opens_event, self._in_event = in_event and not self._in_event, in_event
        moment = separation.time - self._time_offset
        seconds = self._gap_finder.step_to(moment)
        entry = Entry(self.frames, moment, separation, opens_event, self._totals, seconds)
        if self._thumbnails:
            self._thumbnails.see(separation, in_event)
        for sink in self._sinks:
            sink.write(entry)
        for row in _frame_rows(self.frames, separation):
            self._add_row(row)
        if not self.frames:
            self._start, self._first_index = moment, separation.index
        self.end = moment + 1 / self.source.frame_rate
        if self._bins:
            self._bins.add_frame(separation.time, self.end + self._time_offset)
        self._engine_seconds += separation.figures.milliseconds / 1000
        self._largest_area = max([self._largest_area, *(blob.area for blob in separation.blobs)])
        self.frames += 1

    def add_findings(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if isinstance(finding, Event):
                self._add_event(finding)
                continue
            self._add_row(finding)
            if self._bins:
                self._bins.add(finding)
            if isinstance(finding, TrackFigures):
                self._tracks += 1
                if self._thumbnails:
                    self._thumbnails.end_track(finding.track, finding.end - finding.start)
            elif isinstance(finding, Entrance | Visit | Crossing):
                self._totals = with_finding(self._totals, finding, self._zones)

    def warn(self, *messages: str) -> None:
        """Add warnings to the summary, each once. Any thread may call this."""
        self._warnings.update(dict.fromkeys(messages))

    def close_streams(self) -> None:
        """Close every file that grows with the frames."""
        self._sinks = []
        self._open_files.close()

    def video_file(
        self, path: Path, name: str, edits: Edits | None = None, url: str | None = None
    ) -> VideoFile:
        """A video with the encoding and sound of the output `name`. To a `url`, it is Matroska."""
        rate = self.source.frame_rate
        encoding = encoding_for(name, self.source, self._options.quality, self._threads)
        has_sound = self._options.sound and name != "mask"
        sound = sound_of(self.source, edits, self.warn) if has_sound else None
        return VideoFile(path, in_matroska(encoding, rate) if url else encoding, rate, sound, url)

    def _add_row(self, row: NamedTuple) -> None:
        if table := self._tables.get(type(row)):
            table.add(row)

    def _add_event(self, event: Event) -> None:
        self._events += 1
        self._active_seconds += event.end - event.start
        if self._thumbnails:
            self._thumbnails.end_event(self._events, event.peak_area)
        if set(FROM_INPUT) & set(self._options.outputs):
            self.event_spans.append(Span(event.start, event.end))
        self._add_row(_event_row(self._events, event, self._first_index, self.source))

    def _open_video(self, name: str, locate: Locate, url: str | None = None) -> None:
        open_file = partial(self.video_file, name=name, url=url)
        self._start_sink(name, VideoSink(locate, open_file, self._drawer(name)))

    def _start_sink(self, name: str, sink: Sink) -> None:
        # At most a second of footage waits in a queue, where a killed run would lose it.
        depth = max(1, min(_QUEUE_FRAMES, int(self.source.frame_rate)))
        self._sinks.append(ThreadedSink(sink, name, depth))
        self._open_files.callback(self._sinks[-1].close)

    def _drawer(self, name: str) -> Callable[[Entry], av.VideoFrame]:
        if name == "foreground" and self._options.backdrop:
            rgb = parse_colour(self._options.backdrop)
            return lambda entry: codecs.colour_picture(matte_of(entry.separation).over(rgb))
        if name in _PICTURES:
            return lambda entry: _PICTURES[name](entry.separation)
        overlay = Overlay(self._zones)
        return lambda entry: codecs.colour_picture(overlay.draw(entry))

    def _so_far(self) -> Summary:
        seconds = max(time.time() - self._started, _MIN_SECONDS)
        began = datetime.fromtimestamp(self._started).astimezone()
        return replace(
            self._summary,
            frames=self.frames,
            events=self._events,
            active_seconds=round(self._active_seconds, 3),
            tracks=self._tracks,
            largest_area=int(self._largest_area),
            totals=_rounded(self._totals) if self._zones.shapes else None,
            start=round(self._start, 6),
            end=round(self.end, 6),
            gaps=list(self._gap_finder.gaps),
            warnings=list(self._warnings),
            timings=Timings(
                started=began.isoformat(timespec="seconds"),
                seconds=round(seconds, 3),
                engine_seconds=round(self._engine_seconds, 3),
                frames_per_second=round(self.frames / seconds, 1),
            ),
        )


class StreamWriter(_Writer):
    """Writes the one video among the outputs to standard output, and nothing to disk."""

    def __enter__(self) -> Self:
        (name,) = set(self._options.outputs) & set(VIDEOS)
        self._open_video(name, lambda begin: begin(Path("standard output")), url="pipe:1")
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ReprocsError):  # the first error is the one to report
            self.close_streams()

    def finish(self, status: Status, *, plate: Frame | None, error: str | None) -> Summary:
        self.close_streams()
        return replace(self._so_far(), status=status, error=error)


class FolderWriter(_Writer):
    """Writes a result folder. No file in `inputs` is ever overwritten.

    A `with` block that ends without `finish` closes the files too, and records that the run failed
    or was interrupted.
    """

    def __init__(
        self,
        path: Path,
        source: StoredInput,
        setup: Setup,
        *,
        batch_folder: str = "",
        overwrite: bool = False,
        inputs: Iterable[Path] = (),
        **keywords: Any,
    ) -> None:
        super().__init__(source, setup, **keywords)
        self._asked_path, self._overwrite, self._inputs = path, overwrite, inputs
        files = setup.options.file_names
        self._summary = replace(self._summary, batch_folder=batch_folder, files=files)
        self._checkpoint = time.monotonic()
        self._claim = ExitStack()
        self._write_report = setup.write_report
        self._heat_map = HeatMap((source.width, source.height))

    def __enter__(self) -> Self:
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
        super().write(separation, in_event)
        if time.monotonic() - self._checkpoint > _CHECKPOINT_SECONDS:
            self._checkpoint = time.monotonic()
            with suppress(FileInUse):  # the next one will do
                self._lock.follow(partial(self._so_far().write, wait=False))

    def correct_source(self, **facts: Any) -> None:
        """Update facts about the input that are known only at the end of the run."""
        self._summary = replace(self._summary, input=replace(self._summary.input, **facts))

    def finish(
        self, status: Status = "complete", *, plate: Frame | None = None, error: str | None = None
    ) -> Summary:
        self.close_streams()
        scene = None if plate is None else plate.rgb()
        if scene is not None and "plate" in self._options.outputs:
            self._write_png("plate", scene)
        if "heatmap" in self._options.outputs:
            self._write_png("heatmap", self._heat_map.picture(scene))
        if status != "interrupted":
            self._lock.follow(self._check_outputs)
        summary = self._conclude(status, error)
        if self._write_report is None:
            return summary
        try:
            self._lock.follow(self._write_report)  # it reads the summary, which then lists it
        except ReprocsError as refusal:
            self.warn(f"no report was written: {refusal}")
        return self._conclude(status, error)

    def _write_png(self, output: str, rgb: Bytes) -> None:
        self._lock.follow(lambda folder: pictures.write_png(folder / FILE_NAMES[output], rgb))

    def _clear(self, old: list[Path]) -> None:
        """Remove an old result. Meanwhile the summary says "running", and lists the old files."""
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
            if name in ROW_TYPES:
                self._open_table(name)
            elif name in VIDEOS:
                self._open_video(name, partial(self._at_path_of, name))
            elif name == "bins":
                self._open_bins()
            elif name == "pngs":
                self._start_sink(name, pictures.MaskPictures(self._lock))
            elif name == "heatmap":
                self._start_sink(name, self._heat_map)
            elif name == "thumbnails":
                self._thumbnails = Thumbnails(self._lock)

    def _open_table(self, name: str) -> None:
        row_type, left_out = ROW_TYPES[name], unused_columns(self._zones, bool(self.source.joined))
        columns = [column for column in row_type._fields if column not in left_out]
        writer = TimeOrderedWriter if name == "crossings" else TableWriter
        table = writer(self.path / FILE_NAMES[name], columns, self._time_offset)
        self._tables[row_type] = table
        self._open_files.callback(table.close)

    def _open_bins(self) -> None:
        assert self._options.bin
        path, origin = self.path / FILE_NAMES["bins"], self._summary.options.start or 0.0
        self._bins = BinTable(path, self._zones, self._options.bin, origin, self._time_offset)
        self._open_files.callback(self._bins.close)

    def _at_path_of(self, name: str, begin: Callable[[Path], VideoFile]) -> VideoFile:
        return self._lock.follow(lambda folder: begin(folder / FILE_NAMES[name]))

    def _check_outputs(self, folder: Path) -> None:
        if missing := missing_outputs(folder, self._so_far()):
            raise OutputDeleted(folder / missing[0])

    def _conclude(self, status: Status, error: str | None) -> Summary:
        def summarise(folder: Path) -> Summary:
            with writing_to(folder):
                self._lock.file.truncate(1)
            written = [name for name in self._options.file_names if is_written(folder / name)]
            summary = replace(self._so_far(), status=status, error=error, files=written)
            summary.write(folder)
            return summary

        self._summary = self._lock.follow(summarise)
        return self._summary


def _frame_rows(frame: int, separation: Separation) -> Iterator[MetricsRow | BoxRow]:
    blobs = separation.blobs
    yield MetricsRow(
        frame=frame,
        time=separation.time,
        foreground_fraction=separation.foreground_fraction,
        objects=len(blobs),
        moving_objects=sum(blob.moving for blob in blobs),
        **separation.figures._asdict(),
    )
    for number, b in enumerate(blobs):
        place = b.x, b.y, b.width, b.height, b.centre_x, b.centre_y
        yield BoxRow(frame, separation.time, number, *place, b.area, int(b.moving), b.track)


def _event_row(number: int, event: Event, first_index: int, source: StoredInput) -> EventRow:
    file = source.file_at(event.start)
    return EventRow(
        number,
        event.start,
        event.end,
        event.end - event.start,
        event.first_frame - first_index,
        event.last_frame - first_index,
        event.peak_time,
        event.peak_frame - first_index,
        event.peak_area,
        *event.box,
        event.start_clock,
        event.end_clock,
        file.name,
        max(event.start - file.offset, 0),
    )


def zero_totals(zones: Zones) -> Totals:
    return Totals(
        {area.name: AreaTotals() for area in zones.areas},
        {line.name: LineTotals() for line in zones.lines},
    )


def with_finding(totals: Totals, finding: Entrance | Visit | Crossing, zones: Zones) -> Totals:
    """Return a copy, since frames that wait for an encoder must keep their own totals."""
    if isinstance(finding, Crossing):
        line = totals.lines[finding.line]
        is_left = finding.direction == zones.directions[finding.line]["left"]
        line = LineTotals(line.left + is_left, line.right + (not is_left))
        return Totals(totals.areas, totals.lines | {finding.line: line})
    area = totals.areas[finding.zone]
    if isinstance(finding, Entrance):
        area = replace(area, visits=area.visits + 1)
    else:
        area = replace(area, seconds=area.seconds + max(finding.end - finding.start, 0))
    return Totals(totals.areas | {finding.zone: area}, totals.lines)


def _rounded(totals: Totals) -> Totals:
    areas = {name: replace(a, seconds=round(a.seconds, 3)) for name, a in totals.areas.items()}
    return Totals(areas, totals.lines)
