"""The last stage: write a run into a result folder, or its one video to standard output."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.events import Event
from reprocs_video.analysis.findings import Finding
from reprocs_video.analysis.zones import Zones
from reprocs_video.errors import ReprocsError
from reprocs_video.files import FileInUse, writing_to
from reprocs_video.frame import Bytes, Frame
from reprocs_video.results.folder import check_folder, is_written, missing_outputs, remove_files
from reprocs_video.results.gaps import GapFinder
from reprocs_video.results.lock import FolderLock, OutputDeleted
from reprocs_video.results.outputs import FILE_NAMES, FROM_INPUT, VIDEOS, OutputOptions
from reprocs_video.results.summary import SUMMARY_NAME, Status, StoredInput, Summary
from reprocs_video.results.tables import ROW_TYPES, EventRow, unused_columns
from reprocs_video.results.writing import videos
from reprocs_video.results.writing.heatmap import HeatMap
from reprocs_video.results.writing.pictures import MaskPictures, watched_picture, write_png
from reprocs_video.results.writing.sinks import Entry, Sink, ThreadedSink
from reprocs_video.results.writing.tables import BinTable, RecordTable, TimeOrderedTable
from reprocs_video.results.writing.tally import Tally
from reprocs_video.results.writing.thumbnails import Thumbnails
from reprocs_video.results.zones_file import document_of
from reprocs_video.separation import Separation
from reprocs_video.video.encoding.file import VideoFile
from reprocs_video.video.info import Span

_QUEUE_FRAMES = 4  # how far an encoder may lag; each costs 45 MB at 4K
_RESERVE_BYTES = 32_768  # held in the lock file, so that a full disk has room for the last summary
_CHECKPOINT_SECONDS = 5.0  # of the clock, between updates of a running summary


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
    """Passes each frame and finding to the sinks, and keeps the summary.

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
        self._summary = Summary(
            input=source,
            settings=setup.settings,
            unit=self._zones.scale.unit,
            pixel_length=self._zones.scale.per_pixel,
            zones=document_of(self._zones) if self._zones.shapes else None,
            watched=None if setup.region is None else watched_picture(setup.region),
        )
        self._warnings = dict.fromkeys(self._zones.warnings)
        self._tally = Tally(self._zones, time.time() if started is None else started)
        self._gap_finder = GapFinder(source.frame_rate)
        self._first_index, self._event_numbers = 0, count(1)
        self.event_spans: list[Span] = []
        """Kept only for the outputs that are cut from the input."""
        self._sinks: list[Sink] = []
        self._closing = ExitStack()

    @property
    def frames(self) -> int:
        return self._tally.frames

    @property
    def end(self) -> float:
        """When the last frame so far stops being shown."""
        return self._tally.end

    def write(self, separation: Separation, in_event: bool = False) -> None:
        if not self.frames:
            self._first_index = separation.index
        start = separation.time - self._time_offset
        end, seconds = start + 1 / self.source.frame_rate, self._gap_finder.step_to(start)
        entry = Entry(separation, self.frames, start, end, seconds, in_event, self._tally.totals)
        for sink in (*self._sinks, self._tally):
            sink.write(entry)

    def add_findings(self, findings: Iterable[Finding]) -> None:
        if found := [self._numbered(f) if isinstance(f, Event) else f for f in findings]:
            for sink in (*self._sinks, self._tally):
                sink.add_findings(found)

    def warn(self, *messages: str) -> None:
        """Add warnings to the summary, each once. Any thread may call this."""
        self._warnings.update(dict.fromkeys(messages))

    def close_streams(self) -> None:
        """Close every file that grows with the frames."""
        self._sinks = []
        self._closing.close()

    def video_file(
        self, path: Path, name: str, edits: videos.Edits | None = None, url: str | None = None
    ) -> VideoFile:
        """A video with the encoding and sound of the output `name`. To a `url`, it is Matroska."""
        rate = self.source.frame_rate
        encoding = videos.encoding_for(name, self.source, self._options.quality, self._threads)
        if url:
            encoding = videos.in_matroska(encoding, rate)
        has_sound = self._options.sound and name != "mask"
        sound = videos.sound_of(self.source, edits, self.warn) if has_sound else None
        return VideoFile(path, encoding, rate, sound, url)

    def _numbered(self, event: Event) -> EventRow:
        if set(FROM_INPUT) & set(self._options.outputs):
            self.event_spans.append(Span(event.start, event.end))
        return EventRow.of(next(self._event_numbers), event, self._first_index, self.source)

    def _add_sink(self, sink: Sink) -> None:
        self._sinks.append(sink)
        self._closing.callback(sink.close)

    def _add_threaded_sink(self, name: str, sink: Sink) -> None:
        # At most a second of footage waits in a queue, where a killed run would lose it.
        depth = max(1, min(_QUEUE_FRAMES, int(self.source.frame_rate)))
        self._add_sink(ThreadedSink(sink, name, depth))

    def _add_video(self, name: str, at_path: videos.AtPath, url: str | None = None) -> None:
        draw = videos.drawer_for(name, self._options.backdrop, self._zones)
        open_file = partial(self.video_file, name=name, url=url)
        self._add_threaded_sink(name, videos.VideoSink(at_path, open_file, draw))

    def _summary_so_far(self) -> Summary:
        gaps, warnings = list(self._gap_finder.gaps), list(self._warnings)
        return replace(self._tally.fill_in(self._summary), gaps=gaps, warnings=warnings)


