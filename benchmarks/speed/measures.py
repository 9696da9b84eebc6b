"""Every measure, by its name on the command line."""

from benchmarks.speed import commands, masks, quality
from benchmarks.speed.bench import Bench
from benchmarks.speed.timing import Row

MEASURES = {
    measure.__name__: measure
    for measure in (
        masks.masks,
        masks.steps,
        masks.peers,
        masks.reduced,
        masks.crowd,
        commands.cores,
        commands.command,
        commands.events,
        commands.length,
        commands.memory,
        commands.pixels,
        commands.startup,
        quality.quality,
        commands.batch,
    )
}


def take(name: str, bench: Bench) -> list[Row]:
    return list(MEASURES[name](bench))
