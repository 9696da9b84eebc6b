"""Parse a camera's URL as people type it."""

import re
import string
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from reprocs_video.errors import SettingsError
from reprocs_video.video.cameras.redaction import public_names

SCHEMES = ("rtsp", "rtsps", "http", "https")
_HOST_AND_PORT = re.compile(r"(\[[^\]]+\]|[^:@\s]+)(:\d*)?")
_STRAY_PERCENT = re.compile(r"%(?![0-9a-f]{2})", re.IGNORECASE)
_QUERY_VALUE = re.compile(r"(?<==)[^&]+")
_KEPT_IN_VALUES = string.punctuation.replace("#", "")


@dataclass(frozen=True)
class Address:
    """Where a network camera is. Its `url` may be neither shown nor stored."""

    name: str
    url: str = field(repr=False)
    identity: str | None
    """Unique to this camera, and safe to store. None if only a secret tells it apart."""

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Accept a password as people type it, with its `@`, `#`, `%` or `/` unescaped."""
        scheme, _, rest = text.strip().partition("://")
        scheme = scheme.lower()
        if scheme not in SCHEMES:
            raise SettingsError("a camera's URL starts with rtsp://, rtsps://, http:// or https://")
        login, place = _split_login(rest)
        host = _authority(place)
        if not _is_host(host):
            raise SettingsError("the URL has no valid host; write rtsp://USER:PASSWORD@HOST/PATH")
        path = place[len(host) :]
        name, identity = public_names(f"{scheme}://{host}", path)
        if scheme.startswith("http"):  # RTSP sends a # or a % as it is
            path = _QUERY_VALUE.sub(lambda value: _escaped(value[0], _KEPT_IN_VALUES), path)
        path = path.replace(" ", "%20")
        prefix = ":".join(_escaped(part) for part in login.split(":", 1)) + "@" if login else ""
        return cls(name, f"{scheme}://{prefix}{host}{path}", identity)


def _is_host(text: str) -> bool:
    try:
        urlsplit(f"//{text}").port  # noqa: B018 (it raises for a bad port)
    except ValueError:
        return False
    return bool(_HOST_AND_PORT.fullmatch(text))


def _escaped(text: str, kept: str = ":") -> str:
    """Percent-encode a password. Escapes that it has are kept, unless they make no sense."""
    decoded = unquote(text, errors="surrogateescape")
    if _STRAY_PERCENT.search(text) or not decoded.isprintable():
        text = text.replace("%", "%25")
    return quote(text, safe=f"{kept}%", errors="surrogateescape")


def _authority(text: str) -> str:
    return re.split(r"[/?#]", text, maxsplit=1)[0]


def _split_login(text: str) -> tuple[str, str]:
    """Split USER:PASSWORD from what follows it."""
    authority = _authority(text)
    has_later_at = "@" in text[len(authority) :]
    if has_later_at and _HOST_AND_PORT.fullmatch(authority.rpartition("@")[2]):
        if ":" not in authority and "@" not in authority:
            return "", text
        # A wrong guess would send the password to another host, or print it.
        raise SettingsError(
            "cannot tell where the URL's password ends; in a password or a path, "
            "write @ as %40, / as %2F, ? as %3F and # as %23"
        )
    login, _, place = text.rpartition("@")
    return login, place
