"""What the humanoid adds to the report."""

from functools import partial

from faith.report.figures import curves
from faith.report.formats import Table
from faith.report.presentation import Plot, Presentation
from faith.report.results import Arrays, Results
from faith.tasks.g1 import figures, tables

_STRIPS = (
    "Fig. 6: FAITH under a light and a hard push toward the zone, from one start. "
    "Where it is drawn as discs, they are the points that h is measured on, and the head is black."
)
_ROOM_STRIPS = "As Fig. 6, for the controller that trained in rooms."
_SWEEP = "Push-Avoid against the strength of the push: means over the same starts."
_CRITIC = "Push-Avoid: the critic's prediction at each start, against what the backup actor does."
_FLAWS = "Safety against one flaw at a time. Each axis starts at the tables' own setting."
_HUMANOID = "The humanoid. Each run has its own training episodes, so levels do not compare."


class Report(Presentation):
    animated = "g1-walk/faith", "g1-push/faith", "g1/faith"

    def view(self, arrays: Arrays) -> figures.Humanoid | None:
        return figures.Humanoid(arrays) if "links" in arrays else None

    def metrics(self, arrays: Arrays) -> dict[str, float]:
        values = {}
        if "push_falls" in arrays and (light := arrays["pushes"] <= tables.LIGHT_PUSH).any():
            for name in ("falls", "tracking_error"):
                values[f"light_push_{name}"] = float(arrays[f"push_{name}"][light].mean())
        if "backup_real" in arrays:
            error = arrays["backup_predicted"] - arrays["backup_real"]
            values |= {"critic_bias": float(error.mean()), "critic_error": float(abs(error).mean())}
        return values

    def figures(self, results: Results) -> list[Plot]:
        pushed = [result for result in results.recorded("table2") if "pushes" in result.arrays()]
        filmed = [result for result in pushed if result.row.name == "g1-push/faith"]
        roomed = [r for r in results.recorded("rooms-paper") if "pushes" in r.arrays()]
        checked = [result for result in filmed if result.values("critic_error")]
        taught = [r for r in results.recorded("table1", "table2") if r.curve(min(r.by_seed))]
        flawed = [
            r for r in results.recorded("robustness") if r.values("robustness_feasible_episodes")
        ]
        sweeps = results.tables.get("robustness", {}).get("sweeps", {})
        return [
            Plot("fig6", _STRIPS, lambda shown: figures.strips(shown[0]), filmed),
            Plot("fig6-rooms", _ROOM_STRIPS, lambda shown: figures.strips(shown[0]), roomed),
            Plot("push-strength", _SWEEP, figures.against_push, pushed),
            Plot("push-critic", _CRITIC, figures.critic_against_outcome, checked),
            Plot("robustness", _FLAWS, partial(figures.against_flaws, sweeps), flawed),
            Plot("curves-g1", _HUMANOID, partial(curves.learning_curves, by_name=True), taught),
        ]

    def tables(self, results: Results) -> dict[str, Table]:
        return tables.build(results)
