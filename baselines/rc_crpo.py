"""RC-CRPO: CRPO's switch (Xu et al., 2021), taken state by state on the sign of V_h."""

import torch
from torch import Tensor

from .reachability import ReachabilityObjective


class RCCRPO(ReachabilityObjective):
    def combine(self, task: Tensor, harm: Tensor, value: Tensor, features: Tensor) -> Tensor:
        return torch.where(value + self.margin <= 0, task, -harm)
