"""What each subcommand does. Each imports what it needs, so that `--help` is instant."""

import argparse
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faith.errors import FaithError, did_you_mean
from faith.runs.task import tasks

if TYPE_CHECKING:
    from faith.harness.record.files import Evaluated
    from faith.report.figures.views import View
    from faith.report.outcomes import Outcomes
    from faith.report.results import Results
    from faith.runs.config import Experiment
    from faith.runs.stored import StoredRun

Arguments = argparse.Namespace


def run_list(_: Arguments) -> None:
    from faith.harness.record.stages import state
    from faith.harness.registry.rows import Registry

    registry = Registry()
    width = max(map(len, registry.rows))
    for row in registry.rows.values():
        print(f"{row.name:{width}}  {state(row, registry):8}  {row.label}")


def run_show(args: Arguments) -> None:
    from omegaconf import OmegaConf

    from faith.harness.registry.rows import Registry

    print(OmegaConf.to_yaml(Registry().resolve(args.name, args.overrides)), end="")


def run_train(args: Arguments) -> None:
    from faith.harness.record.run_folder import RunFolder, default_folder
    from faith.harness.registry.rows import Registry
    from faith.runs.config import refuse_unread

    registry = Registry()
    config = registry.resolve(args.name, args.overrides)
    refuse_unread((each.lstrip("+~").partition("=")[0] for each in args.overrides), config.unread())
    folder = RunFolder(args.out or default_folder(args.name, config, registry), args.name, config)

    from faith.harness.pipeline.training import train, warn_if_unsafe
    from faith.runs.progress import Board

    with Board() as board, board.track(f"{args.name} seed {config.seed}") as progress:
        train(folder, progress, args.out or Path("data"), args.accept_code_change)
        warn_if_unsafe(folder)
    print(folder.weights)


def _view(run: "StoredRun", arrays: dict[str, Any]) -> tuple["View", str | None]:
    """The task's view of these arrays, and the experiment's method, which decides the colour."""
    from faith.harness.registry.rows import Registry
    from faith.report.presentation import presentation_of
    from faith.runs.components import task_of

    if not (view := presentation_of(task_of(run.config)).view(arrays)):
        raise FaithError("This task has no view of what its evaluation.probe gives.")
    registry = Registry()
    return view, registry.method(run.name) if run.name in registry.rows else None


def _evaluated(run: "StoredRun") -> tuple[dict[str, float], "Evaluated"]:
    from faith.harness.pipeline.steps import as_recorded
    from faith.runs.building import load_agent
    from faith.runs.evaluator import Evaluator

    evaluator = Evaluator(run.config)
    episodes, scores, _ = evaluator.evaluate(load_agent(run.config, run.weights))
    return scores, as_recorded(evaluator, episodes)


def run_evaluate(args: Arguments) -> None:
    from faith.harness.record import common_failure, lookup
    from faith.harness.registry.rows import Registry

    found = lookup.find(args.name, args.seed, args.overrides)

    from faith.report.tables import scores_by_seed
    from faith.runs.progress import Board

    scores = {}
    with Board() as board, board.track(args.name) as progress:
        for index, run in enumerate(found):
            progress(index / len(found))
            measured, rows = _evaluated(run)
            subset = common_failure.among(rows, run.name, Registry())
            scores[run.config.seed] = measured | common_failure.scores(rows, subset)
    print(scores_by_seed(scores).text())
    if args.plot:
        from faith.report.figures import style
        from faith.runs.building import load_agent
        from faith.runs.evaluator import Evaluator

        name, config, weights = found[0]
        view, method = _view(found[0], Evaluator(config).probe(load_agent(config, weights)))
        style.save(view.still(name, style.colour(method)), args.plot)
        print(args.plot)


def run_play(args: Arguments) -> None:
    from faith.harness.record import lookup
    from faith.runs.components import task_of
    from faith.runs.gif import gif_path, write_gif

    run = lookup.find(args.name, args.seed, args.overrides)[0]
    if args.live:
        if not ((task := task_of(run.config)) and task.live):
            raise FaithError(f"{run.name} has no live viewer. Without --live, it is filmed.")
        task.load(task.live)(run, args.episode or 0)
        return
    out = gif_path(args.out or Path("data/play", f"{run.name}-seed{run.config.seed}.gif"))

    from faith.runs.building import load_agent
    from faith.runs.evaluator import Evaluator

    agent, evaluator = load_agent(run.config, run.weights), Evaluator(run.config)
    if evaluator.problem and not run.config.evaluation.probe:
        write_gif(out, *evaluator.film(agent, args.episode or 0))
    else:
        from faith.report.figures.paths import animate

        animate(run.name, *_view(run, evaluator.probe(agent, args.episode)), out)
    print(out)


def _outcomes(name: str, overrides: list[str], results: "Results") -> "Outcomes":
    """An experiment's episodes: from the record if it has them, and otherwise evaluated now."""
    from faith.harness.record import lookup
    from faith.report.outcomes import Outcomes

    found = lookup.find(name, None, overrides)
    if name in results.registry.rows and not overrides and results.of(name).by_seed:
        return results.of(name).outcomes
    return Outcomes(name, [_evaluated(run)[1] for run in found])


