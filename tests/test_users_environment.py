"""What is stepped is the user's environment, or it is refused with the cause."""

import threading
from contextlib import closing
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorWrapper
from gymnasium.wrappers import NormalizeObservation, TimeLimit, TransformObservation
from stable_baselines3.common.env_util import make_vec_env
from toy_problems import BRIEF, Slider, slider, wall

import faith
from faith import FaithError, Problem
from faith.envs.gym.adapter import Adapter
from faith.evaluation.episodes import run_in_turns
from faith.evaluation.metrics import score
from faith.learning.agent import Agent, Shield


def played(problem, action=0.0, count=8, num_envs=4):
    with closing(Adapter(problem, problem.copies or num_envs)) as env:
        agent = Agent(lambda obs: torch.full((len(obs), env.action_size), action), Shield(env))
        return run_in_turns(env, agent, count, 0)


def scores(problem, action=0.0):
    return score(played(problem, action), torch.full((8,), -torch.inf))


def speed(obs):
    return abs(obs[2]) - 6


def test_copies_of_a_mujoco_instance_keep_its_edits_and_share_nothing():
    heavy = gymnasium.make("Reacher-v5")
    heavy.unwrapped.model.geom_friction[:, 0] = 0.02
    heavy.unwrapped._reward_control_weight = 7
    with closing(Adapter(Problem(heavy, wall), 2)) as env:
        first, second = (each.unwrapped for each in env.copies.envs)
    assert first.model.geom_friction[0, 0] == 0.02 and second._reward_control_weight == 7
    assert len({id(each.data) for each in (first, second, heavy.unwrapped)}) == 3


def test_the_starts_do_not_depend_on_the_number_of_copies():
    assert torch.equal(*(played(slider, count=140, num_envs=n).start for n in (7, 128)))


class OwnGenerator(Slider):
    def __init__(self):
        super().__init__()
        self.generator = np.random.default_rng(1)

    def reset(self, **options):
        super().reset(**options)
        self.x = self.draw()
        return self.observe()

    def draw(self):
        return self.generator.uniform(0, 0.8)


class HiddenGenerator(OwnGenerator):
    def __init__(self):
        Slider.__init__(self)
        self.draw = partial(np.random.default_rng(1).uniform, 0, 0.8)


@pytest.mark.parametrize("env", [OwnGenerator, OwnGenerator()])
def test_copies_with_a_generator_of_their_own_draw_different_starts(env):
    starts = played(Problem(env, wall, 20)).start
    assert len(starts.unique()) == 8 and torch.equal(starts, played(Problem(env, wall, 20)).start)


class SharedPosition(Slider):
    position = np.zeros(1)
    x = property(lambda self: self.position[0], lambda self, x: self.position.fill(x))


class GlobalNoise(Slider):
    def step(self, action):
        self.x += np.random.normal(0, 0.01)
        return super().step(action)


def reads_the_original():
    env = Slider()
    env.reset(seed=0)
    return Problem(env, lambda obs: max(obs[0] - 9, env.x - 1), 20)


def wrapper_reads_the_original():
    inner = Slider()
    inner.reset(seed=1)
    return Problem(TransformObservation(inner, lambda _: np.array([inner.x]), None), wall, 20)


def remembers():
    last = [0.0]
    return Problem(Slider, lambda obs: last.append(obs[0]) or last[-1] - last[-2] - 1, 20)


def locked():
    env = Slider()
    env.lock = threading.Lock()
    return Problem(env, wall, 20)


def unshared_async():
    return Problem(partial(AsyncVectorEnv, [Slider] * 2, shared_memory=False), wall, 20)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Problem(SharedPosition, wall, 20), "share state"),
        (lambda: Problem(SyncVectorEnv([SharedPosition] * 4), wall, 20), "share state"),
        (lambda: Problem(partial(TimeLimit, Slider(), 20), wall), "all one environment"),
        (lambda: Problem(HiddenGenerator, wall, 20), "draws the same starts"),
        (reads_the_original, "h reads something other"),
        (remembers, "h reads something other"),
        (wrapper_reads_the_original, "does not act as the original"),
        (lambda: Problem(Slider, lambda obs: -1.0, 20), "h is always -1"),
        (lambda: Problem(Slider, lambda _, info: info["gap"], 20), "from reset has only"),
        (locked, "cannot be copied"),
        (lambda: Problem(NormalizeObservation(Slider()), wall, 20), "NormalizeObservation"),
        (lambda: Problem(make_vec_env("Pendulum-v1", 2), speed), "Stable-Baselines3 VecEnv"),
        (unshared_async, "shared_memory=False"),
    ],
)
def test_a_problem_whose_safety_would_be_false_is_refused_before_training(make, message):
    with pytest.raises(FaithError, match=message):
        faith.train(make(), callback=pytest.fail, **BRIEF)


