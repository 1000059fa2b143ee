"""What makes this host the same one after a restart: its key, and its own secrets."""

import contextlib
import datetime
import ipaddress
import secrets
import socket
import ssl
from collections.abc import Callable, Iterator
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from tolman.errors import JobError
from tolman.link.pairing import running_host_file
from tolman.store.files import write_atomically
from tolman.store.lock import exclusive
from tolman_host.brokers import LOOPBACK

KEY_FILE = "key.pem"  # the private key, then its certificate
LOCK_PATIENCE = 30.0


def host_folder(*within: str) -> Path:
    """Made on first use, for its owner's eyes alone."""
    home = running_host_file().parent
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.joinpath(*within).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise JobError(f"cannot make the host's folder {home}: {error.strerror}") from None
    return home.joinpath(*within)


@contextlib.contextmanager
def editing() -> Iterator[None]:
    """Held while a secret is made, so that two commands at once cannot each make their own."""
    with exclusive(host_folder("editing"), LOCK_PATIENCE):
        yield


def new_password() -> str:
    return secrets.token_urlsafe(32)


def secret(name: str) -> str:
    path = _kept(name, lambda: new_password().encode())
    if not (text := path.read_bytes().strip()).isascii() or len(text) < 16 or b"\0" in text:
        raise JobError(f"{path} is damaged; delete it, and a new one will be made")
    return text.decode()


def key_file() -> Path:
    return _kept(KEY_FILE, _new_key)


def certificate() -> str:
    path = key_file()
    try:
        parsed = x509.load_pem_x509_certificate(pem := path.read_bytes())
        serialization.load_pem_private_key(pem, password=None)
    except ValueError:
        raise JobError(
            f"{path} is damaged: restore it from a backup, or delete it and pair every robot again"
        ) from None
    return parsed.public_bytes(serialization.Encoding.PEM).decode()


def server_tls() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(key_file())
    return context


def machine_names() -> list[str]:
    """The multicast DNS name first, since it follows the machine from one network to the next."""
    name = socket.gethostname().encode("idna").decode()
    return list(dict.fromkeys([f"{name.partition('.')[0]}.local", name]))


def _kept(name: str, make: Callable[[], bytes]) -> Path:
    path = host_folder() / name
    if not path.exists():
        with editing():
            if not path.exists():
                write_atomically(path, make(), mode=0o600)
    return path


def _new_key() -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"Tolman host {secrets.token_hex(4)}")])
    names = [x509.DNSName(each) for each in (*machine_names(), "localhost")]
    signed = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        # A Pi has no clock of its own. The last date is RFC 5280's way to say that there is no expiry.
        .not_valid_before(datetime.datetime(1969, 1, 1))
        .not_valid_after(datetime.datetime(9999, 12, 31, 23, 59, 59))
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(
            x509.SubjectAlternativeName([*names, x509.IPAddress(ipaddress.ip_address(LOOPBACK))]),
            critical=False,
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + signed.public_bytes(pem)
