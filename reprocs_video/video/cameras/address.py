"""A camera's URL, and a name for it that is safe to show."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote

from reprocs_video.errors import SettingsError

SCHEMES = ("rtsp", "rtsps", "http", "https")
_HOST_AND_PORT = re.compile(r"(\[[^\]]+\]|[^:@\s]+)(:\d*)?")
# Many cameras take their password in the path or the query, under all sorts of keys. So every
# value is hidden, except the small numbers and plain names that tell streams apart.
_PRIVATE_PART = re.compile(r"=.*|\?[^=]*$", re.DOTALL)
_CHANNEL = re.compile(r"[^=]*\b(cam|ch|id|st|sub)\w*=\d{1,3}", re.IGNORECASE)
_STREAM_NAME = re.compile(
    r"([^=]*[?&])?(src|source|cam|camera|channel|monitor|profile|streamprofile|resolution|fps"
    r"|action|codec|videocodec)=[\w.-]{1,40}",
    re.IGNORECASE,
)
_LOGIN_FIELD = re.compile(
    r"([^=]*[?&])?(u|usr|user|username|loginuse|p|pw|pwd|pass|passwd|password|loginpas)=[^&;=]*",
    re.IGNORECASE,
)
_FIELD_START = re.compile(r"&(?=\w+=)")


@dataclass(frozen=True)
class Address:
    """Where a network camera is. Only `name` may be shown or stored."""

    name: str
    url: str = field(repr=False)
    is_distinct: bool
    """Whether `name` hides only a login, so that no other camera can have the same."""

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Accept a password as people type it, with its `@`, `#` or `/` unescaped."""
        scheme, _, rest = text.strip().partition("://")
        scheme = scheme.lower()
        if scheme not in SCHEMES:
            raise SettingsError("a camera's URL starts with rtsp://, rtsps://, http:// or https://")
        login, place = _split_login(rest)
        host = _authority(place)
        if not (found := _HOST_AND_PORT.fullmatch(host)) or int((found[2] or ":")[1:] or 0) > 65535:
            raise SettingsError("the URL has no valid host; write rtsp://USER:PASSWORD@HOST/PATH")
        prefix = quote(login, safe=":%") + "@" if login else ""
        fields = _FIELD_START.split(place[len(host) :])
        path = "&".join(map(_without_secret, fields))
        is_distinct = all(_without_secret(f) == f or _LOGIN_FIELD.fullmatch(f) for f in fields)
        return cls(f"{scheme}://{host}{path}", f"{scheme}://{prefix}{place}", is_distinct)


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


def _without_secret(part: str) -> str:
    if _CHANNEL.fullmatch(part) or _STREAM_NAME.fullmatch(part):
        return part
    return _PRIVATE_PART.sub(lambda found: found[0][0] + "***", part)
