"""`reprocs-video live`."""

import json
import os
import sys
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from reprocs_video.cli import options
from reprocs_video.cli.messages import (
    announce_compiling,
    direction_words,
    exit_with,
    say,
    say_zone_totals,
)
from reprocs_video.commands.live.options import LiveOptions, parse_size
from reprocs_video.results.outputs import CHOICES, FROM_INPUT

if TYPE_CHECKING:
    from reprocs_video.commands.common.stop import Stop
    from reprocs_video.commands.live.announcer import Notice

_EXAMPLES = """\b
Examples:
  reprocs-video live
  reprocs-video live 'rtsp://USER:PASSWORD@HOST/stream' --out yard --keep 50GB
  reprocs-video live door.mp4 --loop
  reprocs-video live door.mp4 --no-browser --json
  ffmpeg -re -i door.mp4 -c copy -f mpegts - | reprocs-video live -

\b
Exit codes: 0 the source or --duration ended, 1 failed, 2 wrong command line, 3 damaged file,
130 or 143 interrupted."""
_FOR_FILES_ONLY = ("start", "end", "fps", "sound", "clip_margin", "training_window", "save_model")


@click.command(
    "live",
    cls=options.SectionedCommand,
    sections=options.recipe_sections(without=_FOR_FILES_ONLY),
    epilog=_EXAMPLES,
    context_settings={"allow_extra_args": True},
)
@click.argument("source", default="0")
@options.out_option(
    required=False,
    help="Record here, a result folder for each segment. Without it nothing is stored.",
)
@click.option(
    "--segment",
    type=options.seconds,
    default=LiveOptions.segment,
    show_default=True,
    help="The length of a segment.",
)
@click.option(
    "--keep",
    metavar="SIZE",
    type=parse_size,
    help="Delete this source's oldest segments in DIR to stay under SIZE, such as 20GB.",
)
@click.option(
    "--name",
    metavar="NAME",
    help="Tells --keep this camera's earlier segments, where its address does not, as for a pipe.",
)
@click.option(
    "--trust-certificate",
    metavar="SHA256",
    help="Accept the camera's own TLS certificate, by the fingerprint that the refusal gave.",
)
@click.option("--duration", type=options.seconds, help="Stop after this long: seconds or hh:mm:ss.")
@click.option("--loop", is_flag=True, help="Play a file again and again, in place of a camera.")
@options.json_option(help="Print events, visits and crossings.")
@options.no_browser_option
@options.port_option
@click.pass_context
def command(
    ctx: click.Context, source: str, as_json: bool, no_browser: bool, port: int, **values: Any
) -> None:
    """Watch a camera, and show its background and foreground in the browser.

    SOURCE is a webcam's number or device (by default 0, the first), an RTSP or HTTP URL, - for
    standard input, or a file, which is played at its own pace.
    """
    if ctx.args:  # click would repeat them, and they may hold a password
        raise click.UsageError("give one source, and put a URL in quotes")
    if set(values["outputs"]) == set(CHOICES):  # "all" means all that a camera can give
        values["outputs"] = tuple(name for name in CHOICES if name not in FROM_INPUT)
    recipe = options.build_recipe(LiveOptions, values)

    from reprocs_video.commands.common.server import PageServer
    from reprocs_video.commands.common.stop import Stop
    from reprocs_video.commands.live.session import Session
    from reprocs_video.video.cameras.opening import open_camera

    def show_page() -> None:
        recording = f", and recording in {recipe.out}" if recipe.out else ""
        say(f"Watching {camera.name}{recording}; Ctrl-C stops. The page is at {server.url}")
        if not no_browser:
            server.open_in_browser()

    camera = open_camera(source, values["trust_certificate"], values["loop"], recipe.max_rate)
    stop = Stop()
    announce = partial(_print_json, stop) if as_json else _say_notice
    session = Session(camera, recipe, tell=say, announce=announce)
    with stop.on_signals(), PageServer(session.preview, port) as server:
        announce_compiling()
        status, seen = session.run(stop, on_first_frame=show_page), session.readout
        say_zone_totals(seen.totals, seen.directions)
        line = f"Frames: {seen.frames} separated, {seen.dropped} dropped. Events: {seen.events}."
        say(f"{line} Recorded in {recipe.out}" if recipe.out and seen.frames else line)
    if status == "partial":
        say(f"Partial result: {camera.damage}")
    exit_with(status, stop.signal_number)


def _print_json(stop: "Stop", notice: "Notice") -> None:
    try:
        click.echo(json.dumps(notice))
    except BrokenPipeError:  # the reading program has quit, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else exiting fails too
        stop.request()


def _say_notice(notice: "Notice") -> None:
    match notice:
        case {"event": "start", "id": number, "start_clock": clock}:
            say(f"Event {number} started at {datetime.fromisoformat(clock):%Y-%m-%d %H:%M:%S}")
        case {"event": "end", "id": number, "start": start, "end": end}:
            say(f"Event {number} ended after {end - start:.1f} s")
        case {"event": "crossing", "track": track, "line": line, "direction": direction}:
            say(f"Track {track} crossed {line} {direction_words(direction)}")
        case {"event": "entrance", "track": track, "zone": zone}:
            say(f"Track {track} entered {zone}")
        case {"event": "visit", "track": track, "zone": zone, "start": start, "end": end}:
            say(f"Track {track} left {zone} after {end - start:.1f} s")