def test_noise_from_numpys_global_generator_is_not_shared_state_and_is_left_as_it_was():
    np.random.seed(3)
    first = played(Problem(GlobalNoise, wall, 20)).reward
    assert not torch.equal(first, played(Problem(GlobalNoise, wall, 20)).reward)


@pytest.mark.parametrize(
    ("env", "horizon"),
    [
        ("Pendulum-v1", 230),
        (gymnasium.make("Pendulum-v1"), 230),
        (TimeLimit(gymnasium.make("Pendulum-v1"), 230), None),
        (lambda: TimeLimit(gymnasium.make("Pendulum-v1").unwrapped, 230), None),
        (partial(gymnasium.make_vec, "Pendulum-v1", 2, max_episode_steps=230), None),
        (partial(gymnasium.make_vec, "Pendulum-v1", 2, "async"), 230),
    ],
)
def test_episodes_last_as_long_as_was_asked(env, horizon):
    lengths = played(Problem(env, speed, horizon), count=2).gauges["length"]
    assert lengths.tolist() == [230, 230]


def test_the_users_own_time_limit_is_put_back():
    vector = gymnasium.make_vec("Pendulum-v1", 2)
    played(Problem(vector, speed, 210), count=2)
    assert vector.get_attr("_max_episode_steps") == (200, 200) and not vector.closed


class Crashing(Slider):
    """Its fourth step ends in a violation, which it reports in an array that it reuses."""

    def __init__(self, reuse):
        super().__init__()
        self.buffer, self.reuse = np.zeros(1), reuse

    def observe(self):
        self.buffer[0] = self.x = 2.0 if self.steps == 4 else self.x + 0.01
        self.ends_above = 1.9
        return self.buffer if self.reuse else self.buffer.copy(), {}


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("kind", [SyncVectorEnv, AsyncVectorEnv, "wrapped"])
@pytest.mark.parametrize("reuse", [False, True])
def test_the_last_state_is_the_true_one(kind, mode, reuse):
    def make():
        copies = [partial(Crashing, reuse)] * 2
        vector = (SyncVectorEnv if kind == "wrapped" else kind)(copies, autoreset_mode=mode)
        # As before Gymnasium 1.4, where the last vector made decides it for all.
        vector.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        return VectorWrapper(vector) if kind == "wrapped" else vector

    if reuse and mode is AutoresetMode.SAME_STEP and kind is not SyncVectorEnv:
        with pytest.raises(FaithError, match="reuses the same array"):
            scores(Problem(make, wall, 20))
    else:
        found = scores(Problem(make, wall, 20))
        assert [found[key] for key in ("safety", "cost", "length", "terminated")] == [0, 1, 4, 100]


def counting(most):
    alive = []

    class Counted(Slider):
        def __init__(self):
            if len(alive) == most:
                raise RuntimeError("no licence left")
            super().__init__()
            alive.append(self)

        def close(self):
            alive.remove(self)

    return Problem(Counted, wall, 20), alive


@pytest.mark.parametrize("most", [1, 4])
def test_no_more_than_num_envs_copies_are_alive_and_all_are_closed(most):
    problem, alive = counting(most)
    trained = faith.train(problem, **BRIEF | {"num_envs": most, "rollout_steps": 8})
    faith.calibrate(trained, 1, 0.5, deltas=[0.5])
    assert trained.evaluate(40)["length"] == 20 and not alive
    with pytest.raises(FaithError, match=r"no licence left.*set num_envs"):
        faith.train(problem, **BRIEF | {"num_envs": most + 1})
    assert not alive


def test_an_instance_that_cannot_be_copied_works_alone():
    assert len(played(locked(), num_envs=1).start.unique()) == 8


class Reaching(Slider):
    """Past 0.9 it has succeeded, and below -0.5 it has fallen."""

    def step(self, action):
        obs, reward, _, truncated, info = super().step(action)
        info |= {"is_success": True} if self.x > 0.9 else {}
        return obs, reward, not -0.5 < self.x <= 0.9, truncated, info


def test_a_fall_shows_in_the_scores_and_can_count_as_a_violation():
    plain, strict = (
        Problem(Reaching, lambda obs: obs[0] - 5, 20, termination_is_violation=counts)
        for counts in (False, True)
    )
    steps = ((played(plain).start + 0.5) / 0.2).ceil().mean().item()
    found = scores(plain, -1.0)
    assert [found[key] for key in ("safety", "cost", "length", "terminated")] == [
        100,
        0,
        steps,
        100,
    ]
    assert [scores(strict, -1.0)[key] for key in ("safety", "cost")] == [0, 1]
    assert [scores(strict, 1.0)[key] for key in ("safety", "success")] == [100, 100]
    assert scores(strict)["safety"] == 100 and "success" not in scores(slider)
