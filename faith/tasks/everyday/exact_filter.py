"""The filter that changes the least, for a system with one action that is always safest."""

import numpy as np
from numpy.typing import NDArray

from faith.tasks.everyday.system import Array, System

HALVINGS = 12
CLEARANCE = 1e-6


def _stays_safe(system: System, state: Array, action: Array) -> NDArray[np.bool_]:
    """Whether the safest action can take over after `action`, under the worst disturbance."""
    state = system.step(state, action, None)
    peak, safest = system.harm(state), np.full_like(action, system.safest)
    for _ in range(system.horizon):
        state = system.step(state, safest, None)
        peak = np.maximum(peak, system.harm(state))
    return peak <= -CLEARANCE


def exact_filter(system: System, state: Array, nominal: Array) -> Array:
    """Bisects between the nominal and the safest action. States are `[n, B]`, actions `[1, B]`."""
    nominal = system.limited(nominal)
    safe, unsafe = np.full_like(nominal, system.safest), nominal
    for _ in range(HALVINGS):
        middle = (safe + unsafe) / 2
        holds = _stays_safe(system, state, middle)
        safe, unsafe = np.where(holds, middle, safe), np.where(holds, unsafe, middle)
    return np.where(_stays_safe(system, state, nominal), nominal, safe)
