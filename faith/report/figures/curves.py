"""Learning curves."""

from collections import defaultdict

import numpy as np
from matplotlib.figure import Figure

from faith.report.figures import style
from faith.report.results import Result

BANDS = (
    "Training episodes from all starts; bands span the seeds. The policy's episodes leave out "
    "FAITH's backup and random rollouts, which violate more."
)
_PANELS = {
    "train/reward": "Training reward",
    "train/policy_safety": "Safety of the policy's episodes (%)",
    "train/safety": "Safety of all that ran (%)",
}


def _by_steps(result: Result, key: str) -> dict[float, list[float]]:
    """Every seed's value, by millions of environment steps."""
    values = defaultdict(list)
    for found in result.records:
        provenance = found.provenance()
        per_iteration = provenance["env_steps"] / provenance["config"]["iterations"] / 1e6
        for point in result.curve(found.seed):
            if key in point:
                values[point["iteration"] * per_iteration].append(point[key])
    return dict(sorted(values.items()))


def learning_curves(
    shown: list[Result], by_name: bool = False, panels: dict[str, str] = _PANELS
) -> Figure:
    figure = Figure((style.PAGE, 2.5))
    # A panel that lacks a row would flatter it, so it is shown for all of them or not at all.
    trained = [result for result in shown if _by_steps(result, "train/reward")]
    panels = {
        key: label for key, label in panels.items() if all(_by_steps(r, key) for r in trained)
    }
    row = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (key, label) in zip(row, panels.items(), strict=True):
        for result, variant in zip(shown, style.variants(shown), strict=True):
            if not (values := _by_steps(result, key)):
                continue
            low, mean, high = np.array([(min(v), np.mean(v), max(v)) for v in values.values()]).T
            colour, dashes = style.colour(result.method), style.dashes(variant)
            axes.fill_between(list(values), low, high, color=colour, alpha=0.12, linewidth=0)
            layer = 3 if style.stands_out(result.method) else 2
            name = style.literal(result.row.name if by_name else result.label)
            axes.plot(list(values), mean, ls=dashes, color=colour, label=name, lw=0.8, zorder=layer)
        axes.set(xlabel="Environment steps (millions)", ylabel=label)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    return figure
