"""Options that several commands share, and the recipe that their values become."""

import re
from collections.abc import Collection
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

from reprocs_video.commands.common.recipe import Recipe
from reprocs_video.results.outputs import CHOICES, QUALITIES, OutputOptions
from reprocs_video.settings import SUPPORTS, Settings

AnyRecipe = TypeVar("AnyRecipe", bound=Recipe)
Sections = dict[str, list[click.Option]]
"""Options by their heading in the help."""

PATH = click.Path(path_type=Path, readable=False)
"""Unchecked, since our own errors say more than click's."""
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:\.\d+)?)")


# The next three are types of options. The help shows a type by its name, as in --hold SECONDS.
def seconds(text: str | float) -> float:
    """Read seconds, mm:ss or hh:mm:ss."""
    match = _CLOCK.fullmatch(str(text).strip())
    if match and not (match[1] and int(match[2]) > 59):
        return int(match[1] or 0) * 3600 + int(match[2]) * 60 + float(match[3])
    try:
        return float(text)
    except ValueError:
        advice = "write seconds (90.5) or hh:mm:ss"
        raise click.BadParameter(f"{text!r} is not a time; {advice}") from None


def rate(text: str) -> float:
    """Read a number or a ratio, such as 30000/1001, or 1/60 for a picture a minute."""
    numerator, slash, denominator = text.partition("/")
    try:
        return float(numerator) / float(denominator if slash else 1)
    except (ValueError, ZeroDivisionError):
        raise click.BadParameter(f"{text!r} is not a rate; write 25, 0.5 or 1/60") from None


def folder(text: str) -> Path:
    if text == "-":
        raise click.BadParameter("only separate can write to standard output; name a folder")
    return Path(text)


class SectionedCommand(click.Command):
    """A command that also has the options in `sections`, and lists them under their headings."""

    def __init__(self, *args: Any, sections: Sections, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._sections = sections
        self._shared = [option for options in sections.values() for option in options]
        self.params += self._shared

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        own = [option for option in options if option not in self._shared]
        for heading, section in {"Options": own, **self._sections}.items():
            with formatter.section(heading):
                formatter.write_dl([row for o in section if (row := o.get_help_record(ctx))])


def _split_outputs(_: object, __: object, lists: tuple[str, ...]) -> tuple[str, ...]:
    names = re.findall(r"[^\s,]+", ",".join(lists).lower())
    if not names:
        raise click.BadParameter("name at least one output")
    groups = {"default": OutputOptions.outputs, "all": CHOICES}
    return tuple(output for name in names for output in groups.get(name, (name,)))


def _field(record: type, name: str, **kwargs: Any) -> click.Option:
    """Make the option for one field of `record`, with that field's default."""
    flag = "--" + name.replace("_", "-")
    return click.Option([flag], default=getattr(record, name), show_default=True, **kwargs)


_setting, _output = partial(_field, Settings), partial(_field, OutputOptions)

# Each command gives these two its own help.
out_option = partial(click.option, "-o", "--out", required=True, metavar="DIR", type=folder)
json_option = partial(click.option, "--json", "as_json", is_flag=True)

# fmt: off
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print only errors.")
no_browser_option = click.option("--no-browser", is_flag=True,
                                 help="Print the page's address, but don't open it.")
port_option = click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="PORT",
                           help="The page's port on 127.0.0.1.  [default: any free one]")

