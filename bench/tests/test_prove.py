import fnmatch
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from itertools import chain
from pathlib import Path

from bench.parts import PARTS
from bench.prove import fingerprint, interleaved, select
from bench.rows import Row

ROOT = Path(__file__).parents[2]


def test_a_proof_resumes_from_its_journal_and_fails_on_a_missed_target(tmp_path):
    def prove(*more):
        command = [sys.executable, "-m", "bench.prove", "routes/t-maze-differential", "--first-seed", "0"]
        command += [*more, "--jobs", "1", "--journal", str(tmp_path)]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert prove("--trials", "1").returncode == 0
    (batch,) = tmp_path.iterdir()
    ((name, seed, result),) = json.loads(batch.read_text())
    batch.write_text(json.dumps([(name, seed, result | {"untouched_arrival": False})]))

    resumed = prove("--trials", "2")
    assert resumed.returncode == 1
    assert " 50  >= 99.5   MISSED so far" in resumed.stdout
    assert "(2 of 200 trials" in resumed.stdout
    assert prove("--report").stdout == resumed.stdout


def test_every_row_is_in_exactly_one_part():
    assert sorted(name for part in PARTS for name in select([], [part])) == sorted(select([]))
    for pattern in chain(*PARTS.values()):
        assert fnmatch.filter(select([]), pattern if "/" in pattern else f"{pattern}/*"), pattern


def test_wherever_a_run_stops_the_rows_are_within_a_batch_of_one_share():
    rows = {"a": Row("a", dict, 200, []), "b": Row("b", dict, 4, [], batch=1), "c": Row("c", dict, 40, [], 2)}
    ran = {"a": 0, "b": 0, "c": 20}
    seeds = {name: range(row.trials) for name, row in rows.items()}
    for name, batch in interleaved(rows, seeds, {"c": {seed: {} for seed in range(20)}}):
        assert ran[name] / rows[name].trials == min(ran[each] / row.trials for each, row in rows.items())
        ran[name] += len(batch)
    assert ran == {name: row.trials for name, row in rows.items()}


def test_only_code_that_trials_run_voids_a_journal(tmp_path):
    def after_writing(name):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
        return fingerprint(tmp_path)

    first = after_writing("robot/pilot.py")
    for idle in ("docs/a.md", "tests/test_a.py", "bench/tests/test_b.py", "sim/README.md"):
        assert after_writing(idle) == first
    assert after_writing("bench/proofs/routes.py") != first


def test_ctrl_c_ends_a_proof_at_once_and_keeps_what_was_done(tmp_path):
    command = [sys.executable, "-m", "bench.prove", "t_maze_experiment/Corridor"]
    command += ["--first-seed", "8", "--jobs", "1", "--journal", str(tmp_path)]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True, process_group=0) as proof:
        while proof.poll() is None and not any(tmp_path.glob("*.json")):
            time.sleep(0.05)
        os.killpg(proof.pid, signal.SIGINT)
        assert proof.stderr.read() == "Stopped. The same command carries on from here.\n"
    assert 2 <= sum(len(json.loads(batch.read_text())) for batch in tmp_path.iterdir()) <= 12  # two batches


def test_each_proof_and_timing_that_the_manual_cites_exists():
    manual = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")))
    cited = re.findall(r'make (prove|bench) ARGS=("[^"]*"|[\w/-]+)', manual)
    assert cited
    for target, given in cited:
        first = shlex.split(given.strip('"'))[0]
        if first.startswith("--"):
            continue
        assert select([first]) if target == "prove" else (ROOT / f"bench/speed/{first}.py").exists(), given
