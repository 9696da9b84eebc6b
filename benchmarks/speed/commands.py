"""The time and memory of whole commands, on two cores unless a row says otherwise."""

import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.accuracy.runs import separated
from benchmarks.speed.bench import FULL_HD, LARGE_SCENE, SMALL_SCENES, Bench
from benchmarks.speed.timing import Row, alternate, ratio, run, run_separate
from benchmarks.tools import COMMAND, FFMPEG, derived

SMALL_MEGABYTES = 500
# For each picture size, the most memory that it may take.
SIZES = {(640, 360): None, (1280, 720): None, FULL_HD: 1000, (3840, 2160): 2000}
SIZE_FRAMES = 150
QUIET_CLIP, LOOPS = "bicycle.mp4", 12
SEARCHES = {"": 2.5, "--max-rate 6": 1.3}  # our options, and the most times decoding for each
TUNED_SCANS = "-df 4", "-df 4 -fs 4"
DECODE = """
import av, sys
with av.open(sys.argv[1]) as clip:
    clip.streams.video[0].thread_type = "AUTO"
    for _ in clip.decode(video=0):
        pass
"""
LENGTH_FRAMES = 600
BATCH_CLIPS, BATCH_FRAMES = 40, 150
STARTUP_ROUNDS = 5


def command(bench: Bench) -> Iterator[Row]:
    clip = bench.clip(LARGE_SCENE, size=FULL_HD)
    transcode = partial(run, *FFMPEG, "-i", clip, "-preset", "veryfast", "out.mp4")
    ours, ffmpeg = alternate([partial(run_separate, clip), transcode], bench.rounds)
    yield ratio("Default outputs against one ffmpeg transcode, 1080p", ours, ffmpeg, at_most=1.6)
    yield Row("Peak memory, 1080p, whole clip", ours.megabytes, "MB", at_most=SIZES[FULL_HD])


def cores(bench: Bench) -> Iterator[Row]:
    line = [*COMMAND, "separate", bench.clip(SMALL_SCENES[0]), "--out", "out", "--quiet"]
    rivals = [partial(run, *line, "--outputs", "tracks", cores=count) for count in (1, 2)]
    one, two = alternate(rivals, bench.rounds)
    yield ratio("Speed of two cores against one, `--outputs tracks`", one, two, at_least=1.5)


def events(bench: Bench) -> Iterator[Row]:
    clip = derived(bench.clips / QUIET_CLIP, "-c", "copy", before=["-stream_loop", str(LOOPS - 1)])
    scan = [bench.dvr_scan, "--input", clip, "--scan-only", "--quiet"]
    rivals = [
        partial(run, sys.executable, "-c", DECODE, clip),
        *(partial(run_separate, clip, "--outputs", "events", *o.split()) for o in SEARCHES),
        *(partial(run, *scan, *options.split()) for options in TUNED_SCANS),
    ]
    decoding, *costs = alternate(rivals, bench.rounds)
    for (options, most), cost in zip(SEARCHES.items(), costs, strict=False):
        with separated(clip, *options.split(), outputs="events") as result:
            label = (
                f"`--outputs events {options}` against decoding, {result.summary['events']} found"
            )
        yield ratio(label, cost, decoding, at_most=most)
    for options, cost in zip(TUNED_SCANS, costs[len(SEARCHES) :], strict=True):
        yield ratio(f"DVR-Scan `{options}` against decoding", cost, decoding)


def length(bench: Bench) -> Iterator[Row]:
    clip = bench.clip(SMALL_SCENES[0], LENGTH_FRAMES)
    looped = derived(clip, "-c", "copy", before=["-stream_loop", "9"])
    short, long = run_separate(clip), run_separate(looped)
    detail = f"{long.megabytes:.0f} MB against {short.megabytes:.0f} MB"
    growth = long.megabytes / short.megabytes
    yield Row("Peak memory at ten times the length", growth, "x", detail, at_most=1.1)
    yield ratio("Time at ten times the length", long, short)


def memory(bench: Bench) -> Iterator[Row]:
    peaks = {scene: run_separate(bench.clip(scene)).megabytes for scene in SMALL_SCENES}
    worst = max(peaks, key=peaks.__getitem__)
    yield Row("Peak memory, small scenes", peaks[worst], "MB", worst, at_most=SMALL_MEGABYTES)


def pixels(bench: Bench) -> Iterator[Row]:
    detail = f"first {SIZE_FRAMES} frames, start-up included"
    for (width, height), limit in SIZES.items():
        cost = run_separate(bench.clip(LARGE_SCENE, SIZE_FRAMES, (width, height)))
        yield Row(f"Time, {width} x {height}", cost.seconds, "s", detail)
        yield Row(f"Peak memory, {width} x {height}", cost.megabytes, "MB", at_most=limit)


def startup(bench: Bench) -> Iterator[Row]:
    clip = bench.clip(SMALL_SCENES[0], 10)
    rivals = [partial(run, *COMMAND, "--help"), partial(run_separate, clip)]
    for_help, for_clip = alternate(rivals, STARTUP_ROUNDS)
    yield Row("`--help`", for_help.seconds, "s", at_most=0.3)
    yield Row("A 10-frame clip, kernels cached", for_clip.seconds, "s", at_most=2)


def batch(bench: Bench) -> Iterator[Row]:
    clips = [bench.clip(scene, BATCH_FRAMES) for scene in SMALL_SCENES]
    with TemporaryDirectory() as folder:
        for number in range(BATCH_CLIPS):
            shutil.copy(clips[number % len(clips)], Path(folder, f"{number}.mp4"))
        line = [*COMMAND, "batch", folder, "--out", "out", "--quiet", "--jobs"]
        rivals = [partial(run, *line, str(jobs), cores=jobs) for jobs in (1, 2)]
        one, two = alternate(rivals, bench.rounds)
    label = f"Speed of two jobs against one job on one core, {BATCH_CLIPS} small clips"
    yield ratio(label, one, two, at_least=1.7)
