"""Which figures the record gives. One with nothing recorded to show is left out."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from faith.harness.record import files
from faith.tasks.di import report
from faith.tasks.g1 import figures
from faith.report.figures import tuning
from faith.report.figures import curves, paths, style, trade_off
from faith.report.figures.views import drawable
from faith.report.results import Result, Results

_BARS = "Bars run from the least to the greatest seed."
_BANDS = (
    "Training episodes from all starts; bands span the seeds. The policy's episodes leave out "
    "FAITH's backup and random rollouts, which violate more."
)
_STRIPS = (
    "Fig. 6: FAITH under a light and a hard push toward the zone, from one start. "
    "The discs are the points that h is measured on, and the head is black."
)
_SWEEP = "Push-Avoid against the strength of the push: means over the same starts."
_CRITIC = "Push-Avoid: the critic's prediction at each start, against what the backup actor does."
_FLAWS = "Safety against one flaw at a time. Each axis starts at the tables' own setting."
_HUMANOID = "The humanoid. Each run has its own training episodes, so levels do not compare."


class Entry(NamedTuple):
    name: str
    caption: str
    draw: Callable[[], Figure]


def _recorded(results: Results, *tables: str) -> list[Result]:
    shown = (r for table in tables if table in results.tables for r in results.of_table(table))
    return list({result.row.name: result for result in shown if result.by_seed}.values())


def _with_paths(shown: list[Result]) -> list[Result]:
    return [result for result in shown if drawable(result.arrays())]


def figures(results: Results) -> list[Entry]:
    di, car = _recorded(results, "baselines"), _recorded(results, "car-baselines")
    cars = _with_paths(_recorded(results, "car-baselines", "table4"))
    faith = results.of("di/faith")
    sweep = [faith, *(r for name, r in results.all.items() if name.startswith("di/lambda-"))]
    tuned = files.studies()
    pushed = [result for result in _recorded(results, "table2") if "pushes" in result.arrays()]
    filmed = [result for result in pushed if result.row.name == "g1-push/faith"]
    taught = [r for r in _recorded(results, "table1", "table2") if r.curve(min(r.by_seed))]
    flawed = [
        r for r in _recorded(results, "robustness") if r.values("robustness_feasible_episodes")
    ]
    candidates: list[tuple[str, str, Callable[..., Figure], list]] = [
        ("fig3", f"Fig. 3: the double integrator. {_BARS}", trade_off.with_peak_harm, di),
        ("fig4", "Fig. 4: paths of each method's first seed.", paths.side_by_side, _with_paths(di)),
        (
            "excess-harm",
            "Excess predicted harm against λ, beside the paper's bound.",
            partial(report.against_lambda, faith),
            sweep if faith.values("share_of_harm_bound") else [],
        ),
        ("fig5", f"Fig. 5: Car-Circle. {_BARS}", trade_off.all_feasible, car),
        ("car-paths", "Car-Circle from above: each method's first seed.", paths.side_by_side, cars),
        ("fig6", _STRIPS, lambda shown: figures.strips(shown[0]), filmed),
        ("push-strength", _SWEEP, figures.against_push, pushed),
        (
            "push-critic",
            _CRITIC,
            figures.critic_against_outcome,
            [r for r in filmed if r.values("critic_error")],
        ),
        (
            "robustness",
            _FLAWS,
            lambda shown: figures.against_flaws(results.tables["robustness"]["sweeps"], shown),
            flawed,
        ),
        ("curves-di", f"The double integrator. {_BANDS}", curves.learning_curves, di),
        ("curves-car", f"Car-Circle. {_BANDS}", curves.learning_curves, car),
        ("curves-g1", _HUMANOID, partial(curves.learning_curves, by_name=True), taught),
        ("tuning", "Every trial of every tuning study.", tuning.histories, tuned),
    ]
    for table in dict.fromkeys(name for row in results.registry.own_rows for name in row.tables):
        shown, title = _recorded(results, table), results.tables[table].get("title", table)
        candidates += [
            (f"{table}-trade-off", f"{title}. {_BARS}", trade_off.all_feasible, shown),
            (f"curves-{table}", f"{title}. {_BANDS}", curves.learning_curves, shown),
        ]
    return [Entry(name, text, partial(draw, data)) for name, text, draw, data in candidates if data]


def animations(results: Results) -> dict[str, Result]:
    """FAITH on each task, by file name."""
    shown = [r for name, r in results.all.items() if name.endswith("/faith") and r.by_seed]
    return {f"{result.row.env}-faith.gif": result for result in _with_paths(shown)}


def draw_all(results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for entry in figures(results):
        figure = entry.draw()
        style.save(figure, folder / f"{entry.name}.png")
        figure.set_layout_engine("none")  # already laid out
        style.save(figure, folder / f"{entry.name}.pdf")
    for name, result in animations(results).items():
        paths.animate(result.row.name, result.arrays(), result.method, folder / name)