SPAN_OPTIONS = [
    click.Option(["--start"], type=seconds, metavar="TIME",
                 help="Begin here: seconds or hh:mm:ss. Reported times stay the source's."),
    click.Option(["--end"], type=seconds, metavar="TIME", help="Stop before this time."),
    click.Option(["--fps"], type=rate, help="Frames a second of stills, such as 10 or 1/60.  "
                                            f"[default: {Settings.frame_rate:g}]"),
]
_OUTPUT_OPTIONS = [
    click.Option(["--outputs"], metavar="NAMES", multiple=True, default=["default"],
                 callback=_split_outputs,
                 help=f"What to write, with commas between: {', '.join(CHOICES)}; or default, or "
                      f"all.  [default: {', '.join(OutputOptions.outputs)}]"),
    _output("quality", type=click.Choice(QUALITIES, case_sensitive=False),
            help="Of the MP4s. Masks are always lossless."),
    _output("backdrop", metavar="COLOUR",
            help="Show the foreground with soft edges on this colour, such as white or '#00b140'."),
    click.Option(["--sound/--no-sound"], default=OutputOptions.sound, show_default=True,
                 help="Keep the input's sound in every video but the mask."),
    _output("min_duration", type=seconds, help="The least movement that makes an event."),
    _output("merge_gap", type=seconds, help="A pause up to this long does not end an event."),
    _output("clip_margin", type=seconds, help="What a clip or the reel shows around each event."),
    _output("still_speed", metavar="LENGTHS",
            help="A subject is still below this many body lengths a second. See --outputs motion."),
    _output("min_bout", type=seconds, help="The shortest stillness that counts."),
    _output("bin", type=seconds,
            help="Write bins.csv: the tracks' figures and counts for each stretch of this length."),
]
_MAX_RATE = click.Option(
    ["--max-rate"], type=rate, metavar="FPS",
    help="Look at no more than so many frames a second. The outputs hold only those.",
)
_FINDING_OPTIONS = [
    _setting("sensitivity", metavar="FACTOR", help="2 finds fainter objects, 0.5 only bold ones."),
    _setting("min_size", metavar="PIXELS",
             help="Drop objects of a smaller area, in pixels of the input."),
    _setting("objects", type=int, metavar="N",
             help="The scene holds at most N subjects, such as animals in an arena."),
    _setting("support", type=click.Choice(SUPPORTS, case_sensitive=False),
             help="What decides which pixels are objects. threshold is faster, and less accurate."),
    _setting("hold", type=seconds, help="How long a motionless object stays foreground; "
                                        "inf for ever, as with --objects."),
    _setting("working_size", metavar="PIXELS", help="Reduce frames until their longer side is at "
                                                    "most this. Outputs keep their size."),
    _setting("training_window", type=seconds,
             help="The stretch of a file that is sampled to learn the scene."),
    _setting("lookahead", type=seconds, help="The same stretch for a pipe. A camera takes half."),
]
_SCENE_OPTIONS = [
    _setting("freeze", is_flag=True,
             help="Learn nothing more once the model is trained or loaded."),
    click.Option(["--region", "regions"], metavar="AREA", multiple=True,
                 help="Look only here: x,y,w,h, or a picture that is white there. "
                      "Can be repeated."),
    click.Option(["--ignore", "ignores"], metavar="AREA", multiple=True,
                 help="Never look here. Written like --region."),
    click.Option(["--zones"], metavar="FILE.json", type=PATH,
                 help="Areas to time and lines to count at, from the zones command or LabelMe."),
    click.Option(["--scale"], metavar="250px=40cm",
                 help="Give the tracks' lengths, areas and speeds in this unit, not in pixels."),
    click.Option(["--model"], metavar="FILE.npz", type=PATH,
                 help="Start from this saved model instead of training."),
    click.Option(["--save-model"], metavar="FILE.npz", type=PATH,
                 help="Save the learned scene at the end, for --model."),
]
_PAPER_OPTIONS = [
    _setting("training_frames", metavar="N",
             help="t_train: frames sampled from the training window."),
    _setting("rank", metavar="N", help="The most learned directions in the basis P."),
    _setting("solver_steps", metavar="N", help="The most FISTA steps for one frame."),
    _setting("block_seconds", type=seconds,
             help="alpha: the length of one round of projection PCA."),
    _setting("rounds", metavar="N", help="K: rounds after which new directions become permanent."),
]
# fmt: on


def recipe_sections(without: Collection[str] = ()) -> Sections:
    """Return the options that `separate`, `batch` and `live` share, but for those named."""
    sections = {
        "Outputs": _OUTPUT_OPTIONS,
        "Input": [*SPAN_OPTIONS, _MAX_RATE],
        "Finding objects": _FINDING_OPTIONS,
        "Areas and models": _SCENE_OPTIONS,
        "The paper's knobs (rarely needed)": _PAPER_OPTIONS,
    }
    return {
        heading: [option for option in options if option.name not in without]
        for heading, options in sections.items()
    }


def build_recipe(kind: type[AnyRecipe], values: dict[str, Any]) -> AnyRecipe:
    """Make a recipe from a command's keyword arguments. Others than its fields are ignored."""
    if values.get("fps") is not None:
        values = values | {"frame_rate": values["fps"]}
    settings = Settings(**_fields_of(Settings, values))
    output = OutputOptions(**_fields_of(OutputOptions, values))
    return kind(**_fields_of(kind, values), settings=settings, output=output)


def _fields_of(record: type, values: dict[str, Any]) -> dict[str, Any]:
    return {field.name: values[field.name] for field in fields(record) if field.name in values}