class StreamWriter(_Writer):
    """Writes the one video among the outputs to standard output, and nothing to disk."""

    def __enter__(self) -> Self:
        (name,) = set(self._options.outputs) & set(VIDEOS)
        self._add_video(name, lambda begin: begin(Path("standard output")), url="pipe:1")
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ReprocsError):  # the first error is the one to report
            self.close_streams()

    def finish(self, status: Status, *, plate: Frame | None, error: str | None) -> Summary:
        self.close_streams()
        return replace(self._summary_so_far(), status=status, error=error)


class FolderWriter(_Writer):
    """Writes a result folder. No file in `inputs` is ever overwritten.

    A `with` block that ends without `finish` closes the files too, and records that the run failed
    or was interrupted. Further keywords are those of `_Writer`.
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
        self._unlocking = ExitStack()
        self._write_report = setup.write_report
        self._heat_map = HeatMap((source.width, source.height))

    def __enter__(self) -> Self:
        with ExitStack() as unlocking:
            self._lock = unlocking.enter_context(FolderLock(self._asked_path))
            self._clear(check_folder(self.path, self._summary.files, self._overwrite, self._inputs))
            self._unlocking = unlocking.pop_all()
        try:
            self._open_outputs()
        except BaseException as error:
            self.__exit__(type(error), error)
            raise
        return self

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> None:
        with self._unlocking:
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
                self._lock.follow(partial(self._summary_so_far().write, wait=False))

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
        self._lock.follow(lambda folder: write_png(folder / FILE_NAMES[output], rgb))

    def _clear(self, old: list[Path]) -> None:
        """Remove an old result. Meanwhile the summary says "running", and lists the old files."""
        if outputs := [path for path in old if path.name != SUMMARY_NAME]:
            names = {path.relative_to(self.path).parts[0] for path in old}
            with suppress(ReprocsError):  # the old results may be what fills the disk
                replace(self._summary_so_far(), files=sorted(names)).write(self.path)
            remove_files(self.path, outputs)
        self._summary_so_far().write(self.path)

    def _open_outputs(self) -> None:
        with writing_to(self.path):
            self._lock.file.write(bytes(_RESERVE_BYTES))
        for name in self._options.written:
            if name in VIDEOS:
                self._add_video(name, partial(self._at_path_of, name))
            elif name == "pngs":
                self._add_threaded_sink(name, MaskPictures(self._lock))
            elif name == "heatmap":
                self._add_threaded_sink(name, self._heat_map)
            elif name == "thumbnails":
                self._add_sink(Thumbnails(self._lock))
        self._open_tables()  # last, so that a frame whose pictures were interrupted gets no row

    def _open_tables(self) -> None:
        left_out = unused_columns(self._zones, bool(self.source.joined))
        for name in self._options.written:
            path, offset = self.path / FILE_NAMES[name], self._time_offset
            if name in ROW_TYPES:
                table = TimeOrderedTable if name == "crossings" else RecordTable
                self._add_sink(table(path, ROW_TYPES[name], left_out, offset))
            elif name == "bins" and self._options.bin:
                origin = self._summary.options.start or 0.0
                self._add_sink(BinTable(path, self._zones, self._options.bin, origin, offset))

    def _at_path_of(self, name: str, begin: Callable[[Path], VideoFile]) -> VideoFile:
        return self._lock.follow(lambda folder: begin(folder / FILE_NAMES[name]))

    def _check_outputs(self, folder: Path) -> None:
        if missing := missing_outputs(folder, self._summary_so_far()):
            raise OutputDeleted(folder / missing[0])

    def _conclude(self, status: Status, error: str | None) -> Summary:
        """Free the reserved space, and write the last summary, with the files that exist."""

        def summarise(folder: Path) -> Summary:
            with writing_to(folder):
                self._lock.file.truncate(1)
            written = [name for name in self._options.file_names if is_written(folder / name)]
            summary = replace(self._summary_so_far(), status=status, error=error, files=written)
            summary.write(folder)
            return summary

        self._summary = self._lock.follow(summarise)
        return self._summary
