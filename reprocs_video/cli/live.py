"""`reprocs-video live`."""

import json
import math
import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reprocs_video.cli import exit_code, say
from reprocs_video.cli.options import (
    OUT_FOLDER,
    SECONDS,
    SectionedCommand,
    build_recipe,
    invite,
    max_rate_option,
    output_options,
    page_options,
    scene_options,
    settings_options,
)
from reprocs_video.cli.separate import announce_compiling, direction_words, zone_lines
from reprocs_video.commands.live.options import LiveOptions, parse_size
from reprocs_video.results.outputs import CHOICES, FROM_INPUT

if TYPE_CHECKING:
    from reprocs_video.commands.common.stop import Stop
    from reprocs_video.commands.live.announcer import Notice
    from reprocs_video.commands.live.preview.state import Readout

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
_FOR_FILES_ONLY = ("sound", "clip_margin", "training_window")


@click.command(
    "live", cls=SectionedCommand, epilog=_EXAMPLES, context_settings={"allow_extra_args": True}
)
@click.argument("source", default="0")
@click.option(
    "-o",
    "--out",
    metavar="DIR",
    type=OUT_FOLDER,
    help="Record here, a result folder for each segment. Without it nothing is stored.",
)
@click.option(
    "--segment",
    type=SECONDS,
    default=LiveOptions.segment,
    show_default=True,
    help="The length of a segment.",
)
@click.option(
    "--keep",
    metavar="SIZE",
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
@click.option("--duration", type=SECONDS, help="Stop after this long: seconds or hh:mm:ss.")
@click.option("--loop", is_flag=True, help="Play a file again and again, in place of a camera.")
@click.option("--json", "as_json", is_flag=True, help="Print events, visits and crossings.")
@page_options
@output_options
@max_rate_option
@settings_options
@scene_options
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
    options = _build_options(values)

    from reprocs_video.commands.common.pages.server import PageServer
    from reprocs_video.commands.common.stop import Stop
    from reprocs_video.commands.live.preview.site import PreviewSite
    from reprocs_video.commands.live.session import Session
    from reprocs_video.video.cameras.opening import open_camera

    camera = open_camera(source, values["trust_certificate"], values["loop"], options.max_rate)
    stop = Stop()
    announce = partial(_print_json, stop) if as_json else _say_event
    session = Session(camera, options, tell=say, announce=announce)
    with stop.on_signals(), PageServer(PreviewSite(session.preview), port) as server:
        announce_compiling()
        recording = f", and recording in {options.out}" if options.out else ""
        greeting = f"Watching {camera.name}{recording}; Ctrl-C stops."
        status = session.run(stop, partial(invite, greeting, server.url, no_browser))
        for line in zone_lines(session.readout.totals, session.readout.directions):
            say(line)
        say(_closing_line(session.readout, options.out))
    if status == "partial":
        say(f"Partial result: {camera.damage}")
    ctx.exit(exit_code(status, stop.signal_number))


command.params = [param for param in command.params if param.name not in _FOR_FILES_ONLY]


def _build_options(values: dict[str, Any]) -> LiveOptions:
    if set(values["outputs"]) == set(CHOICES):  # "all" means all that a camera can give
        values["outputs"] = tuple(name for name in CHOICES if name not in FROM_INPUT)
    duration = math.inf if values["duration"] is None else values["duration"]
    keep = None if values["keep"] is None else parse_size(values["keep"])
    return build_recipe(LiveOptions, values | {"duration": duration, "keep": keep})


def _closing_line(seen: "Readout", out: Path | None) -> str:
    line = f"Frames: {seen.frames} separated, {seen.dropped} dropped. Events: {seen.events}."
    return f"{line} Recorded in {out}" if out and seen.frames else line


def _print_json(stop: "Stop", notice: "Notice") -> None:
    try:
        click.echo(json.dumps(notice))
    except BrokenPipeError:  # the reader has had enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit complains
        stop.request()


def _say_event(notice: "Notice") -> None:
    if notice["event"] == "start":
        say(f"Event {notice['id']} started at {notice['start_clock'][:19].replace('T', ' ')}")
    elif notice["event"] == "end":
        say(f"Event {notice['id']} ended after {notice['end'] - notice['start']:.1f} s")
    elif notice["event"] == "crossing":
        say(
            "Track {track} crossed {line} ".format_map(notice)
            + direction_words(notice["direction"])
        )
    elif notice["event"] == "entrance":
        say("Track {track} entered {zone}".format_map(notice))
    else:
        stay = notice["end"] - notice["start"]
        say(f"Track {notice['track']} left {notice['zone']} after {stay:.1f} s")
