import csv
import io

import pytest

from faith.report.formats import Table
from faith.report.results import safety_lower_bound
from faith.report.tables import cell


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
