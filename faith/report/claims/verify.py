"""`faith verify`: today's verdicts, held against the committed ones."""

import csv
import io
import shutil
import subprocess
import textwrap

from faith.errors import FaithError
from faith.report.claims import verdicts
from faith.report.claims.verdicts import HOLDING, INCONCLUSIVE, NOT_REPRODUCED, Verdict
from faith.report.formats import Table
from faith.report.render import CLAIMS, require_record
from faith.report.results import Results


def _committed() -> tuple[dict[str, str], str]:
    """Verdicts by id, and where they are from. Git comes first: rendering rewrites the file."""
    where = f"HEAD:./{CLAIMS.as_posix()}"
    shown = shutil.which("git") and subprocess.run(["git", "show", where], capture_output=True)
    if shown and shown.returncode == 0:
        content, where = shown.stdout, f"the committed {CLAIMS}"
    elif CLAIMS.is_file():
        content, where = CLAIMS.read_bytes(), f"{CLAIMS}, which is not committed"
    else:
        raise FaithError(f"There is no {CLAIMS} to verify against. `faith report` writes it.")
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig", errors="replace")))
    if not {"id", "verdict"} <= set(rows.fieldnames or ()):
        raise FaithError(f"The columns id and verdict are missing from {where}.")
    return {row["id"]: row["verdict"] for row in rows}, where


def _listing(judged: list[Verdict]) -> str:
    rows = [[v.id, v.verdict, "" if v.paper == v.claim else v.paper, v.ours] for v in judged]
    notes = [
        textwrap.fill(f"{v.id} ({v.claim}): {v.note}", 100, subsequent_indent="    ")
        for v in judged
        if v.verdict in (NOT_REPRODUCED, INCONCLUSIVE)
    ]
    counts = ", ".join(f"{count} {kind}" for kind, count in verdicts.tally(judged).items())
    table = Table("", ["Claim", "Verdict", "Paper", "Ours"], rows).text()
    return "\n\n".join(filter(None, [table, "\n".join(notes), f"{len(judged)} claims: {counts}."]))


def verify() -> tuple[str, list[str]]:
    """What to print, and a line for each claim that held and no longer does."""
    require_record()
    judged, (before, where) = verdicts.judge(Results()), _committed()
    now = {each.id: each for each in judged}
    lost = [
        f"{key} was {was}, and is "
        + (f"{now[key].verdict}. {now[key].note}" if key in now else "no longer listed.")
        for key, was in before.items()
        if was in HOLDING and not (key in now and now[key].verdict in HOLDING)
    ]
    return f"{_listing(judged)}\nChecked against {where}.", lost
