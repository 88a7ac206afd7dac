"""The double integrator, whose safety value and best controller are known exactly."""

from faith.runs.task import FollowUp, Task

TASK = Task(
    __name__,
    components={
        "env": "env.DoubleIntegrator",
        "probe": "probe.probe",
        "safety-value": "oracle.safety_value",
        "oracle": "oracle.Oracle",
        "gtcbf": "gtcbf.GroundTruthCBF",
    },
    follow_ups={"timing": FollowUp("faith.runs.timing.measure")},
    labels={"share_of_harm_bound": ("Share of the bound", 2)},
    presentation="report.Report",
)
