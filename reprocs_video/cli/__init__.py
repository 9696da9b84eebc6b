"""The `reprocs-video` command. Only this package prints or exits.

Each command imports its work when it runs, so that `--help` loads neither NumPy nor FFmpeg.
"""

import os
import re
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from reprocs_video.cli.messages import exit_with, say
from reprocs_video.errors import ReprocsError, SettingsError
from reprocs_video.version import VERSION

_COMMANDS = ("separate", "batch", "live", "report", "zones", "hotspots", "score")
_CAMERA_URL = re.compile(r"\s*(--[\w-]+=)?(rtsp|http)s?://", re.IGNORECASE)
_INSTALL_OPENCV = "install one build of it, such as opencv-python-headless"


class _Commands(click.Group):
    """Finds each command in the module of its name, and turns our errors into exit codes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in _COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Refuse a camera's URL before it is taken for a path, which is printed and stored."""
        if args[0] != "live" and any(map(_CAMERA_URL.match, args)):
            raise ReprocsError("the input is no file; use the live command for a URL")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ReprocsError as error:
            _fail(str(error), click.UsageError.exit_code if isinstance(error, SettingsError) else 1)
        except MemoryError:
            _fail("out of memory; lower --working-size, or close other programs")
        except ImportError as error:
            if error.name != "cv2":  # we use whichever build the user has
                raise
            _fail(f"OpenCV cannot be loaded ({error}); {_INSTALL_OPENCV}")
        except KeyboardInterrupt:
            say("Interrupted.")
            exit_with("interrupted")


def _fail(cause: str, exit_code: int = 1) -> NoReturn:
    say(f"Error: {cause}")
    sys.exit(exit_code)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  reprocs-video separate door.mp4 --out door
  reprocs-video report door
  reprocs-video batch recordings --out results --jobs 4
  reprocs-video live""",
)
@click.version_option(VERSION, prog_name="reprocs-video")
def main() -> None:
    """Split a video into its background and its moving objects."""
    # OpenBLAS starts a spinning thread for each core as it loads, and we use none of them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
