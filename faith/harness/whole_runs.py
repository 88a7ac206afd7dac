"""Train, select and evaluate as one job: the pipeline for a cluster, or a folder with no DVC."""

from collections.abc import Callable, Sequence

from faith.harness.jobs import Job, Progress
from faith.harness.registry.rows import Registry
from faith.harness.record.run_folder import RunFolder


def complete(folder: RunFolder, progress: Progress) -> None:
    from faith.runs import evaluator
    from faith.harness.pipeline import training

    training.train(folder, progress, supersede=True)
    evaluator.select_stage(folder, progress)
    evaluator.evaluate_stage(folder, lambda _: None)


def _is_recorded(folder: RunFolder, registry: Registry) -> bool:
    """From the very run that is in `folder`."""
    found = folder.record
    return (
        folder.iterations_done() is None
        and found.exists()
        and found.provenance().get("tracking_id") == folder.manifest().get("tracking_id")
        and found.matches(folder.config, registry)
    )


def run(
    folders: Sequence[RunFolder], registry: Registry, launch: Callable[[list[Job]], object]
) -> set[str]:
    """Returns the rows that failed."""
    pending = [folder for folder in folders if not _is_recorded(folder, registry)]
    if pending:
        launch([Job(each.title, f"{__name__}:complete", {"folder": each}) for each in pending])
    return {folder.name for folder in pending if not _is_recorded(folder, registry)}
