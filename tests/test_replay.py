import torch
from hypothesis import given
from hypothesis import strategies as st

from faith.learning.config import ReplayConfig
from faith.learning.replay import Replay, Transitions, looking_ahead
from faith.learning.rollout import Experience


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


def test_a_lookahead_stops_with_the_backup_actor_the_episode_and_the_rollout():
    harm = torch.tensor([[0.0, 1, 5, 2, 3, 4, 6]]).T.repeat(1, 2)
    time = torch.arange(7.0)[:, None, None] + torch.tensor([[0.0], [10]])
    ended, followed = torch.zeros(2, 7, 2, dtype=torch.bool)
    followed[:, 0] = torch.tensor([0, 1, 1, 1, 0, 1, 1]) > 0
    followed[:, 1], ended[1, 1] = True, True
    seen = Experience(time, harm, time, harm, time, time + 1, harm, harm + 0.5, ended, ended)
    ahead = looking_ahead(seen, followed, lookahead=3)
    first, second = (slice(env, None, 2) for env in (0, 1))
    assert ahead.steps[first].tolist() == [3, 3, 2, 1, 3, 2, 1]
    assert ahead.next_obs[first, 0].tolist() == [3, 4, 4, 4, 7, 7, 7]
    assert ahead.harm_between[first].tolist() == [5, 5, 5, 2, 6, 6, 6]
    assert ahead.next_harm[first].tolist() == [5.5, 2.5, 2.5, 2.5, 6.5, 6.5, 6.5]
    assert ahead.next_obs[second, 0].tolist() == [12, 12, 15, 16, 17, 17, 17]
    assert ahead.terminated[second].tolist() == [True, True] + [False] * 5
    assert torch.equal(ahead.obs, time.flatten(0, 1))
