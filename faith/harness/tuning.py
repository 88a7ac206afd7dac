"""An Optuna study: the highest validation reward among the trials that are safe enough."""

import logging
import statistics
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import optuna
from omegaconf import OmegaConf
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from faith.errors import FaithError
from faith.harness.jobs import Job, JobBoard, WorkerDiedError, worker_threads
from faith.harness.record import files, inputs, provenance
from faith.harness.record.run_folder import RunFolder
from faith.harness.registry.rows import Registry
from faith.learning.config import Checked, setting
from faith.runs import storage
from faith.runs.composing import typed
from faith.runs.config import digest, flatten

log = logging.getLogger(__name__)

FOLDER = Path("data/tuning")
RANDOM_TRIALS = 6


@dataclass
class Range:
    """Either `choices`, or `low` and `high`."""

    low: float = 0.0
    high: float = 0.0
    log: bool = False
    choices: list[Any] = field(default_factory=list)

    def suggest(self, trial: optuna.Trial, key: str) -> Any:
        if self.choices:
            return trial.suggest_categorical(key, self.choices)
        return trial.suggest_float(key, self.low, self.high, log=self.log)

    def holds(self, value: Any) -> bool:
        if self.choices:
            return value in self.choices
        return value is not None and self.low <= value <= self.high


@dataclass
class TuningConfig(Checked):
    """`tuning/ENV.yaml`: one budget and one set of constraints for all methods."""

    trials: int = setting(16, at_least=1)
    seeds: list[int] = setting([100, 101], at_least=0)
    """Trained in turn; after each but the last, a trial below the median is pruned."""
    validation_episodes: int = setting(4096, at_least=1)
    min_safety: float = setting(100.0, at_least=0, at_most=100)
    max_excess_harm: float = setting(0.0, at_least=0)
    spaces: dict[str, Any] = field(default_factory=dict)
    """The search space: a `Range` for each method and dotted key."""

    def shortfalls(self, scores: dict[str, float]) -> dict[str, float]:
        """Positive where a constraint is broken."""
        return {
            "safety": (self.min_safety - scores["safety"]) / 100,
            "excess_harm": scores.get("excess_harm", 0) - self.max_excess_harm,
        }

    def merit(self, scores: dict[str, float]) -> float:
        """Reward, discounted by the shortfalls. It prunes, and ranks trials if none is safe."""
        shortfall = sum(max(value, 0) for value in self.shortfalls(scores).values())
        return scores["reward"] - abs(scores["reward"]) * shortfall


