import pickle
from pathlib import Path

import numpy as np
import pytest

from tests.support.situations import CROSSER, situation
from tolman import Answer, Anticipator, Memory, Mover
from tolman.anticipation.scene import Scene
from tolman.errors import InputError

FORMAT_1 = Path(__file__).with_name("samples") / "format-1.memory"
STANDING = situation([Mover(2, -0.5, radius=0.6)])


def teach(memory, aside=1.2, seen=STANDING):
    path = np.array([(0, 0, 0), (2.4, 2, aside), (4.8, 4, 0)], float)
    Anticipator(memory).learn(seen, Answer(path, np.zeros((0, 0)), (0, 0), 1))
    return memory


def furthest_aside(memory, seen):
    anticipator = Anticipator(memory)
    anticipator.steer(seen)
    assert (anticipator.source, anticipator.question) == ("memory", None)
    return anticipator.path[np.abs(anticipator.path[:, 1] - 100).argmax(), 1] - 100


@pytest.mark.parametrize("side", [1, -1])
def test_one_case_serves_elsewhere_turned_scaled_and_mirrored(side):
    robot, target = Mover(100, 50, radius=0.1), Mover(100, 52, radius=0.1)
    seen = situation([Mover(100 + 0.25 * side, 51, radius=0.3)], robot=robot, target=target, speed=0.3)
    assert furthest_aside(teach(Memory()), seen) == pytest.approx(-0.6 * side, abs=0.01)


def test_the_same_lesson_is_kept_once():
    memory = teach(teach(Memory()))
    assert (len(memory), memory.revision) == (1, 1)


def test_a_full_memory_keeps_the_case_that_gets_used():
    memory = teach(Memory(capacity=4))
    Anticipator(memory).steer(STANDING)
    for lesson in range(8):
        teach(memory, aside=2 + lesson / 10)
    recalled = memory.recall(Scene.of(STANDING))[0].points[-1].imag
    assert len(memory) == 4
    assert sorted(set(np.abs(recalled).round(2).tolist())) == pytest.approx([1.2, 2.5, 2.6, 2.7])


def test_copies_are_independent():
    before = Memory.starter().to_bytes()
    used = teach(Memory.starter())
    Anticipator(used).steer(situation([CROSSER]))
    assert used.to_bytes() != before == Memory.starter().to_bytes()
    assert len(before) < 250_000


@pytest.mark.parametrize(
    "restore", [lambda m: Memory.from_bytes(m.to_bytes()), lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_restored_memory_steers_the_same(restore):
    memory = teach(Memory.starter())
    twin = restore(memory)
    assert Anticipator(twin).steer(situation([CROSSER])) == Anticipator(memory).steer(situation([CROSSER]))
    assert twin.to_bytes() == memory.to_bytes()


def test_format_1_still_opens():
    anticipator = Anticipator(Memory.from_bytes(FORMAT_1.read_bytes()))
    anticipator.steer(STANDING)
    assert anticipator.path[:, 2].max() == pytest.approx(1.2)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-9], "damaged"),
        (lambda data: data[:60] + bytes([data[60] ^ 1]) + data[61:], "damaged"),
        (lambda data: data.replace(b"format\x01", b"format\x02"), "format 2"),
        (lambda data: b"", "not a Tolman memory"),
    ],
)
def test_a_spoilt_memory_is_refused(spoil, message):
    with pytest.raises(InputError, match=message):
        Memory.from_bytes(spoil(FORMAT_1.read_bytes()))
