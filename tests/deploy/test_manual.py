"""The examples in docs/deployment.md. The other tests here run the same commands through ssh."""

import re
import shlex
from pathlib import Path

from tests.support.runtime import store_route, write_robot
from tolman.cli.main import main

PAGE = (Path(__file__).parents[2] / "docs/deployment.md").read_text()


def test_each_example_runs_or_gets_as_far_as_ssh(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    write_robot(tmp_path)
    store_route(tmp_path / "data")
    for line in "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines():
        status = main(shlex.split(line)[1:])
        if "@" in line:
            assert "has no `ssh`" in capsys.readouterr().err, line
        else:
            assert status == 0, line
        if line.startswith("tolman backup rover.zip"):
            main(["backup", "rover.zip", "--data", "data"])
    assert (tmp_path / "blank/tolman.db").exists()
