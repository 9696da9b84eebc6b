"""Connect over TLS, only to a server whose certificate is valid or was named by the user."""

import hashlib
import re
import socket
import ssl
from functools import cache

import certifi

from reprocs_video.errors import ReprocsError, SettingsError

# Python's own list leaves out RSA key exchange and SHA-1 MACs, and many cameras have nothing else.
_CIPHERS = "DEFAULT:!3DES:!RC4:!MD5"


class UntrustedCertificate(ReprocsError):
    """Nothing was sent to the server."""


def parse_fingerprint(text: str) -> str:
    """Accept a SHA-256 as we, browsers and openssl print it."""
    digits = re.sub(r"^.*=|[\s:]", "", text).lower()
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise SettingsError("--trust-certificate needs a SHA-256 fingerprint, of 64 hex digits")
    return digits


def connect(host: str, port: int, timeout: float, trusted: str | None) -> ssl.SSLSocket:
    """`trusted` is the fingerprint of a certificate to accept whatever its signer, name or age.

    Only its server may also use a short key, or a version of TLS before 1.2.
    """
    try:
        return _handshake(_verifying(), host, port, timeout)
    except ssl.SSLCertVerificationError as error:
        cause = error.verify_message.rstrip(".")
    except (ssl.SSLError, ConnectionResetError):  # some hang up instead of refusing
        cause = "its server refused a current version of TLS"
    connection = _handshake(_unverifying(), host, port, timeout)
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
    context.set_ciphers(f"{_CIPHERS}:@SECLEVEL=2")
    return context


def _unverifying() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.set_ciphers(f"{_CIPHERS}:@SECLEVEL=0")
    return context


def _handshake(context: ssl.SSLContext, host: str, port: int, timeout: float) -> ssl.SSLSocket:
    with socket.create_connection((host, port), timeout) as plain:
        return context.wrap_socket(plain, server_hostname=host)
