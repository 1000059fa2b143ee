"""What the robot's operating system needs. Each step does only what is still to do, and says so."""

import grp
import importlib.util
import os
import pwd
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tolman.errors import JobError
from tolman.store.files import write_atomically
from tolman_deploy.target import layout
from tolman_deploy.target.plan import Plan
from tolman_deploy.target.programs import run, say

DEVICE_GROUPS = ("dialout", "i2c", "video")  # the last for the Pi camera and the firmware's voltage report
SERIAL_CONSOLE = re.compile(r"console=(serial0|ttyAMA0|ttyS0)(,.*)?")
UART_ON = "\n# Tolman: the serial pins, for the Pixy2\n[all]\nenable_uart=1\n[pi5]\ndtparam=uart0=on\n[all]\n"


def prepare(upload: Path, plan: Plan) -> None:
    _install_packages(plan)
    _add_user()
    _place(upload / layout.INSTALLER.name, layout.INSTALLER)
    if _place(upload / layout.RECOVERY, layout.UNITS / layout.RECOVERY) or not _enabled(layout.RECOVERY):
        run("systemctl", "enable", layout.RECOVERY)
    for unit in (layout.SHUTDOWN, layout.SHUTDOWN_WATCH):
        _place(upload / unit, layout.UNITS / unit)
    run("systemctl", "enable", "--now", layout.SHUTDOWN_WATCH)
    if _place(upload / layout.JOURNAL_SETTINGS.name, layout.JOURNAL_SETTINGS):
        run("systemctl", "restart", "systemd-journald")
        run("journalctl", "--flush")
        say("Moved the journal to the card, so that the log outlives a power cut")
    if not layout.COMMAND.is_symlink() and not layout.COMMAND.exists():
        layout.COMMAND.symlink_to(layout.CURRENT / "venv/bin/tolman")
    if _place(upload / layout.UDEV_RULES.name, layout.UDEV_RULES):
        say("Any Pico is now named /dev/tolman-board")
        _apply_udev_rules()
    if _place(upload / layout.WIFI_SETTINGS.name, layout.WIFI_SETTINGS):
        say("Turned off Wi-Fi power saving, which delays orders")
        _wake_wifi()
    if plan.uart:
        free_uart(layout.BOOT)


def free_uart(boot: Path) -> None:
    config, cmdline = boot / "config.txt", boot / "cmdline.txt"
    if not (config.exists() and cmdline.exists()):
        say(f"There are no Raspberry Pi boot files in {boot}, so the UART is left as it is")
        return
    settings, words = config.read_bytes(), cmdline.read_text().split()
    kept = [word for word in words if not SERIAL_CONSOLE.fullmatch(word)]
    edits = {}
    if UART_ON.encode() not in settings:
        edits[config] = settings + UART_ON.encode()
    if kept != words:
        edits[cmdline] = " ".join(kept).encode() + b"\n"
    for path, content in edits.items():
        write_atomically(path.with_suffix(".before-tolman"), path.read_bytes())
        write_atomically(path, content)
    if edits:
        say(f"Freed the UART for the Pixy2 in {boot}: the serial console is off. Reboot the robot once")


def remove(*, data_too: bool) -> None:
    if _enabled(layout.SHUTDOWN_WATCH):
        run("systemctl", "stop", layout.SHUTDOWN_WATCH)
    for unit in (layout.SERVICE, layout.RECOVERY, layout.SHUTDOWN_WATCH, layout.SHUTDOWN):
        if _enabled(unit):
            run("systemctl", "disable", unit)
        (layout.UNITS / unit).unlink(missing_ok=True)
    run("systemctl", "daemon-reload")
    layout.UDEV_RULES.unlink(missing_ok=True)
    layout.WIFI_SETTINGS.unlink(missing_ok=True)
    layout.JOURNAL_SETTINGS.unlink(missing_ok=True)
    if layout.COMMAND.is_symlink() and layout.COMMAND.readlink().is_relative_to(layout.HOME):
        layout.COMMAND.unlink()
    for folder in (layout.HOME, layout.DATA) if data_too else (layout.HOME,):
        if folder.exists():
            shutil.rmtree(folder)
    if data_too and _user_exists():
        run("userdel", layout.USER)


@contextmanager
def acting_as_service() -> Iterator[None]:
    """For work in the data folder, where root could be led astray by a link."""
    user = pwd.getpwnam(layout.USER)
    os.setegid(user.pw_gid)
    os.seteuid(user.pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)


def _install_packages(plan: Plan) -> None:
    missing = [name for module, name in plan.system_modules.items() if not importlib.util.find_spec(module)]
    if not missing:
        return
    say(f"Installing {' and '.join(missing)} with apt")
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    apt = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=120"]  # a fresh Pi may be updating itself
    for step in (["update"], ["install", "--no-install-recommends", *missing]):
        if subprocess.run([*apt, *step], stdin=subprocess.DEVNULL, env=environment).returncode:
            raise JobError(f"apt could not install {' and '.join(missing)}; is the robot online?")


def _add_user() -> None:
    if not _user_exists():
        groups = {group.gr_name for group in grp.getgrall()}.intersection(DEVICE_GROUPS)
        account = ["--system", "--user-group", "--no-create-home", "--shell=/usr/sbin/nologin"]
        run("useradd", *account, f"--home-dir={layout.DATA}", f"--groups={','.join(groups)}", layout.USER)
        say(f"Added the user {layout.USER}")
    layout.DATA.mkdir(0o711, exist_ok=True)
    strays = ["-ignore_readdir_race", "-not", "-user", layout.USER]  # as a plain `sudo tolman` leaves
    run("find", f"{layout.DATA}/", *strays, "-exec", "chown", "-h", f"{layout.USER}:", "{}", "+")


def _user_exists() -> bool:
    return any(user.pw_name == layout.USER for user in pwd.getpwall())


def _enabled(unit: str) -> bool:
    return subprocess.run(["systemctl", "is-enabled", unit], capture_output=True).returncode == 0


def _place(source: Path, destination: Path) -> bool:
    """Returns whether that changed anything."""
    content = source.read_bytes()
    if destination.exists() and destination.read_bytes() == content:
        return False
    destination.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(destination, content)
    return True


def _apply_udev_rules() -> None:
    if Path("/run/udev/control").exists():
        run("udevadm", "control", "--reload")
        run("udevadm", "trigger", "--subsystem-match=tty", "--settle")


def _wake_wifi() -> None:
    """The setting counts from the next connection, and reconnecting now would cut this ssh session."""
    if shutil.which("iw"):
        for wireless in Path("/sys/class/net").glob("*/wireless"):
            subprocess.run(["iw", "dev", wireless.parent.name, "set", "power_save", "off"])
