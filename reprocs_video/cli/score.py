"""`reprocs-video score`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from reprocs_video.cli.options import PATH, json_option


@click.command(
    "score",
    short_help="Measure masks against true masks.",
    epilog="""\b
Examples:
  reprocs-video score door/mask.mkv truth.mkv
  reprocs-video score highway dataset/baseline/highway --json""",
)
@click.argument("masks", type=PATH)
@click.argument("truth", type=PATH)
@json_option(help="Print one JSON object, with pixel counts.")
def command(masks: Path, truth: Path, as_json: bool) -> None:
    """Print the precision, recall and F-measure of MASKS against TRUTH.

    MASKS is a result folder, a mask video or a folder of pictures. TRUTH is a video or a folder of
    pictures, where 255 is foreground, 0 and 50 are background, and 85, 128 and 170 are not scored.
    """
    from reprocs_video.commands.score import score_masks

    score = score_masks(masks, truth)
    ratios = {"precision": score.precision, "recall": score.recall, "f_measure": score.f_measure}
    if as_json:
        click.echo(json.dumps(ratios | asdict(score)))
        return
    for label, ratio in zip(("precision", "recall", "F-measure"), ratios.values(), strict=True):
        click.echo(f"{label:<10} {'undefined' if ratio is None else format(ratio, '.4f')}")
    click.echo(f"{'frames':<10} {score.frames}")
