"""Sends jobs to Slurm through submitit, with the settings of Hydra's submitit launcher."""

import logging
import pkgutil
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, cast

import submitit
from hydra_plugins.hydra_submitit_launcher import config as queues
from omegaconf import OmegaConf

from faith.errors import FaithError
from faith.harness.jobs import Job, pass_on_import_path
from faith.runs.composing import refusals, typed
from faith.runs.config import without

log = logging.getLogger(__name__)

LOGS = Path("data/launcher")
REQUEUES = 100
"""How often a job is requeued at its time limit. Hydra's default of 0 would strand long runs."""
QUEUES = {"submitit_slurm": queues.SlurmQueueConf, "submitit_local": queues.LocalQueueConf}


class _Requeued(submitit.helpers.Checkpointable):
    """At a time limit it is submitted again, and its run resumes."""

    def __call__(self, job: Job) -> None:
        pkgutil.resolve_name(job.function)(**job.arguments, progress=lambda _: None)


class Launcher:
    """`overrides` are `hydra/launcher=NAME`, then any `hydra.launcher.KEY=VALUE`."""

    def __init__(self, overrides: Sequence[str]) -> None:
        name, settings = None, []
        for override in overrides:
            if override.startswith("hydra/launcher="):
                name = override.partition("=")[2]
            elif override.lstrip("+").startswith("hydra.launcher."):
                settings.append(override.lstrip("+").removeprefix("hydra.launcher."))
            else:
                raise FaithError(
                    f"'{override}' is not a launcher's setting. "
                    "Settings for every row go in experiments/overrides.yaml."
                )
        if name is None:
            raise FaithError("Name the launcher too, as in hydra/launcher=submitit_slurm.")
        if name not in QUEUES:
            raise FaithError(f"Could not find the launcher {name}. There are: {', '.join(QUEUES)}.")
        self.cluster = name.removeprefix("submitit_")
        defaults = ["name=faith", "submitit_folder=''"]
        defaults += [f"max_num_timeout={REQUEUES}"] * (self.cluster == "slurm")
        with refusals("The launcher"):
            given = cast(dict, OmegaConf.to_container(OmegaConf.from_dotlist(defaults + settings)))
        self.settings: dict[str, Any] = asdict(typed("The launcher", QUEUES[name], given))

    def run(self, jobs: Sequence[Job]) -> None:
        """Waits for them all. What each left on disk says whether it succeeded."""
        pass_on_import_path()
        LOGS.mkdir(parents=True, exist_ok=True)
        folder = self.settings["submitit_folder"] or Path(
            tempfile.mkdtemp(dir=LOGS, prefix="jobs-"), "%j"
        )
        log.info("Launching %d jobs. Their logs are in %s.", len(jobs), folder)
        common = {spec.name for spec in fields(queues.BaseQueueConf)}
        settings = {
            key if key in common else f"{self.cluster}_{key}": value
            for key, value in without(self.settings, "_target_", "submitit_folder").items()
        }
        requeues = {key: settings.pop(key) for key in settings.keys() & {"slurm_max_num_timeout"}}
        try:
            executor = submitit.AutoExecutor(folder, self.cluster, **requeues)
            executor.update_parameters(**settings)
            submitted = executor.map_array(_Requeued(), jobs)
        except RuntimeError as error:
            raise FaithError(f"The launcher failed: {str(error).strip()}") from None
        for job, each in zip(jobs, submitted, strict=True):
            if failure := each.exception():
                log.error("%s: %s", job.title, failure)
