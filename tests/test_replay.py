import torch
from hypothesis import given
from hypothesis import strategies as st

from faith.learning.config import ReplayConfig
from faith.learning.replay import Replay, Transitions


def add(replay, harms, near_boundary=False):
    harm = torch.tensor(harms, dtype=torch.float32)
    column = harm[:, None]
    batch = Transitions(column, column, 2 * column, 3 * column, harm, harm, harm == -1)
    replay.add(batch, torch.full((len(harm),), near_boundary))


def test_unsafe_and_boundary_transitions_outlast_safe_training():
    replay = Replay(1, 1, 100, ReplayConfig(capacity=8, unsafe_share=0.2, boundary_share=0.3))
    add(replay, [5.0])
    add(replay, [-0.5], near_boundary=True)
    for _ in range(20):
        add(replay, [-9.0] * 5)
    values, counts = replay.sample().harm.unique(return_counts=True)
    assert dict(zip(values.tolist(), counts.tolist(), strict=True)) == {5: 20, -0.5: 30, -9: 50}


@given(st.lists(st.integers(1, 25), min_size=1, max_size=5))
def test_samples_are_whole_rows_from_the_newest_ringful(sizes):
    replay, written = Replay(1, 1, 400, ReplayConfig(capacity=10)), []
    for size in sizes:
        harms = [-1.0 - len(written) - index for index in range(size)]
        add(replay, harms)
        written += harms
    batch = replay.sample()
    assert set(batch.harm.tolist()) == set(written[-10:])
    assert torch.equal(batch.next_obs, 3 * batch.obs) and torch.equal(batch.action, 2 * batch.obs)
    assert torch.equal(batch.terminated, batch.harm == -1)
