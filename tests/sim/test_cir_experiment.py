import numpy as np

from tolman.cli.main import main
from tolman_sim.experiments.cir import measures
from tolman_sim.experiments.cir.linear_memory import LinearMemory


def test_the_low_rank_memory_is_the_papers_dense_one():
    rng = np.random.default_rng(0)
    maps, senses = rng.normal(size=(3, 36)), rng.normal(size=(3, 18))
    memory, couplings = LinearMemory(maps, senses), np.zeros((54, 54))
    memory.train(2)
    for u in [*np.hstack([maps, senses])] * 2:
        couplings += np.outer(u - couplings @ u, u) / (u @ u)
    output = np.zeros(36)
    for _ in range(500):  # equation 11
        output = couplings[:36, :36] @ output + couplings[:36, 36:] @ senses[0]
    assert np.allclose(memory.recall(senses[0]), output)

    memory.train(100)
    assert np.allclose(memory.recall(senses[1]), maps[1])
    assert np.allclose(memory.recall_when_trained(senses[1]), maps[1])


def test_recall_improves_with_training():
    first, *_, last = measures.against_training()
    assert first["S1"] > 20 and max(last["S1"], last["S2"], last["S3"]) < 1


def test_the_experiment_shows_the_linear_memory_filling_up(tmp_path, capsys):
    assert main(["experiment", "cir", "--trials", "3", "--output", str(tmp_path)]) == 0
    pictures = {picture.stem for picture in tmp_path.glob("*.png")}
    assert pictures == {"situations", "recall", "training", "noise", "capacity"}
    table = capsys.readouterr().out.split("\n\n")[2].splitlines()[2:]
    stored = {load: (paper, tolman) for load, paper, tolman, *_ in np.loadtxt(table)}
    assert stored[3] == (100, 100)
    assert stored[50][0] < 50 < 95 < stored[50][1]
