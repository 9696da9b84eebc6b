"""Connect over TLS, only to a server whose certificate is valid or was named by the user."""

import hashlib
import re
import socket
import ssl
from functools import cache

import certifi

from reprocs_video.errors import ReprocsError, SettingsError


class UntrustedCertificate(ReprocsError):
    """Nothing was sent to the server."""


def parse_fingerprint(text: str) -> str:
    """Accept a SHA-256 as we, browsers and openssl print it."""
    digits = re.sub(r"^.*=|[\s:]", "", text).lower()
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise SettingsError("--trust-certificate needs a SHA-256 fingerprint, of 64 hex digits")
    return digits


def connect(host: str, port: int, timeout: float, trusted: str | None) -> ssl.SSLSocket:
    """`trusted` is the fingerprint of a certificate to accept whatever its signer, name or age."""
    try:
        return _handshake(_verifying(), host, port, timeout)
    except ssl.SSLCertVerificationError as error:
        cause = error.verify_message.rstrip(".")
    anyone = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    anyone.check_hostname, anyone.verify_mode = False, ssl.CERT_NONE
    connection = _handshake(anyone, host, port, timeout)
    fingerprint = hashlib.sha256(connection.getpeercert(binary_form=True) or b"").hexdigest()
    if fingerprint == trusted:
        return connection
    connection.close()
    if trusted:
        cause = "it is not the one that --trust-certificate names"
    raise UntrustedCertificate(
        f"the certificate of {host} is not trusted ({cause}); if it is your camera's own, "
        f"add --trust-certificate {fingerprint}"
    )


@cache
def _verifying() -> ssl.SSLContext:
    """Trusts the system's authorities, and certifi's, since some systems give Python none."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _handshake(context: ssl.SSLContext, host: str, port: int, timeout: float) -> ssl.SSLSocket:
    with socket.create_connection((host, port), timeout) as plain:
        return context.wrap_socket(plain, server_hostname=host)