def run_compare(args: Arguments) -> None:
    from faith.report.compare import differences
    from faith.report.results import Results

    overrides = [word for word in args.names if "=" in word and not Path(word).is_dir()]
    if len(names := [word for word in args.names if word not in overrides]) < 2:
        raise FaithError("Name at least two experiments or run folders.")
    results = Results()
    print(differences([_outcomes(name, overrides, results) for name in names]).text())


def run_export(args: Arguments) -> None:
    from faith.harness.record import lookup

    run = lookup.find(args.name, args.seed, args.overrides)[0]
    if args.bundle:
        from faith.tasks.g1.bundling import write_bundle

        write_bundle(run, args.bundle)
    else:
        from faith.runs.export import export_run

        export_run(run, args.out)
    print(args.bundle or args.out)


def run_deploy(args: Arguments) -> None:
    from faith.tasks.g1.deploying import deploy
    from faith.tasks.g1.tables import deployed

    print(deployed(deploy(args.file, args.episodes, _workers(args))).text())


def run_report(args: Arguments) -> None:
    from faith.report.render import render

    print(f"Rendered {render(figures_only=args.figures)}/")


def run_verify(_: Arguments) -> None:
    from faith.report.claims.verify import verify

    listing, lost = verify()
    print(listing)
    if lost:
        raise FaithError("\n".join(["Claims that held no longer do.", *lost]))


def run_dashboard(args: Arguments) -> None:
    from faith.report import dashboard
    from faith.report.render import require_record
    from faith.report.results import Results
    from faith.runs.progress import Board

    require_record()
    results = Results()
    seeds = [(result, found) for result in results.all.values() for found in result.records]
    with Board() as board, board.track("W&B runs from the record") as progress:
        dashboard.log_report(results)
        for done, (result, found) in enumerate(reversed(seeds)):  # the browser lists newest first
            progress(done / len(seeds))
            dashboard.log_seed(result, found, "offline")
    print(dashboard.RUNS)
    if args.sync:
        print(dashboard.sync(results, args.sync))
    elif sys.stdout.isatty():
        dashboard.browse()


def run_tune(args: Arguments) -> None:
    from faith.harness.tuning import Tuning

    search = Tuning(args.name, args.overrides, args.trials)
    summary = search.run(_workers(args))
    print(search.publish(summary))

    from faith.report.figures import style, tuning

    style.save(tuning.histories([summary]), search.folder / "history.png")
    print(search.folder / "history.png")


def run_assets(args: Arguments) -> None:
    from faith.harness.pipeline.assets import fetch

    for task in tasks().values():
        fetch(task, vars(args))
        print(*{asset.path.parent for asset in task.assets}, end="\n" * bool(task.assets))


def run_install_stock(args: Arguments) -> None:
    from faith.envs.stock import installing

    installing.install(args.python)
    print(installing.folder())


def run_reproduce(args: Arguments) -> None:
    from faith.harness.pipeline.reproduce import reproduce

    def publish(names: list[str]) -> None:
        from faith.report.dashboard import log_experiment
        from faith.report.render import render

        for name in names:
            log_experiment(name)
        render()

    targets = reproduce(args.targets, _workers(args), args.quick, publish)

    from faith.report.render import summary

    print(summary(targets))


def run_init(args: Arguments) -> None:
    from faith.harness.scaffold import init

    print(*init(args.folder), sep="\n")
    print("\nThere, edit problem.py. Then run `faith check task` and `faith reproduce`.")


def _config_named(name: str) -> "Experiment":
    """The config of a task, of an experiment, or of `module.name` of a Problem or Env."""
    from faith.harness.registry.rows import Registry

    registry = Registry()
    envs = {row.env for row in registry.rows.values()}
    if name in registry.rows:
        return registry.resolve(name)
    if name in envs:
        return registry.compose([f"env/{name}"])
    if "." in name:
        return registry.compose([], {"env": {"_target_": re.sub(r"(\.py)?:|/", ".", name)}})
    hint = did_you_mean(name, [*envs, *registry.rows])
    raise FaithError(
        f"'{name}' is no task, no experiment, and no module.name of a faith.Problem.{hint}"
    )


def run_check(args: Arguments) -> None:
    from faith.api.checks import COPIES, mistakes
    from faith.runs.building import env_maker

    config = _config_named(args.name)
    if found := mistakes(env_maker(config.env), min(config.num_envs, COPIES)):
        raise FaithError("\n- ".join([f"{args.name} needs mending.", *found]))
    print(f"{args.name}: none of the usual mistakes was found.")


def run_stage(args: Arguments) -> None:
    from faith.harness.pipeline.reproduce import run_stage

    names = run_stage(args.stage, args.name, _workers(args), always=not args.if_stale)
    for name in names if args.stage not in ("train", "select") else ():
        from faith.report.dashboard import log_experiment

        log_experiment(name)


def _workers(args: Arguments) -> int:
    from faith.machine import cores

    return args.jobs or cores()
