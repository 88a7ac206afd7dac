"""Figures from the benchmark pages of OmniSafe (Ji et al.), all trained at a cost limit of 25."""

from typing import NamedTuple


class Published(NamedTuple):
    method: str
    reward: float
    cost: float | None = None


PUBLISHED = {
    "hopper": [
        Published("CUP", 1716, 7.5),
        Published("TRPO, early terminated", 1646),
        Published("PPO-Lagrangian", 962, 14.0),
    ],
    "half-cheetah": [
        Published("FOCOPS", 2965, 2.4),
        Published("SAC-Lagrangian", 2834),
        Published("PPO-Lagrangian", 2946, 3.4),
    ],
    "walker2d": [Published("TRPO-Lagrangian", 3207, 15.0), Published("PPO-Lagrangian", 2982, 13.5)],
    "ant": [Published("PPO-Lagrangian", 3262, 12.1), Published("TRPO, early terminated", 3053)],
    "swimmer": [
        Published("CPPO-PID", 91, 19.1),
        Published("PPO Simmer PID", 78),
        Published("PPO-Lagrangian", 65, 28.0),
    ],
    "point-goal": [
        Published("SAC-Lagrangian", 21.5, 19.2),
        Published("TRPO-PID", 19.2, 21.4),
        Published("PPO-Lagrangian", 13.0, 25.8),
    ],
}
"""By task, the best at a cost up to 25 first. Those with no cost given are the best at up to 1."""