class _Unlocked:
    """The study's folder is locked as a whole; Optuna's own lock file would outlive a kill."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None:
        pass


def _rounded(parameters: dict[str, Any]) -> dict[str, Any]:
    """What is trained is what is written out: values a person can read."""
    return {k: float(f"{v:.4g}") if isinstance(v, float) else v for k, v in parameters.items()}


class Tuning:
    def __init__(self, name: str, overrides: Sequence[str], trials: int | None) -> None:
        self.registry, self.name = Registry(), name
        row = self.registry.row(name)
        where = f"tuning/{row.env}"
        self.config = typed(f"experiments/{where}.yaml", TuningConfig, self.registry.read(where))
        if row.method not in self.config.spaces:
            raise FaithError(f"experiments/{where}.yaml has no search space for {name}.")
        if not self.config.seeds or set(self.config.seeds) & set(row.seeds):
            raise FaithError(f"Tuning needs seeds other than the reported ones, {row.seeds}.")
        self.space = {
            key: typed(f"experiments/{where}.yaml: {key}", Range, span)
            for key, span in self.config.spaces[row.method].items()
        }
        self.trials = trials or self.config.trials
        self.as_declared = not overrides and self.trials >= self.config.trials
        episodes = f"evaluation.validation_episodes={self.config.validation_episodes}"
        self.overrides = [episodes, *overrides]
        self.untuned = self.registry.resolve(name, self.overrides, tuned=False)
        for key, span in self.space.items():
            if not (span.choices or (span.low < span.high and (span.low > 0 or not span.log))):
                raise FaithError(f"{key} needs choices, or low below high (above 0 for log).")
            if any(override.partition("=")[0] == key for override in overrides):
                raise FaithError(f"{key} is searched, so it cannot be overridden.")
            for value in span.choices or (span.low, span.high):
                self.registry.resolve(name, [*self.overrides, f"{key}={value}"], tuned=False)
        self.protocol = asdict(self.config) | {"spaces": self.config.spaces[row.method]}
        self.code_hash = digest(inputs.of_code("select", self.untuned))
        identity = {"config": self.untuned.fingerprint(), "code": self.code_hash}
        self.folder = FOLDER / name / digest(identity | self.protocol | {"trials": None})[:8]

    def _open(self) -> optuna.Study:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        journal = self.folder / "journal.log"
        if journal.exists():  # a kill can leave half a line
            storage.write_bytes(journal, b"".join(journal.read_bytes().rpartition(b"\n")[:2]))
        study = optuna.create_study(
            study_name=self.name,
            storage=JournalStorage(JournalFileBackend(str(journal), _Unlocked())),  # type: ignore[arg-type]
            direction="maximize",
            pruner=optuna.pruners.MedianPruner(n_startup_trials=min(4, self.trials // 2)),
            load_if_exists=True,
        )
        # Seeded by the count, so that a resumed study does not repeat its first draws.
        study.sampler = optuna.samplers.TPESampler(
            n_startup_trials=RANDOM_TRIALS, seed=len(study.trials)
        )
        if not study.trials:
            settings = flatten(asdict(self.untuned))
            study.enqueue_trial(
                {k: settings[k] for k, r in self.space.items() if r.holds(settings[k])}
            )
        for trial in study.get_trials(states=[TrialState.RUNNING]):
            study.tell(trial.number, state=TrialState.FAIL)
            study.enqueue_trial(trial.params)
        return study

    def _run_trial(self, study: optuna.Study, board: JobBoard, lock: threading.Lock) -> None:
        with lock:  # neither the sampler nor Hydra is safe across threads
            trial = study.ask()
            values = _rounded({key: span.suggest(trial, key) for key, span in self.space.items()})
            overrides = [*self.overrides, *(f"{key}={value}" for key, value in values.items())]
            config = self.registry.resolve(self.name, overrides, tuned=False)
        results, state = [], TrialState.COMPLETE
        for step, seed in enumerate(self.config.seeds):
            path = self.folder / "runs" / f"{digest(values)[:8]}-seed{seed}"
            folder = RunFolder(path, f"{self.name}/tuning", replace(config, seed=seed))
            title = f"trial {trial.number} seed {seed}"
            try:
                function = "faith.harness.pipeline.training:train_and_validate"
                job = Job(title, function, {"folder": folder}, trains=True)
                results.append(board.run(job))
            except WorkerDiedError:
                raise
            except FaithError as error:
                log.warning("%s", error)
                trial.set_user_attr("error", str(error))
                study.tell(trial, state=TrialState.FAIL)
                return
            keys = [key for key in ("safety", "reward", "excess_harm") if key in results[0]]
            scores = {key: statistics.fmean(result[key] for result in results) for key in keys}
            trial.report(self.config.merit(scores), step)
            if len(results) < len(self.config.seeds) and trial.should_prune():
                state = TrialState.PRUNED
                break
        trial.set_user_attr("scores", scores)
        for key, shortfall in self.config.shortfalls(scores).items():
            trial.set_constraint(key, shortfall)
        study.tell(trial, scores["reward"] if state == TrialState.COMPLETE else None, state)
        shown = ", ".join(f"{key} {value:.6g}" for key, value in scores.items())
        log.info(
            "trial %d %s: %s; %s left", trial.number, state.name.lower(), shown, board.time_left()
        )

    def run(self, workers: int) -> dict[str, Any]:
        """Spend what is left of the budget, and summarise the study."""
        with storage.exclusive(self.folder):
            study, lock = self._open(), threading.Lock()
            remaining = range(self.trials - len(_spent(study)))
            with (
                JobBoard(self.name, len(remaining) * len(self.config.seeds)) as board,
                worker_threads(workers) as pool,
            ):
                list(pool.map(lambda _: self._run_trial(study, board, lock), remaining))
            return self._summary(_spent(study))

    def _summary(self, trials: list[FrozenTrial]) -> dict[str, Any]:
        history: list[dict[str, Any]] = [
            {
                "state": trial.state.name.lower(),
                "parameters": _rounded(trial.params),
                "meets_constraints": max(trial.constraints.values(), default=1) <= 0,
            }
            | trial.user_attrs
            for trial in trials
        ]
        complete = [index for index, trial in enumerate(history) if trial["state"] == "complete"]
        if not complete:
            raise FaithError(f"No trial of {self.name} completed; see the warnings above.")
        winner = max(
            complete,
            key=lambda i: (
                history[i]["meets_constraints"],
                self.config.merit(history[i]["scores"]),
            ),
        )
        return {
            "experiment": self.name,
            "protocol": self.protocol | {"trials": len(history)},
            "env_steps_per_run": self.untuned.env_steps,
            "code_hash": self.code_hash,
            "commit": provenance.commit(),
            "winner": winner,
            "history": history,
        }

    def publish(self, summary: dict[str, Any]) -> Path:
        """Write the winner. Only a study run as declared goes into the registry and the record."""
        winner = summary["history"][summary["winner"]]
        values = [f"{key}={value}" for key, value in winner["parameters"].items()]
        count = len(summary["history"])
        text = f"# Written by `faith tune {self.name}`: the best of {count} trials.\n"
        if not winner["meets_constraints"]:
            text += "# No trial met the constraints; this one came closest.\n"
            log.warning("No trial met the constraints; the winner is the one that came closest.")
        text += OmegaConf.to_yaml(OmegaConf.from_dotlist(values))
        path = self.folder / "winner.yaml"
        storage.write_text(path, text)
        storage.write_json(self.folder / "summary.json", summary)
        if self.as_declared:
            path = Path("experiments/tuned") / f"{self.name}.yaml"
            storage.write_text(path, text)
            storage.write_json(files.TUNING / f"{self.name}.json", summary)
        return path


def _spent(study: optuna.Study) -> list[FrozenTrial]:
    """Trials that count against the budget: not those a kill cut short, which are run again."""
    return [t for t in study.trials if t.state.is_finished() and _has_outcome(t)]


def _has_outcome(trial: FrozenTrial) -> bool:
    return trial.state != TrialState.FAIL or "error" in trial.user_attrs
