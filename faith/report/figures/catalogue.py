"""Which figures the record gives. One with nothing recorded to show is left out."""

from pathlib import Path

from matplotlib.figure import Figure

from faith.harness.record import files
from faith.report.figures import curves, paths, style, trade_off, tuning
from faith.report.presentation import Plot, presentations
from faith.report.results import Result, Results


def figures(results: Results) -> list[Plot]:
    by_task = [plots for each in presentations() if (plots := each.figures(results))]
    # By each task's first figure, which puts the paper's in its order.
    plots = [plot for each in sorted(by_task, key=lambda each: each[0].name) for plot in each]
    plots.append(
        Plot("tuning", "Every trial of every tuning study.", tuning.histories, files.tunings())
    )
    for table in dict.fromkeys(name for row in results.registry.own_rows for name in row.tables):
        shown, title = results.recorded(table), results.tables[table]["title"]
        plots += [
            Plot(f"{table}-trade-off", f"{title}. {trade_off.BARS}", trade_off.all_feasible, shown),
            Plot(f"curves-{table}", f"{title}. {curves.BANDS}", curves.learning_curves, shown),
        ]
    return [plot for plot in plots if plot.shown]


def drawn(plot: Plot) -> Figure:
    """A figure travels without its page, so it says itself when it is stale."""
    figure = plot.draw(plot.shown)
    if stale := [r.row.name for r in plot.shown if isinstance(r, Result) and r.state == "stale"]:
        figure.suptitle(f"Stale: {', '.join(stale)}", color=style.VERMILION, wrap=True)
    return figure


def animations(results: Results) -> dict[str, Result]:
    """The results that the page animates, by file name."""
    named = {name for each in presentations() for name in each.animated}
    shown = [r for name, r in results.all.items() if name in named and r.by_seed and r.view()]
    return {f"{result.row.name.replace('/', '-')}.gif": result for result in shown}


def draw_all(results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for plot in figures(results):
        figure = drawn(plot)
        style.save(figure, folder / f"{plot.name}.png")
        figure.set_layout_engine("none")  # already laid out
        style.save(figure, folder / f"{plot.name}.pdf")
    for name, result in animations(results).items():
        if view := result.view():
            paths.animate(result.marked(result.row.name), view, result.method, folder / name)
