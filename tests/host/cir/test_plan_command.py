"""`tolman plan`, and the Python example, as the manual shows them."""

import json
import re
from pathlib import Path

import pytest
from PIL import Image

from tolman.cli.main import main

MANUAL = (Path(__file__).parents[3] / "docs" / "anticipation.md").read_text()


def example(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture
def scene(tmp_path):
    (tmp_path / "scene.json").write_text(example("json"))
    return tmp_path / "scene.json"


def test_it_prints_and_draws_a_plan(scene, capsys):
    assert main(["plan", str(scene), "--picture", str(scene.with_suffix(".png"))]) == 0
    assert re.search(r"Arrives after 2\.\d\d s", capsys.readouterr().out)
    assert Image.open(scene.with_suffix(".png")).width > 500


def test_a_file_saved_on_windows_gives_the_same_plan(scene, capsys):
    main(["plan", str(scene), "--json", "--method", "marching"])
    clean = json.loads(capsys.readouterr().out)
    scene.write_text(example("json"), encoding="utf-8-sig", newline="\r\n")
    main(["plan", str(scene), "--json", "--method", "marching"])
    assert json.loads(capsys.readouterr().out) == clean
    assert clean["path"][0] == [0, 0.2, 0.75]


def test_no_way_is_a_failed_job(scene, capsys):
    assert main(["plan", str(scene), "--horizon", "1"]) == 1
    assert "no way" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('"vy"', '"vY"', "vY"),
        ("0.56", "0,56", "line 3"),
        ("0.56", "NaN", "speed"),
        ('"speed": 0.56,', "", "speed"),
    ],
)
def test_a_wrong_file_gets_one_line(scene, capsys, right, wrong, message):
    scene.write_text(example("json").replace(right, wrong))
    assert main(["plan", str(scene)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "scene.json" in line and message in line


def test_the_python_example_dodges():
    names = {}
    exec(example("python"), names)
    assert names["anticipator"].source == "memory"
    assert names["answer"].path is not None
