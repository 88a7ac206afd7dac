"""The systems by name, and each as a `faith.Problem`."""

from faith.tasks.everyday.machines import Arm, Crane, SwingUp
from faith.tasks.everyday.processes import Reactor
from faith.tasks.everyday.vehicles import Boat, Cruise, Quadrotor, Unicycle

SYSTEMS = {
    "unicycle": Unicycle(),
    "quadrotor": Quadrotor(),
    "cruise": Cruise(),
    "swing-up": SwingUp(),
    "arm": Arm(),
    "reactor": Reactor(),
    "crane": Crane(),
    "boat": Boat(),
}
HELD_OUT = "crane", "boat"
"""No default was chosen with these. Keep it so, or add others."""

unicycle, quadrotor, cruise, swing_up, arm, reactor, crane, boat = (
    system.problem() for system in SYSTEMS.values()
)
