"""What `device=cuda` needs, checked without a GPU."""

from dataclasses import replace

import pytest
import torch
from far_device import FAR, Captured, Far, far_device
from support import TINY, TINY_FAITH, iterate, make_trainer, warm_start
from toy_problems import slider

import faith
from faith.learning.accelerate import Accelerator
from faith.runs import building

pytestmark = pytest.mark.filterwarnings("ignore:.*copying from a non-meta parameter")


class AsGraphs(Accelerator):
    def _prepare(self, step):
        def run():
            with Captured():
                step()

        return run


@pytest.fixture(autouse=True)
def far(monkeypatch):
    monkeypatch.setattr(building, "_device", lambda _: FAR)
    monkeypatch.setattr(building, "accelerator", lambda _: AsGraphs())
    monkeypatch.setattr(building, "check_training_fits", lambda *_: None)  # it needs the real meta
    with far_device():
        yield


def test_the_stand_in_refuses_what_a_gpu_would():
    there = torch.ones(2, device=FAR)
    assert (there + 1).tolist() == [2, 2]
    with pytest.raises(AssertionError, match="mixes"):
        there + torch.ones(2)
    for mistake in (lambda: bool(there[0]), lambda: there[there > 0], there.cpu):
        with pytest.raises(AssertionError, match=r"waits|uses the CPU"), Captured():
            mistake()


@pytest.mark.parametrize(
    "name",
    [
        "di/faith",
        "di/rcrl",
        "di/rocbf-1",
        "car/faith",
        "g1-walk/no-filter",
        "g1-push/faith",
        "g1/steered",
        "ant/faith",
    ],
)
def test_a_run_keeps_to_its_device_and_its_steps_could_be_graphs(name, checkout):
    sizes = *(TINY_FAITH if "faith" in name else TINY), "rollout_steps=4", "ppo.epochs=1"
    brief = "iterations=2", "ppo.start=0", "distillation={rounds: 2, steps: 2, updates: 1}"
    restarts = ["training_env.horizon=3"] * name.startswith("g1")
    restarts += ["ppo.steering.iterations=2", "ppo.steering.decisions=2"] * ("steered" in name)
    trainer = make_trainer(name, *sizes, *brief, *restarts, accelerate=AsGraphs())
    warm_start(trainer)
    if trainer.config.ppo.steering.iterations:
        iterate(building.steering_practice(trainer, trainer.config))
    assert iterate(trainer).statistics()["loss/policy"] != 0
    assert all(isinstance(tensor, Far) for tensor in trainer.tensors().values())


def test_the_api_trains_there_and_returns_to_the_cpu():
    brief = {"iterations": 2, "num_envs": 8, "rollout_steps": 4, "device": str(FAR)}
    brief |= {"evaluation": {"validation_episodes": 2}, "safety": {"critic_updates": 1}}
    roomy = replace(slider, harm=lambda obs: obs[0] - 9)  # so that an untrained filter passes
    for trained in (faith.train(roomy, **brief), faith.learn_filter(roomy, abs, **brief)):
        faith.calibrate(trained, 1, 0.5, deltas=[0.5])
        assert all(tensor.is_cpu for tensor in trained.agent.state_dict().values())
