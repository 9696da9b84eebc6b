"""Options that several commands share, and the recipe that their values become."""

import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click

from reprocs_video.cli import say
from reprocs_video.commands.common.pages.browser import open_in_browser
from reprocs_video.commands.common.recipe import Recipe
from reprocs_video.errors import SettingsError
from reprocs_video.results.outputs import CHOICES, QUALITIES, OutputOptions
from reprocs_video.settings import SUPPORTS, Settings

Decorator = Callable[[Any], Any]
AnyRecipe = TypeVar("AnyRecipe", bound=Recipe)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:\.\d+)?)")


class _Parsed(click.ParamType):
    """A value that `parse` reads from its text."""

    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(str(value))
        except SettingsError as error:
            self.fail(str(error), param, ctx)


def _parse_seconds(text: str) -> float:
    """Read seconds, mm:ss or hh:mm:ss."""
    match = _CLOCK.fullmatch(text.strip())
    if match and not (match[1] and int(match[2]) > 59):
        return int(match[1] or 0) * 3600 + int(match[2]) * 60 + float(match[3])
    try:
        return float(text)
    except ValueError:
        raise SettingsError(f"{text!r} is not a time; write seconds (90.5) or hh:mm:ss") from None


def _parse_rate(text: str) -> float:
    """Read a number or a ratio, such as 30000/1001, or 1/60 for a picture a minute."""
    frames, slash, seconds = text.partition("/")
    try:
        return float(frames) / float(seconds if slash else 1)
    except (ValueError, ZeroDivisionError):
        raise SettingsError(f"{text!r} is not a rate; write 25, 0.5 or 1/60") from None


def _parse_folder(text: str) -> Path:
    if text == "-":
        raise SettingsError("only separate can write to standard output; name a folder")
    return Path(text)


SECONDS = _Parsed("seconds", _parse_seconds)
OUT_FOLDER = _Parsed("folder", _parse_folder)
PATH = click.Path(path_type=Path, readable=False)
"""Unchecked, since our own errors say more than click's."""


