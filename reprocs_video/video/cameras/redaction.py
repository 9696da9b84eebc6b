"""Name a camera without the secrets that its URL's path and query may hold."""

import hashlib
import re
from functools import cache

_MASK = "***"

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

# For others a part of the path is itself the secret. So it is shown only if it reads as a name.
_SEGMENT = re.compile(r"(?<=[/?&;])[^/?&;=]+")
_CAMERA_WORDS = re.compile(
    r"stream(ing)?|channels?|cam(era)?|video|media|live|main|sub|preview|profile|monitor|playlist"
    r"|index|master|motion|onvif|isapi|unicast|tracks?|default|rtsp|hls|h26[45]|mpeg|m?jpe?g|m3u8"
    r"|mp4|sdp|f?cgi|\.ts$|(?<![a-z])(ch|id|av)(?![a-z])",
    re.IGNORECASE,
)
_WORD_OR_NUMBER = re.compile(r"[A-Z][a-z]{2,}|[a-z]{3,}|\d+|[-_.]")
_MAX_NAME_LETTERS, _MAX_NAME_DIGITS, _MAX_ABBREVIATION = 12, 4, 3
_MIN_TOKEN_LENGTH = 12  # a shorter one could be guessed from its digest
_DIGEST_ROUNDS = 200_000


def public_names(origin: str, path: str) -> tuple[str, str | None]:
    """Return a name to show, and an identity that no other camera has, if a safe one exists.

    `origin` is the URL's scheme, host and port, and `path` is all that follows.
    """
    fields = _FIELD_START.split(path)
    path = "&".join(map(_without_value, fields))
    tokens = [segment for segment in _SEGMENT.findall(path) if not _is_name(segment)]
    name = origin + _SEGMENT.sub(lambda found: _MASK if found[0] in tokens else found[0], path)
    hides_only_logins = all(_without_value(f) == f or _LOGIN_FIELD.fullmatch(f) for f in fields)
    if not hides_only_logins or any(len(token) < _MIN_TOKEN_LENGTH for token in tokens):
        return name, None
    return name, f"digest {_digest(origin + path)}" if tokens else name


def _without_value(field: str) -> str:
    if _CHANNEL.fullmatch(field) or _STREAM_NAME.fullmatch(field):
        return field
    return _PRIVATE_PART.sub(lambda found: found[0][0] + _MASK, field)


def _is_name(segment: str) -> bool:
    """Whether, beside the words that cameras use, it has only a few words and small numbers."""
    rest = _CAMERA_WORDS.sub("_", segment)
    letters, digits = sum(map(str.isalpha, rest)), sum(map(str.isdigit, rest))
    odd_characters = len(_WORD_OR_NUMBER.sub("", rest))
    if odd_characters and letters + digits > _MAX_ABBREVIATION:
        return False
    return letters <= _MAX_NAME_LETTERS and digits <= _MAX_NAME_DIGITS


@cache
def _digest(url: str) -> str:
    text = url.encode(errors="surrogateescape")
    return hashlib.pbkdf2_hmac("sha256", text, b"reprocs-video camera", _DIGEST_ROUNDS, 8).hex()
