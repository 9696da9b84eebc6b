"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from reprocs_video.commands.common.recipe import parse_rate, parse_seconds
from reprocs_video.errors import SettingsError
from reprocs_video.results.outputs import CHOICES, QUALITIES, OutputOptions
from reprocs_video.settings import SUPPORTS, Settings

Decorator = Callable[[Any], Any]


class _Parsed(click.ParamType):
    """A value that `parse` reads from its text."""

    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(str(value))
        except SettingsError as error:
            self.fail(str(error), param, ctx)


def _parse_folder(text: str) -> Path:
    if text == "-":
        raise SettingsError("only separate can write to standard output; name a folder")
    return Path(text)


SECONDS = _Parsed("seconds", parse_seconds)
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
           text="How long a motionless object stays foreground; inf for ever."),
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
            help=f"What to write, with commas between: {', '.join(CHOICES)}; or default, or "
                 f"all.  [default: {', '.join(OutputOptions.outputs)}]"),
    _field(_WRITING, OutputOptions, "quality", type=click.Choice(QUALITIES, case_sensitive=False),
           text="Of the MP4s. Masks are always lossless."),
    _option(_WRITING, "--sound/--no-sound", default=OutputOptions.sound, show_default=True,
            help="Keep the input's sound in every video but the mask."),
    _field(_WRITING, OutputOptions, "min_duration", type=SECONDS,
           text="The least movement that makes an event."),
    _field(_WRITING, OutputOptions, "merge_gap", type=SECONDS,
           text="A pause up to this long does not end an event."),
    _field(_WRITING, OutputOptions, "clip_margin", type=SECONDS,
           text="What a clip or the reel shows around each event."),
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

span_options = _together(
    _option(_READING, "--start", type=SECONDS, metavar="TIME",
            help="Begin here: seconds or hh:mm:ss. Reported times stay the source's."),
    _option(_READING, "--end", type=SECONDS, metavar="TIME", help="Stop before this time."),
    _option(_READING, "--fps", type=_Parsed("rate", parse_rate),
            help="Frames a second of stills, such as 10 or 1/60.  "
                 f"[default: {Settings.frame_rate:g}]"),
)
"""Gives `start`, `end` and `fps`."""
# fmt: on

job_options = _together(output_options, span_options, settings_options, scene_options)
"""The options of a `Job`, for `Job.from_values`."""
