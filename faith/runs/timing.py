"""What a shield costs as it would be deployed: in onnxruntime, on one state at a time."""

import timeit
from typing import Any

import torch
from torch import Tensor, nn

from faith.deploy.model_file import session_of
from faith.evaluation.episodes import AUDIT_SEED, seeded
from faith.learning.agent import Shield
from faith.runs import building
from faith.runs.export import as_onnx
from faith.runs.progress import Progress
from faith.runs.stored import StoredRun

REPEATS = 60
"""The quickest counts: other work on the machine only adds to a time, but can last for seconds."""


class _Slowest(nn.Module):
    def __init__(self, shield: Shield) -> None:
        super().__init__()
        self.shield = shield

    def forward(self, obs: Tensor, nominal: Tensor, harm: Tensor) -> Tensor:
        return self.shield.slowest(obs, nominal, harm[:, 0])


def deployed(shield: Shield, obs_size: int, action_size: int) -> Any:
    """An onnxruntime session. It has no branches, so its time does not depend on the state."""
    widths = {"obs": obs_size, "nominal": action_size, "harm": 1}
    return session_of(as_onnx(_Slowest(shield), widths).SerializeToString())


def measure(run: StoredRun, table: dict[str, Any], _: Progress) -> dict[str, Any]:
    agent = building.load_agent(run.config, run.weights)
    with seeded(AUDIT_SEED), torch.no_grad():
        (env := building.make_env(run.config, table["episodes"])).reset()
        obs, harm = env.observe()
        given = {"obs": obs, "nominal": agent.nominal(obs), "harm": harm[:, None]}
    session = deployed(agent.shield, env.obs_size, env.action_size)
    calls = [
        {each.name: given[each.name][row, None].numpy() for each in session.get_inputs()}
        for row in range(len(obs))
    ]
    timer = timeit.Timer(lambda: [session.run(None, call) for call in calls])
    passes, _seconds = timer.autorange()  # a repeat then lasts at least 0.2 s
    repeats = min(REPEATS, len(calls))  # so that a quick run, with its few states, stays quick
    microseconds = 1e6 * min(timer.repeat(repeats, passes)) / (passes * len(calls))
    return {"metrics": {"deployed_microseconds": round(microseconds, 1)}}
