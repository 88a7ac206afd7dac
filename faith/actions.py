"""What each subcommand does. Each imports what it needs, so that `--help` is instant."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from faith.errors import FaithError

if TYPE_CHECKING:
    from faith.report.outcomes import Outcomes
    from faith.report.results import Results

Arguments = argparse.Namespace


def run_list(_: Arguments) -> None:
    from faith.harness import record
    from faith.harness.registry import Registry

    registry = Registry()
    width = max(map(len, registry.rows))
    for row in registry.rows.values():
        print(f"{row.name:{width}}  {record.state(row, registry):8}  {row.label}")


def run_show(args: Arguments) -> None:
    from omegaconf import OmegaConf

    from faith.harness.registry import Registry

    print(OmegaConf.to_yaml(Registry().resolve(args.name, args.overrides)), end="")


def run_train(args: Arguments) -> None:
    from faith.harness.registry import Registry
    from faith.harness.run_folder import RunFolder, default_folder
    from faith.harness.schema import refuse_unread

    registry = Registry()
    config = registry.resolve(args.name, args.overrides)
    refuse_unread((each.lstrip("+~").partition("=")[0] for each in args.overrides), config.unread())
    folder = RunFolder(args.out or default_folder(args.name, config, registry), args.name, config)

    from faith.harness.jobs import Board
    from faith.harness.training import train, warn_if_unsafe

    with Board() as board, board.track(f"{args.name} seed {config.seed}") as progress:
        train(folder, progress, args.out or Path("data"), args.accept_code_change)
        warn_if_unsafe(folder)
    print(folder.weights)


def run_evaluate(args: Arguments) -> None:
    from faith.harness import controllers

    found = controllers.find(args.name, args.seed, args.overrides)

    from faith.harness import common_failure
    from faith.harness.assemble import load_agent
    from faith.harness.evaluating import Evaluator
    from faith.harness.jobs import Board
    from faith.harness.registry import Registry
    from faith.report.tables import scores_by_seed

    scores = {}
    with Board() as board, board.track(args.name) as progress:
        for index, controller in enumerate(found):
            progress(index / len(found))
            evaluator = Evaluator(controller.config)
            agent = load_agent(controller.config, controller.weights)
            episodes, measured, _ = evaluator.evaluate(agent)
            rows = evaluator.rows(episodes)
            subset = common_failure.among(rows, controller.name, Registry())
            scores[controller.config.seed] = measured | common_failure.scores(rows, subset)
            if args.plot and index == 0:
                from faith.report.figures.paths import plot_controller

                arrays = evaluator.probe(agent)
                plot_controller(controller.name, arrays, controller.method, args.plot)
    print(scores_by_seed(scores).text())
    if args.plot:
        print(args.plot)


def run_play(args: Arguments) -> None:
    from faith.harness import controllers
    from faith.harness.gif import gif_path, write_gif

    controller = controllers.find(args.name, args.seed, args.overrides)[0]
    default = Path("data/play", f"{controller.name}-seed{controller.config.seed}.gif")
    out = gif_path(args.out or default)

    from faith.harness.assemble import load_agent
    from faith.harness.evaluating import Evaluator

    agent = load_agent(controller.config, controller.weights)
    evaluator = Evaluator(controller.config)
    if evaluator.problem and not controller.config.evaluation.probe:
        write_gif(out, *evaluator.film(agent, args.episode or 0))
    else:
        from faith.report.figures.paths import animate

        animate(controller.name, evaluator.probe(agent, args.episode), controller.method, out)
    print(out)


def _outcomes(name: str, overrides: list[str], results: "Results") -> "Outcomes":
    """From the record if it has them; otherwise the controller is evaluated now."""
    from faith.harness import controllers
    from faith.report.outcomes import Outcomes

    found = controllers.find(name, None, overrides)
    if name in results.registry.rows and not overrides and results.of(name).by_seed:
        return results.of(name).outcomes

    from faith.harness.evaluating import episode_rows

    return Outcomes(name, [episode_rows(each.config, each.weights) for each in found])


def run_compare(args: Arguments) -> None:
    from faith.report.compare import differences
    from faith.report.results import Results

    overrides = [word for word in args.names if "=" in word and not Path(word).is_dir()]
    if len(names := [word for word in args.names if word not in overrides]) < 2:
        raise FaithError("Name at least two experiments or run folders.")
    results = Results()
    print(differences([_outcomes(name, overrides, results) for name in names]).text())


def run_export(args: Arguments) -> None:
    from faith.harness import controllers

    controller = controllers.find(args.name, args.seed, args.overrides)[0]

    from faith.harness.bundling import write_bundle
    from faith.harness.exporting import export

    write, path = (write_bundle, args.bundle) if args.bundle else (export, args.out)
    write(controller, path)
    print(path)


def run_deploy(args: Arguments) -> None:
    from faith.harness.deploying import deploy
    from faith.report.tables import deployed

    print(deployed(deploy(args.file, args.episodes, _workers(args))).text())


def run_report(args: Arguments) -> None:
    from faith.report.render import render

    print(f"Rendered {render(figures_only=args.figures)}/")


def run_verify(_: Arguments) -> None:
    from faith.report.verify import verify

    listing, lost = verify()
    print(listing)
    if lost:
        raise FaithError("\n".join(["Claims that held no longer do.", *lost]))


def run_dashboard(args: Arguments) -> None:
    from faith.harness.jobs import Board
    from faith.report import dashboard
    from faith.report.render import require_record
    from faith.report.results import Results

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
    from faith.harness.tuning import Study

    study = Study(args.name, args.overrides, args.trials)
    summary = study.run(_workers(args))
    print(study.publish(summary))

    from faith.report.figures import studies, style

    style.save(studies.histories([summary]), study.folder / "history.png")
    print(study.folder / "history.png")


def run_assets(args: Arguments) -> None:
    from faith.harness.fetching import FOLDER, fetch

    fetch(args.robot, args.teacher)
    print(FOLDER)


def run_reproduce(args: Arguments) -> None:
    from faith.harness.pipeline import reproduce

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


def run_check(args: Arguments) -> None:
    from faith.api.checks import mistakes
    from faith.harness.checking import named

    if found := mistakes(named(args.name)):
        raise FaithError("\n- ".join([f"{args.name} needs mending.", *found]))
    print(f"{args.name}: none of the usual mistakes was found.")


def run_stage(args: Arguments) -> None:
    from faith.harness import stages

    names = stages.run_stage(args.stage, args.name, _workers(args))
    if args.stage not in ("train", "select", "common-failure"):
        from faith.report.dashboard import log_experiment

        for name in names:
            log_experiment(name)


def _workers(args: Arguments) -> int:
    from faith.machine import cores

    return args.jobs or cores()
