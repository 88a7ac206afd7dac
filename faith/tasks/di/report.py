"""The paper's O(1/λ) bound, against what the filter loss and the learned filters do."""

import numpy as np
from matplotlib.figure import Figure

from faith.report.figures import style
from faith.report.results import Result


def against_lambda(reference: Result, filters: list[Result]) -> Figure:
    """`reference`'s critics with exact minimisers of the filter loss, and each learned filter."""
    figure = Figure((style.PAGE, 2.5))
    critics = [a for seed in reference.by_seed if "lambdas" in (a := reference.arrays(seed))]
    for index, (axes, title) in enumerate(
        zip(figure.subplots(1, 2, sharey=True), ("Mean", "Greatest"), strict=True)
    ):
        for arrays in critics:
            weights, exact = (
                arrays["lambdas"],
                np.maximum(arrays["exact_excess"][index], style.HARM_FLOOR),
            )
            axes.loglog(weights, 4 / weights, "--", color="black", label="Bound, diam(A)² / λ")
            axes.loglog(weights, exact, color=style.SKY, label="Exact minimiser of the loss")
        for result in filters:
            for seed, metrics in result.by_seed.items():
                if (learned := result.arrays(seed).get("learned_excess")) is not None:
                    point = metrics["lambda_max"], max(learned[index], style.HARM_FLOOR)
                    axes.loglog(*point, "o", color=style.BLUE, ms=3, label="Learned filter")
        axes.set(title=f"{title} over the states that accept no action", xlabel="λ")
    first = figure.axes[0]
    first.set_ylabel("Excess predicted harm, Q − min Q")
    by_label = dict(zip(*reversed(first.get_legend_handles_labels()), strict=True))
    first.legend(by_label.values(), by_label.keys())
    return figure
