import io
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.support.lab import BOOKWORM
from tolman.errors import JobError
from tolman_deploy.bundle import make_bundle
from tolman_deploy.wheels import dependencies, own_wheel
from tolman_sim.rigs import RIGS
from tolman_sim.testbed.programs import BUILD

TRIXIE = replace(BOOKWORM, python=(3, 13, 5), libc=("glibc", "2.41"))


def test_the_running_version_repacks_as_a_wheel_that_pip_accepts(tmp_path):
    name, content = own_wheel()
    (tmp_path / name).write_bytes(content)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--target", tmp_path / "site", tmp_path / name], check=True)
    assert (tmp_path / "site/tolman/anticipation/starter.memory").exists()
    assert (tmp_path / "site/bin/tolman").exists()
    assert not any(name.startswith("tolman_") for name in zipfile.ZipFile(io.BytesIO(content)).namelist())


@pytest.mark.parametrize(("facts", "tag"), [(BOOKWORM, "cp311"), (TRIXIE, "cp313")])
def test_a_pi_gets_arm_wheels_and_no_numpy_and_the_second_time_needs_no_network(facts, tag, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(BUILD / "cache"))
    wheels = dependencies(facts)
    by_package = {path.name.split("-")[0]: path.name for path in wheels}
    assert "numpy" not in by_package and {"paho_mqtt", "mpremote"} <= set(by_package)
    assert tag in by_package["msgspec"]
    assert all("aarch64" in name or "none-any" in name for name in by_package.values())
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert dependencies(facts) == wheels


def test_a_robot_gets_the_extras_that_its_drivers_need_and_no_other(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(BUILD / "cache"))
    for base, wanted in (("ros2", {"cbor2", "websockets"}), ("create2", set())):
        _, bundle = make_bundle(RIGS[base].robot, b"", BOOKWORM)
        packages = {Path(name).name.split("-")[0] for name in bundle}
        assert packages & {"cbor2", "websockets", "adafruit_circuitpython_vl53l1x"} == wanted


def test_without_a_network_the_first_time_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(JobError, match="is this computer online"):
        dependencies(BOOKWORM)
