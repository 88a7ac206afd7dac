"""PPO+GTCBF: the exact minimal-intervention filter, built on the true safety value."""

from torch import Tensor

from faith.envs.base import Env
from faith.learning.agent import Shield
from faith.tasks.di.oracle import double_integrator, project


class GroundTruthCBF(Shield):
    def __init__(self, env: Env) -> None:
        super().__init__(env)
        self.dt = double_integrator(env).dt

    def forward(self, obs: Tensor, nominal: Tensor, harm: Tensor | None = None) -> Tensor:
        return project(obs, nominal, self.dt)
