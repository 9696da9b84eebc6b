"""Choose, from the ways to log in that a camera offers, those that FFmpeg can answer.

FFmpeg takes the last digest that it is offered, and gives up if that is not MD5.
"""

import re
from collections.abc import Iterable

_NEXT_CHALLENGE = re.compile(r",\s*(?=(?:Basic|Digest|Bearer|Negotiate|NTLM)\b(?!=))", re.I)
_ALGORITHM = re.compile(r'\balgorithm="?([\w-]+)', re.I)
_ANSWERABLE = ("Basic", "Digest MD5", "Digest MD5-SESS")


class Challenges:
    """The ways to log in that one reply offers, from its WWW-Authenticate headers."""

    def __init__(self, headers: Iterable[str]) -> None:
        offered = [part.strip() for header in headers for part in _NEXT_CHALLENGE.split(header)]
        self.answerable = [each for each in offered if _method(each) in _ANSWERABLE]
        self.other_methods = sorted({_method(each) for each in offered if each} - {*_ANSWERABLE})

    @property
    def obstacle(self) -> str | None:
        """Why no password can log in, if that is so."""
        if self.answerable or not self.other_methods:
            return None
        return (
            f"it takes a login only by {' or '.join(self.other_methods)}, which FFmpeg lacks; "
            "allow MD5 digests in the camera's settings"
        )


def _method(challenge: str) -> str:
    scheme = challenge.partition(" ")[0].capitalize()
    if scheme != "Digest":
        return scheme
    algorithm = _ALGORITHM.search(challenge)
    return f"Digest {algorithm[1].upper() if algorithm else 'MD5'}"
