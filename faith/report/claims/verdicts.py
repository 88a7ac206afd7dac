"""A verdict on each of the paper's claims, computed from the record."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from faith.errors import FaithError
from faith.report import metrics
from faith.report.claims import rules
from faith.report.claims.paper import FILE, Judged, Statement, parse
from faith.report.outcomes import METRICS
from faith.report.results import Result, Results

REPRODUCED, BETTER, NOT_REPRODUCED = "reproduced", "better", "not reproduced"
INCONCLUSIVE = "inconclusive"
CALIBRATED, NOT_COMPARABLE, NOT_RUN = "calibrated", "not comparable", "not run"
MEANINGS = {
    REPRODUCED: "our whole interval is within the tolerance of the paper, or shows the effect",
    BETTER: "differs from it beyond noise, in FAITH's favour",
    NOT_REPRODUCED: "differs from it by more than the tolerance, or rules out the effect claimed",
    INCONCLUSIVE: "the data cannot decide, either way",
    CALIBRATED: "we fitted the task to it, so it proves nothing",
    NOT_COMPARABLE: "cannot be compared, for the reason given",
    NOT_RUN: "has no current record",
}
HOLDING = REPRODUCED, BETTER


class Verdict(NamedTuple):
    id: str
    source: str
    paper: str
    ours: str
    verdict: str
    claim: str
    rule: str
    experiment: str
    note: str


def _lacking(needed: list[Result], metric: str) -> str | None:
    """Why the record cannot answer, if it cannot."""
    if unready := [f"{r.row.name} is {r.state}" for r in needed if r.state != "recorded"]:
        return "; ".join(unready) + "."
    if without := [r.row.name for r in needed if not r.values(metric)]:
        return f"No {metric} is recorded for {', '.join(without)}."
    if not all(r.outcomes.same_starts(needed[0].outcomes) for r in needed):
        return "These experiments were evaluated on different starts."
    return None


def _caveats(compared: list[Result]) -> Iterator[str]:
    if any(len(each.by_seed) == 1 and each.row.section != "analytic" for each in compared):
        yield "This is one seed, so what another might do is not counted."
    if any(each.elsewhere for each in compared):
        learned = (each for each in compared if each.row.section != "analytic")
        yield f"Seeds: {', '.join(f'{each.label} {len(each.by_seed)}' for each in learned)}."
    origins = [each.origin for each in compared]
    for origin in dict.fromkeys(origins):
        if origins.count(origin) > 1:
            yield f"Rows that come from the weights of {origin} are not independent."


def _decide(
    claim: Judged,
    needed: list[Result],
    metric: str,
    not_comparable: str | None,
    rule: Callable[[], rules.Finding],
) -> tuple[str, str, str]:
    """Our value, the verdict and the note. The first of `needed` is the claim's subject."""
    if lacking := _lacking(needed, metric):
        return NOT_RUN, NOT_RUN, lacking
    ours = needed[0].cell(metric) if needed else metrics.ABSENT
    if not_comparable:
        return ours, NOT_COMPARABLE, not_comparable
    if claim.calibrated:
        return ours, CALIBRATED, claim.calibrated
    found = rule()
    ours, note = found.ours or ours, " ".join([found.seen, *_caveats(needed)])
    if found.holds:
        return ours, REPRODUCED, note
    if found.exceeds and claim.recommended:
        return ours, BETTER, note
    if found.holds is None:
        return ours, INCONCLUSIVE, note
    return ours, NOT_REPRODUCED, f"{note} {claim.why}".strip()


def _numbers(results: Results) -> Iterator[Verdict]:
    for key, table in results.paper.numbers.items():
        oracle = results.of(table.oracle) if table.oracle else None
        for name, row in table.rows.items():
            result = results.of(name)
            metrics.require_known(f"{FILE}: {name}", row.values, METRICS)
            for metric, printed in row.values.items():
                parse(printed)
                needed = [result, oracle] if oracle and metric != "safety" else [result]
                tolerance = results.paper.tolerance(name, metric)
                rule = partial(rules.same_number, table, result, metric, oracle, tolerance)
                not_comparable = row.not_comparable or table.not_comparable.get(metric)
                ours, verdict, note = _decide(row, needed, metric, not_comparable, rule)
                yield Verdict(
                    f"{key}.{name.partition('/')[2]}.{metric}",
                    *(table.source, printed, ours, verdict),
                    *(f"{result.row.label}: {metrics.title(metric)}", "same_number", name, note),
                )


def _check(key: str, claim: Statement) -> None:
    where = f"{FILE}: {key}"
    metrics.require_known(where, [claim.metric], metrics.columns())
    if claim.calibrated or claim.not_comparable:
        return
    if claim.rule not in rules.RULES:
        raise FaithError(f"{where} needs a rule, one of {', '.join(rules.RULES)}.")
    if not (claim.experiment or claim.rule == "all_violate"):
        raise FaithError(f"{where} needs an `experiment`.")
    if not (claim.others or claim.rule in rules.ALONE):
        raise FaithError(f"{where} needs `others`.")
    if claim.rule in ("ratio", "at_most") and claim.paper is None:
        raise FaithError(f"{where} needs the `paper`'s number.")


def _statement(key: str, claim: Statement, results: Results) -> Verdict:
    _check(key, claim)
    others = list(map(results.with_more_seeds, claim.others))
    needed = [results.with_more_seeds(claim.experiment), *others] if claim.experiment else others

    def rule() -> rules.Finding:
        return rules.RULES[claim.rule or ""](claim, needed[0], others, results.paper)

    ours, verdict, note = _decide(claim, needed, claim.metric, claim.not_comparable, rule)
    subject = needed[0].row.name if needed else ""
    paper = claim.paper or claim.claim
    return Verdict(
        key, claim.source, paper, ours, verdict, claim.claim, claim.rule or "", subject, note
    )


def judge(results: Results) -> list[Verdict]:
    for task, tolerances in results.paper.tolerances.items():
        metrics.require_known(f"{FILE}: tolerances.{task}", tolerances, metrics.columns())
    statements = (
        _statement(key, claim, results) for key, claim in results.paper.statements.items()
    )
    return [*_numbers(results), *statements]


def tally(verdicts: list[Verdict]) -> dict[str, int]:
    return {kind: sum(each.verdict == kind for each in verdicts) for kind in MEANINGS}
