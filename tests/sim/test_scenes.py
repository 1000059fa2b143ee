import json
import re
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from msgspec.structs import asdict
from PIL import Image

from tests.support.manual import blocks, page
from tolman.cli.main import main
from tolman_sim import CHEAP, PAPER

HALL = """
rig = "differential"
walls = [[[0, 0], [6, 0], [6, 2], [2, 2], [2, 3], [0, 3], [0, 0]]]
markers = [{ x = 5.7, y = 1, label = "red" }]
routes = [{ from = "door", to = "end" }]
[places]
door = [1, 1]
end = [5, 1]
"""


def example(language):
    return blocks("simulator.md", language)[0]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(scene, *options):
        Path("scene.toml").write_text(scene)
        status = main(["sim", "scene.toml", "--json", *options])
        out, err = capsys.readouterr()
        return status, json.loads(out) if out else err

    return run


def test_the_manuals_first_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(example("sh").split()[1:]) == 0
    assert Image.open("maze.png").width > 500


def test_the_manuals_scene(run):
    status, result = run(example("toml"))
    assert (status, result["goal"], result["arrived"], result["contacts"]) == (0, "desk", True, 0)
    assert result["metres"] > 12


def test_the_manuals_script():
    names = {}
    exec(example("python"), names)
    assert names["simulation"].t > 3


def test_the_manual_lists_every_knob_with_its_values():
    listed = {}
    for keys, *values in re.findall(
        r"^\| (`.*`) \| .* \| ([\d.]+|true|false) \| (\S+) \|$", page("simulator.md"), re.M
    ):
        listed |= dict.fromkeys(re.findall(r"\w+", keys), tuple(float(json.loads(text)) for text in values))
    assert listed == {
        key: pytest.approx((float(value), float(getattr(CHEAP, key))), abs=0.001)
        for key, value in asdict(PAPER).items()
    }


def test_it_goes_to_a_marker(run):
    status, result = run(HALL + '[errand]\ngo = ["red"]')
    assert (status, result["goal"]) == (0, "red")


def test_a_blocked_errand_fails_and_says_why(run):
    status, result = run(HALL + "[errand]\nobstacles = [{ x = 3.5, y = 1, radius = 0.8 }]")
    assert (status, result["arrived"], result["contacts"]) == (1, False, 0)
    assert result["mode"] in ("blocked", "lost"), result


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("markers", "marker", "did you mean `markers`"),
        ('to = "end"', 'to = "ned"', "'ned'"),
        ('to = "end"', 'to = "door"', "goes nowhere"),
        ("[5, 1]", "[5.9, 1]", "too near"),
        ("[5, 1]", "[8, 1]", "no way"),
        ("[5, 1]", "[5000, 1]", "places"),
        ("[places]", "[hardware]\ndropout = 0.1\n[places]", "did you mean `dropouts`"),
        ("[places]", "[hardware]\ndropouts = 5\n[places]", "dropouts"),
        ("[places]", '[errand]\ngo = ["blue"]\n[places]', "'blue'"),
        ("[places]", '[errand]\nstart = "attic"\n[places]', "'attic'"),
        ("rig =", 'map = "gone.yaml"\nrig =', "gone.yaml"),
        ("rig =", "format = 2\nrig =", "format"),
    ],
)
def test_a_bad_scene_gets_one_line_that_names_the_cause(run, old, new, cause):
    status, message = run(HALL.replace(old, new))
    assert (status, message.count("\n")) == (2, 1)
    assert cause in message


def test_serving_prints_ports_that_exist_until_it_is_stopped(tmp_path, unused_tcp_port):
    command = [sys.executable, "-m", "tolman", "sim", "t-maze", "--serve"]
    command += ["--broker", f"mqtt://127.0.0.1:{unused_tcp_port}"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as served:
        try:
            tables = tomllib.loads("".join(served.stdout.readline() for _ in range(5)))
            ports = [Path(tables[name]["port"]) for name in ("board", "camera")]
            assert all(port.is_char_device() for port in ports)
        finally:
            served.send_signal(signal.SIGTERM)
    assert served.returncode == 0
    assert not any(port.is_symlink() for port in ports)
