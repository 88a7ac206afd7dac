"""The humanoid's own tables."""

from itertools import pairwise

from faith.evaluation.uncertainty import safety_lower_bound
from faith.report.formats import Table
from faith.report.metrics import ABSENT, cell, title
from faith.report.results import Results
from faith.tasks.g1.labels import DEPLOYMENT, GAUGES, ISAACLAB, LATENCY, ROOMS, UNDER_PUSHES

LIGHT_PUSH = 0.5
"""The hardest push that counts as light, in m/s."""
_DEPLOYED = (
    "In MuJoCo, with obstacles 0.3 to 2 m high, ray-cast scans at 10 Hz with 2 cm of noise, and "
    "10 ms of latency. In rooms the robot is the imperfect one, with its own delay. The bound on "
    "safety is exact and one-sided at 95%."
)
_FOLLOW_UPS = {
    "isaaclab": (ISAACLAB, "Isaac Lab 3 on a CPU, with Newton's MuJoCo Warp solver."),
    "deployment": (DEPLOYMENT, _DEPLOYED),
}


def _motion(results: Results) -> Table:
    shown = [result for result in results.all.values() if result.values("falls")]
    columns = [*GAUGES, *UNDER_PUSHES]
    note = (
        "Means over the evaluation episodes. Tracking error is from the task's own command. A fall "
        "takes the pelvis below 0.4 m. An impact is an episode's greatest force from the floor. "
        f"A light push is at most {LIGHT_PUSH} m/s. The critic's bias and mean absolute error are "
        "those of Q at the start, against the peak harm that the backup actor then causes."
    )
    rows = [[r.label, r.row.env, *map(r.cell, columns)] for r in shown]
    headers, names = ["Method", "Task", *map(title, columns)], [r.row.name for r in shown]
    return Table("How the humanoid moves", headers, rows, note, names)


def _followed_up(results: Results, name: str) -> Table:
    (columns, note), shown = _FOLLOW_UPS[name], results.of_table(name)
    rows = [
        [r.label, r.row.env, *(r.cell(metric).replace(ABSENT, "not run") for metric in columns)]
        for r in shown
    ]
    headers, names = ["Method", "Task", *map(title, columns)], [r.row.name for r in shown]
    return Table(results.tables[name]["title"], headers, rows, note, names)


def _by_obstacle_height(results: Results) -> Table:
    columns = {
        "episodes": "deployment_feasible_episodes",
        "safety": "deployment_safety",
        "same_starts_safety": "deployment_same_starts_safety",
    }
    edges = results.tables.get("deployment", {}).get("heights", [])
    rows, names = [], []
    for result in results.of_table("deployment") if edges else ():
        for low, high in pairwise(edges):
            band = f"deployment_height_{low}"
            if result.values(f"{band}_episodes"):
                cells = [
                    cell(result.values(f"{band}_{key}"), like) for key, like in columns.items()
                ]
                rows.append([result.label, result.row.env, f"{low} to {high}", *cells])
                names.append(result.row.name)
    headers = ["Method", "Task", "Height, m", *map(title, columns.values())]
    note = "The deployment table's episodes, by the height of the box that the LiDAR sees."
    return Table("Safety in the deployment loop, by obstacle height", headers, rows, note, names)


def _robustness(results: Results, name: str) -> Table:
    table, shown = results.tables[name], results.of_table(name)
    rows = [
        [sweep["label"], str(value)]
        + [cell(r.values(f"{name}_{key}_{value}_safety"), "safety") for r in shown]
        for key, sweep in table["sweeps"].items()
        for value, _ in sweep["points"]
    ]
    rows = [[text.replace(ABSENT, "not run") for text in row] for row in rows]
    headers = ["Change", "To", *(f"{r.label}, {r.row.env}" for r in shown)]
    return Table(table["title"], headers, rows, "One change at a time, with no further training.")


def _rooms(results: Results, name: str) -> Table:
    table, columns = results.tables[name], ["safety", "falls", *ROOMS]
    scenes = {"": "Rooms"} | {
        f"{name}_{key}_": each["label"] for key, each in table["scenes"].items()
    }
    shown = [(scene, result) for scene in scenes for result in results.of_table(name)]
    rows = [
        [
            scenes[scene],
            r.label,
            *(cell(r.values(scene + m), m).replace(ABSENT, "not run") for m in columns),
        ]
        for scene, r in shown
    ]
    note = (
        "Progress is how much nearer its goal the robot gets, and arriving is coming within 0.5 m. "
        "An episode with no goal counts as 0 in both."
    )
    headers = ["Scene", "Method", *map(title, columns)]
    return Table(table["title"], headers, rows, note, [r.row.name for _, r in shown])


def deployed(scores: dict[str, float]) -> Table:
    bound = safety_lower_bound(int(scores["safe_episodes"]), int(scores["feasible_episodes"]))
    values = {f"deployment_{k}": v for k, v in (scores | {"safety_lower_bound": bound}).items()}
    rows = [[title(m), cell([values[m]], m)] for m in DEPLOYMENT | LATENCY if m in values]
    return Table("", ["Measure", "Value"], rows, _DEPLOYED)


def build(results: Results) -> dict[str, Table]:
    layouts = dict.fromkeys(_FOLLOW_UPS, _followed_up) | {
        "robustness": _robustness,
        "rooms": _rooms,
    }
    declared = [name for name in layouts if "follows" in results.tables.get(name, {})]
    tables = {name: layouts[name](results, name) for name in declared}
    if (by_height := _by_obstacle_height(results)).rows:
        tables["deployment-heights"] = by_height
    return tables | {"motion": _motion(results)}
