import json
import subprocess
import sys
from pathlib import Path

from tests.support.oversized import CASES


def test_input_past_each_stated_limit_is_refused_within_a_cap_on_memory_and_cpu_time(tmp_path):
    command = [sys.executable, "-m", "tests.support.oversized", tmp_path]
    outcomes = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1]))
    wrong = {
        name: said
        for name, said in outcomes.items()
        if not (said.startswith("refused") and CASES[name][1] in said and len(said) < 400)
    }
    assert list(outcomes) == list(CASES)
    assert wrong == {}
