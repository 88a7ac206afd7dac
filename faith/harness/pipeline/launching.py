"""Sends jobs through one of Hydra's launchers, such as submitit's for Slurm."""

import logging
import pkgutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import compose, initialize
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.core.utils import JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig
from submitit.core.utils import UncompletedJobError

from faith.errors import FaithError
from faith.harness.jobs import Job, pass_on_import_path
from faith.harness.registry.rows import refusals

log = logging.getLogger(__name__)

LOGS = Path("data/launcher")
REQUEUES = 100
"""After a time limit. Hydra's own default of none would strand every long run."""


@dataclass
class _Task:
    jobs: Sequence[Job]

    def __call__(self, config: DictConfig) -> None:
        job = self.jobs[config.job]
        pkgutil.resolve_name(job.function)(**job.arguments, progress=lambda _: None)


class Launcher:
    """`overrides` are Hydra's: `hydra/launcher=NAME`, then any `hydra.launcher.KEY=VALUE`."""

    def __init__(self, overrides: Sequence[str]) -> None:
        for override in overrides:
            if not override.lstrip("+").startswith(("hydra/launcher=", "hydra.launcher.")):
                raise FaithError(
                    f"'{override}' is not a launcher's setting. "
                    "Settings for every row go in experiments/overrides.yaml."
                )
        if not any(override.startswith("hydra/launcher=") for override in overrides):
            raise FaithError("Name the launcher too, as in hydra/launcher=submitit_slurm.")
        slurm = "hydra/launcher=submitit_slurm" in overrides
        self.overrides = [*[f"hydra.launcher.max_num_timeout={REQUEUES}"] * slurm, *overrides]
        with initialize(version_base="1.3", job_name="faith"):
            self._config(LOGS)  # refuses a bad key before any work

    def _config(self, folder: Path) -> DictConfig:
        ConfigStore.instance().store("launch", {"job": 0})
        places = [f"hydra.sweep.dir={folder}", "hydra.output_subdir=null", "hydra.job.chdir=false"]
        with refusals("The launcher"):
            return compose("launch", [*places, *self.overrides], return_hydra_config=True)

    def run(self, jobs: Sequence[Job]) -> None:
        """Waits for them all. What each left on disk says whether it succeeded."""
        from hydra._internal.callbacks import Callbacks

        pass_on_import_path()
        LOGS.mkdir(parents=True, exist_ok=True)
        folder = LOGS / Path(tempfile.mkdtemp(dir=LOGS, prefix="jobs-")).name
        log.info("Launching %d jobs. Their logs are in %s.", len(jobs), folder)
        with initialize(version_base="1.3", job_name="faith"):
            config = self._config(folder)
            context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
            launcher: Any = Plugins.instance().instantiate_launcher(context, _Task(jobs), config)
            try:
                results = launcher.launch([[f"job={index}"] for index in range(len(jobs))], 0)
            except UncompletedJobError as error:
                raise FaithError(
                    f"A job was lost: {str(error).splitlines()[0]} The others go on; when they "
                    "have ended, the same command resumes."
                ) from None
            except RuntimeError as error:
                raise FaithError(f"The launcher failed: {str(error).strip()}") from None
        for job, result in zip(jobs, results, strict=True):
            if result.status is not JobStatus.COMPLETED:
                log.error("%s: %s", job.title, result._return_value)
