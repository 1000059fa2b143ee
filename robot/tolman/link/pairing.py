"""The pairing file: where a host is, how to recognise it, and the password that it issued."""

import contextlib
import fcntl
import os
import re
import ssl
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec

from tolman.config.broker import Broker
from tolman.errors import InputError
from tolman.store.files import write_atomically

FORMAT = 1
PAIRING_FILE = "pairing.toml"  # in a robot's data folder, or in an operator's settings folder
MAX_BYTES = 64 * 1024
PORTS = {"mqtt": 1883, "mqtts": 8883}


class Address(NamedTuple):
    host: str
    port: int
    tls: bool = False

    @classmethod
    def parse(cls, url: str, usual_port: int | None = None) -> "Address":
        if "@" in url:
            raise InputError("a broker's URL must not hold a user or password: put them in a pairing file")
        try:
            parts = urlsplit(url)
            host = (parts.hostname or "").encode("idna").decode()
            if parts.scheme in PORTS and re.fullmatch(r"[\w.:%-]+", host) and parts.path in ("", "/"):
                port = parts.port or usual_port or PORTS[parts.scheme]
                return cls(host, port, parts.scheme == "mqtts")
        except ValueError:
            pass
        raise InputError(f"{url!r} is not a broker's URL, such as mqtt://127.0.0.1:1883")

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


class Pairing(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    format: int = FORMAT
    url: str
    other_hosts: tuple[str, ...] = ()  # further names and addresses of the same machine, tried in order
    robot: str = ""  # the only one that may use it, if it was issued to a robot
    username: str = ""
    password: str = ""
    certificate: str = ""  # PEM; the only one trusted, under whatever name the host is reached

    def __repr__(self) -> str:
        return f"<pairing of {self.username!r} with {self.url}>"

    def to_bytes(self) -> bytes:
        # A JSON string, number or list of strings is also a TOML one.
        fields = msgspec.structs.asdict(self).items()
        return b"".join(b"%s = %s\n" % (key.encode(), msgspec.json.encode(value)) for key, value in fields)

    def save(self, path: Path) -> None:
        write_atomically(path, self.to_bytes(), mode=0o600)

    def tls(self) -> ssl.SSLContext | None:
        if not self.certificate:
            return ssl.create_default_context() if Address.parse(self.url).tls else None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.load_verify_locations(cadata=self.certificate)
        return context


def load_pairing(path: Path) -> Pairing:
    try:
        with path.open("rb") as file:
            shared, content = os.fstat(file.fileno()).st_mode & 0o077, file.read(MAX_BYTES + 1)
        pairing = _decode(content)
    except OSError as error:
        raise InputError(f"cannot read the pairing file {path}: {error.strerror}") from None
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a usable pairing file: {error}") from None
    if shared and pairing.password:
        raise InputError(f"{path} holds a password, but is open to other users: run `chmod 600` on it")
    return pairing


def pairing_of(broker: Broker) -> Pairing:
    return load_pairing(Path(broker.pairing)) if broker.pairing else Pairing(url=broker.url)


def _decode(content: bytes) -> Pairing:
    if len(content) > MAX_BYTES:
        raise ValueError(f"it has over {MAX_BYTES} bytes")
    fields = msgspec.toml.decode(content.decode("utf-8-sig"))
    if fields.get("format", FORMAT) != FORMAT:
        raise ValueError(f"its format is {fields['format']!r}, and this release reads format {FORMAT}")
    pairing = msgspec.convert(fields, Pairing)
    address = Address.parse(pairing.url)
    for host in pairing.other_hosts:
        Address.parse(address._replace(host=host).url)
    if pairing.certificate:
        if not address.tls:
            raise ValueError("it pins a certificate, so its url must begin with mqtts://")
        try:
            pairing.tls()
        except (ssl.SSLError, TypeError):
            raise ValueError("its certificate is damaged") from None
    return pairing


def settings_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "tolman"


def running_host_file() -> Path:
    return settings_folder() / "host" / "running.toml"


@contextlib.contextmanager
def leading_commands_to(broker: Broker) -> Iterator[None]:
    """Meanwhile, this user's commands find the broker by themselves."""
    path = running_host_file()
    pairing_of(broker).save(path)
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def host_is_running() -> bool:
    """Goes by the lock: a host that was killed leaves its file behind, to send a stop astray."""
    try:
        with running_host_file().open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
