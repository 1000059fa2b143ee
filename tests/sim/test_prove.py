import json
import subprocess
import sys
from pathlib import Path


def test_a_proof_resumes_from_its_journal_and_fails_on_a_missed_target(tmp_path):
    def prove(trials):
        command = [sys.executable, "-m", "bench.prove", "routes/t-maze-differential", "--first-seed", "0"]
        command += ["--trials", str(trials), "--jobs", "1", "--journal", str(tmp_path)]
        return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    assert prove(1).returncode == 0
    (batch,) = tmp_path.iterdir()
    ((name, seed, result),) = json.loads(batch.read_text())
    batch.write_text(json.dumps([(name, seed, result | {"untouched_arrival": False})]))

    resumed = prove(2)
    assert resumed.returncode == 1
    assert " 50  >= 99.5   MISSED" in resumed.stdout