class _SectionOption(click.Option):
    def __init__(self, *args: Any, section: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = section


class SectionedCommand(click.Command):
    """A command whose help lists the shared options under their headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                title = param.section if isinstance(param, _SectionOption) else "Options"
                sections.setdefault(title, []).append(record)
        for title in sorted(sections, key=lambda title: title == _PAPER):
            with formatter.section(title):
                formatter.write_dl(sections[title])


def _together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _option(section: str, *names: str, **kwargs: Any) -> Decorator:
    return click.option(*names, cls=_SectionOption, section=section, **kwargs)


def _field(section: str, record: type, name: str, text: str, **kwargs: Any) -> Decorator:
    """The option for one field of `record`, which holds its default."""
    flag, default = "--" + name.replace("_", "-"), getattr(record, name)
    return _option(section, flag, default=default, show_default=True, help=text, **kwargs)


def run_options(
    *, out: str, overwrite: str, json: str, out_type: click.ParamType = OUT_FOLDER
) -> Decorator:
    """The options of a command that fills a folder, each with its help."""
    return _together(
        click.option("-o", "--out", required=True, metavar="DIR", type=out_type, help=out),
        click.option("--overwrite", is_flag=True, help=overwrite),
        quiet_option,
        click.option("--json", "as_json", is_flag=True, help=json),
    )


quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print only errors.")


def _split_outputs(
    _: click.Context, __: click.Parameter, lists: tuple[str, ...]
) -> tuple[str, ...]:
    names = re.findall(r"[^\s,]+", ",".join(lists).lower())
    if not names:
        raise click.BadParameter("name at least one output")
    groups = {"default": OutputOptions.outputs, "all": CHOICES}
    return tuple(output for name in names for output in groups.get(name, (name,)))


_FINDING, _SCENE, _WRITING, _READING = "Finding objects", "Areas and models", "Outputs", "Input"
_PAPER = "The paper's knobs (rarely needed)"

# fmt: off
settings_options = _together(
    _field(_FINDING, Settings, "sensitivity", metavar="FACTOR",
           text="2 finds fainter objects, 0.5 only bold ones."),
    _field(_FINDING, Settings, "min_size", metavar="PIXELS",
           text="Drop objects of a smaller area, in pixels of the input."),
    _field(_FINDING, Settings, "objects", type=int, metavar="N",
           text="The scene holds at most N subjects, such as animals in an arena."),
    _field(_FINDING, Settings, "support", type=click.Choice(SUPPORTS, case_sensitive=False),
           text="What decides which pixels are objects. threshold is faster, and less accurate."),
    _field(_FINDING, Settings, "hold", type=SECONDS,
           text="How long a motionless object stays foreground; inf for ever, as with --objects."),
    _field(_FINDING, Settings, "working_size", metavar="PIXELS",
           text="Reduce frames until their longer side is at most this. Outputs keep their size."),
    _field(_FINDING, Settings, "training_window", type=SECONDS,
           text="The stretch of a file that is sampled to learn the scene."),
    _field(_FINDING, Settings, "lookahead", type=SECONDS,
           text="The same stretch for a pipe or a camera."),
    _field(_SCENE, Settings, "freeze", is_flag=True,
           text="Learn nothing more once the model is trained or loaded."),
    _field(_PAPER, Settings, "training_frames", metavar="N",
           text="t_train: frames sampled from the training window."),
    _field(_PAPER, Settings, "rank", metavar="N",
           text="The most learned directions in the basis P."),
    _field(_PAPER, Settings, "solver_steps", metavar="N",
           text="The most FISTA steps for one frame."),
    _field(_PAPER, Settings, "block_seconds", type=SECONDS,
           text="alpha: the length of one round of projection PCA."),
    _field(_PAPER, Settings, "rounds", metavar="N",
           text="K: rounds after which new directions become permanent."),
)
"""The fields of `Settings`. Its frame rate is `--fps`, among `span_options`."""

output_options = _together(
    _option(_WRITING, "--outputs", metavar="NAMES", multiple=True, default=["default"],
            callback=_split_outputs,
            help=f"What to write, with commas between: {', '.join(CHOICES)}; or default, or "
                 f"all.  [default: {', '.join(OutputOptions.outputs)}]"),
    _field(_WRITING, OutputOptions, "quality", type=click.Choice(QUALITIES, case_sensitive=False),
           text="Of the MP4s. Masks are always lossless."),
    _field(_WRITING, OutputOptions, "backdrop", metavar="COLOUR",
           text="Show the foreground with soft edges on this colour, such as white or '#00b140'."),
    _option(_WRITING, "--sound/--no-sound", default=OutputOptions.sound, show_default=True,
            help="Keep the input's sound in every video but the mask."),
    _field(_WRITING, OutputOptions, "min_duration", type=SECONDS,
           text="The least movement that makes an event."),
    _field(_WRITING, OutputOptions, "merge_gap", type=SECONDS,
           text="A pause up to this long does not end an event."),
    _field(_WRITING, OutputOptions, "clip_margin", type=SECONDS,
           text="What a clip or the reel shows around each event."),
    _field(_WRITING, OutputOptions, "still_speed", metavar="LENGTHS",
           text="A subject is still below this many body lengths a second. See --outputs motion."),
    _field(_WRITING, OutputOptions, "min_bout", type=SECONDS,
           text="The shortest stillness that counts."),
    _field(_WRITING, OutputOptions, "bin", type=SECONDS,
           text="Write bins.csv: the tracks' figures and counts for each stretch of this length."),
)
"""The fields of `OutputOptions`."""

scene_options = _together(
    _option(_SCENE, "--region", "regions", metavar="AREA", multiple=True,
            help="Look only here: x,y,w,h, or a picture that is white there. Can be repeated."),
    _option(_SCENE, "--ignore", "ignores", metavar="AREA", multiple=True,
            help="Never look here. Written like --region."),
    _option(_SCENE, "--zones", metavar="FILE.json", type=PATH,
            help="Areas to time and lines to count at, from the zones command or LabelMe."),
    _option(_SCENE, "--scale", metavar="250px=40cm",
            help="Give the tracks' lengths, areas and speeds in this unit, not in pixels."),
    _option(_SCENE, "--model", metavar="FILE.npz", type=PATH,
            help="Start from this saved model instead of training."),
)
"""Gives `regions`, `ignores`, `zones`, `scale` and `model`."""

save_model_option = _option(
    _SCENE, "--save-model", metavar="FILE.npz", type=PATH,
    help="Save the learned scene at the end, for --model.",
)

max_rate_option = _option(
    _READING, "--max-rate", type=_Parsed("rate", _parse_rate), metavar="FPS",
    help="Look at no more than so many frames a second. The outputs hold only those.",
)

span_options = _together(
    _option(_READING, "--start", type=SECONDS, metavar="TIME",
            help="Begin here: seconds or hh:mm:ss. Reported times stay the source's."),
    _option(_READING, "--end", type=SECONDS, metavar="TIME", help="Stop before this time."),
    _option(_READING, "--fps", type=_Parsed("rate", _parse_rate),
            help="Frames a second of stills, such as 10 or 1/60.  "
                 f"[default: {Settings.frame_rate:g}]"),
)
"""Gives `start`, `end` and `fps`."""

page_options = _together(
    click.option("--no-browser", is_flag=True, help="Print the page's address, but don't open it."),
    click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="PORT",
                 help="The page's port on 127.0.0.1.  [default: any free one]"),
)
# fmt: on

job_options = _together(
    output_options, span_options, max_rate_option, settings_options, scene_options
)
"""Those that `separate` and `batch` share."""


def build_recipe(kind: type[AnyRecipe], values: dict[str, Any]) -> AnyRecipe:
    """Make a recipe from a command's keyword arguments. Those that it lacks are ignored."""
    rate = {} if values.get("fps") is None else {"frame_rate": values["fps"]}
    settings = Settings(**_pick(Settings, values) | rate)
    output = OutputOptions(**_pick(OutputOptions, values))
    return kind(**_pick(kind, values), settings=settings, output=output)


def _pick(record: type, values: dict[str, Any]) -> dict[str, Any]:
    return {field.name: values[field.name] for field in fields(record) if field.name in values}


def invite(greeting: str, url: str, no_browser: bool) -> None:
    """Print a page's address, and open it as `page_options` say."""
    say(f"{greeting} The page is at {url}")
    if not no_browser:
        open_in_browser(url)
