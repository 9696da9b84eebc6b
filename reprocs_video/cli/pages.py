"""What the commands that show a page share."""

from typing import Any

import click

from reprocs_video.cli import say
from reprocs_video.commands.common.pages.browser import open_in_browser


def page_options(command: Any) -> Any:
    """Gives `no_browser` and `port`."""
    no_browser = click.option(
        "--no-browser", is_flag=True, help="Print the page's address, but don't open it."
    )
    port = click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=0,
        metavar="PORT",
        help="The page's port on 127.0.0.1.  [default: any free one]",
    )
    return no_browser(port(command))


def invite(greeting: str, url: str, no_browser: bool) -> None:
    say(f"{greeting} The page is at {url}")
    if not no_browser:
        open_in_browser(url)
