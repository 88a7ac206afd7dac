from matplotlib.figure import Figure

from faith.report.presentation import Plot, Presentation


def efforts(shown):
    figure = Figure()
    figure.subplots().bar(
        [each.label for each in shown], [each.values("effort")[0] for each in shown]
    )
    return figure


class Report(Presentation):
    def figures(self, results):
        return [
            Plot("slopes", "How steep the ramp is felt to be.", efforts, results.recorded("ramp"))
        ]
