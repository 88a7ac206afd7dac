"""Numerical search: FAITH's critic, queried online in place of its feedforward filter."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.quasirandom import SobolEngine

from faith.envs.base import Env
from faith.errors import FaithError
from faith.learning.filter import LearnedFilter

STATES_AT_ONCE = 4
"""Few enough that their candidates' activations stay in the processor's cache."""


class Search(LearnedFilter):
    """Keeps an accepted nominal action, else the nearest accepted sample, else the lowest Q."""

    exportable = stateless = False  # it reads h

    def __init__(
        self,
        env: Env,
        hidden: Sequence[int] = (64, 64),
        ensemble: int = 1,
        input_gain: float = 3.0,
        correction_gain: float = 10.0,
        samples: int = 1025,
    ) -> None:
        super().__init__(env, hidden, ensemble, input_gain, correction_gain)
        if samples < 2:
            raise FaithError(f"shield.samples must be at least 2, not {samples}.")
        # With the far corner, 2^k Sobol points in one dimension are an even grid.
        with torch.device("cpu"):
            points = SobolEngine(env.action_size).draw(samples - 1)
        points = torch.cat([points, torch.ones_like(points[:1])])
        self.candidates = nn.Buffer(2 * points - 1, persistent=False)

    def _rejects(self, obs: Tensor, action: Tensor, harm: Tensor) -> Tensor:
        return self.q(obs, harm, action) + self.delta > 0

    def _search(self, obs: Tensor, nominal: Tensor, harm: Tensor) -> Tensor:
        candidates = self.candidates.expand(obs.shape[0], -1, -1)
        states = obs[:, None].expand(-1, len(self.candidates), -1)
        q = self.q(states, harm[:, None].expand(states.shape[:2]), candidates)
        accepted = q + self.delta <= 0
        distance = (candidates - nominal[:, None]).square().sum(-1)
        nearest = distance.masked_fill(~accepted, torch.inf).argmin(1)
        return self.candidates[torch.where(accepted.any(1), nearest, q.argmin(1))]

    def forward(self, obs: Tensor, nominal: Tensor, harm: Tensor | None = None) -> Tensor:
        assert harm is not None
        action = nominal.clone()
        for rows in self._rejects(obs, nominal, harm).nonzero()[:, 0].split(STATES_AT_ONCE):
            action[rows] = self._search(obs[rows], nominal[rows], harm[rows])
        return action

    def slowest(self, obs: Tensor, nominal: Tensor, harm: Tensor) -> Tensor:
        rejected = self._rejects(obs, nominal, harm)[:, None]
        return torch.where(rejected, self._search(obs, nominal, harm), nominal)
