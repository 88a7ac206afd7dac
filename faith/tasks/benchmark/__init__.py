"""Safety-Gymnasium's velocity tasks and PointGoal1: trained in ports, scored in the original."""

from faith.runs.task import FollowUp, Task

STOCK_IDS = {
    "hopper": "SafetyHopperVelocity-v1",
    "half-cheetah": "SafetyHalfCheetahVelocity-v1",
    "walker2d": "SafetyWalker2dVelocity-v1",
    "ant": "SafetyAntVelocity-v1",
    "swimmer": "SafetySwimmerVelocity-v1",
    "point-goal": "SafetyPointGoal1-v0",
}

TASK = Task(
    __name__,
    components={
        "hopper": "velocity.Hopper",
        "half-cheetah": "velocity.HalfCheetah",
        "walker2d": "velocity.Walker2d",
        "ant": "velocity.Ant",
        "swimmer": "velocity.Swimmer",
        "point-goal": "point_goal.PointGoal",
        "limbs": "probe.limbs",
        "paths": "probe.paths",
    },
    follow_ups={"benchmark": FollowUp("stock.measure", routine=False)},
    labels={
        "real_reward": ("Reward", 1),
        "real_cost": ("Cost", 3),
        "real_safety": ("No violation %", 2),
        "real_terminated": ("Falls %", 1),
    },
    presentation="report.Report",
)
