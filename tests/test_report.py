import csv
import io
from pathlib import Path

import pytest
from support import write, write_record

from faith.evaluation.uncertainty import safety_lower_bound
from faith.report.figures import style
from faith.report.formats import Table
from faith.report.metrics import cell
from faith.report.render import text_files
from faith.report.results import Results


def test_lower_bound_is_exact():
    assert safety_lower_bound(3000, 3000) == pytest.approx(100 * 0.05 ** (1 / 3000))
    assert safety_lower_bound(1, 2) == pytest.approx(100 * (1 - 0.95**0.5))
    assert safety_lower_bound(0, 10) == 0


def test_cells_show_the_sample_standard_deviation():
    assert cell([1, 2, 6], "reward") == "3.00 ± 2.65"


def test_a_violation_is_never_rounded_up_to_full_safety():
    assert cell([100], "safety") == "100.00"
    assert cell([99.999], "safety") == "99.99"
    assert cell([99.99999], "audit_safety") == "99.9999"


def test_users_text_stays_text():
    table = Table("T", ["Method", "Reward"], [[r"=1|<b>&_%\input{x}", "-1.50 ± 2e-3"]])
    assert r"=1\|\<b\>\&\_%\\input{x}" in table.markdown()
    assert r"\&\_\%{\textbackslash}input\{x\}} & $-1.50 \pm 2\mathrm{e}{-3}$" in table.latex()
    _, (label, number) = csv.reader(io.StringIO(table.csv()))
    assert label.startswith("'=") and number == "-1.50 ± 2e-3"


def test_the_page_keeps_users_text_as_text_and_marks_stale_cells():
    row = "car: {trained: {mine: {method: ppo, tables: [table4], label: '<script>x</script>'}}}"
    write("experiments/rows/mine.yaml", row)
    write("docs/assumptions.md", "# Title\n\n## Part\n\n<img src=x> [see](results.md)")
    write_record("car/mine", [[1.0, 3.0]] * 3, [[-1.0, -1.0]] * 3)
    write("experiments/overrides.yaml", "iterations: 7")
    page = text_files(Results())[Path("reports/index.html")]
    assert "<script" not in page and "&lt;script&gt;x" in page and "&lt;img src=x" in page
    assert "<h3>Part</h3>" in page and 'href="../docs/results.md"' in page
    assert '<a href="#car/mine">2.00</a> <span class="badge stale">' in page


def test_lines_of_one_colour_never_share_their_dashes():
    assert len({style.dashes(variant) for variant in range(12)}) == 12
