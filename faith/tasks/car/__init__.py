"""Car-Circle: a batched port of Safety-Gymnasium's SafetyCarCircle1-v0."""

from faith.runs.task import FollowUp, Task

TASK = Task(
    __name__,
    components={"env": "circle.CarCircle", "probe": "probe.probe"},
    follow_ups={
        "stock": FollowUp("stock.measure", routine=False),
        "car-timing": FollowUp("faith.runs.timing.measure"),
    },
    per_seed={
        "stock_safety": ("Stock safety %", 2),
        "stock_reward": ("Stock reward", 2),
        "stock_starts_port_reward": ("Port reward, same starts", 2),
    },
    notes={
        "stock_safety": "Stock: the ONNX export in Safety-Gymnasium, from starts that it draws."
    },
    presentation="report.Report",
)
