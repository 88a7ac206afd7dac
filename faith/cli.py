"""The `faith` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from faith.errors import FaithError, did_you_mean

if TYPE_CHECKING:
    from faith.report.outcomes import Outcomes
    from faith.report.results import Results

Arguments = argparse.Namespace


def _list(_: Arguments) -> None:
    from faith.harness import record
    from faith.harness.registry import Registry

    registry = Registry()
    width = max(map(len, registry.rows))
    for row in registry.rows.values():
        print(f"{row.name:{width}}  {record.state(row, registry):8}  {row.label}")


def _show(args: Arguments) -> None:
    from omegaconf import OmegaConf

    from faith.harness.registry import Registry

    print(OmegaConf.to_yaml(Registry().resolve(args.name, args.overrides)), end="")


def _train(args: Arguments) -> None:
    from faith.harness.registry import Registry
    from faith.harness.run_folder import RunFolder, default_folder

    registry = Registry()
    config = registry.resolve(args.name, args.overrides)
    folder = RunFolder(args.out or default_folder(args.name, config, registry), args.name, config)

    from faith.harness.jobs import Board
    from faith.harness.training import train

    with Board() as board, board.track(f"{args.name} seed {config.seed}") as progress:
        train(folder, progress, args.out or Path("data"), args.accept_code_change)
    print(folder.weights)


def _evaluate(args: Arguments) -> None:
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


def _play(args: Arguments) -> None:
    from faith.harness import controllers
    from faith.report.figures.paths import animate, require_gif

    controller = controllers.find(args.name, args.seed, args.overrides)[0]
    default = Path("data/play", f"{controller.name}-seed{controller.config.seed}.gif")
    require_gif(out := args.out or default)

    from faith.harness.assemble import load_agent
    from faith.harness.evaluating import Evaluator

    agent = load_agent(controller.config, controller.weights)
    arrays = Evaluator(controller.config).probe(agent, args.episode)
    animate(controller.name, arrays, controller.method, out)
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


def _compare(args: Arguments) -> None:
    from faith.report.compare import differences
    from faith.report.results import Results

    overrides = [word for word in args.names if "=" in word and not Path(word).is_dir()]
    if len(names := [word for word in args.names if word not in overrides]) < 2:
        raise FaithError("Name at least two experiments or run folders.")
    results = Results()
    print(differences([_outcomes(name, overrides, results) for name in names]).text())


def _export(args: Arguments) -> None:
    from faith.harness import controllers

    controller = controllers.find(args.name, args.seed, args.overrides)[0]

    from faith.harness.exporting import export

    export(controller, args.out)
    print(args.out)


def _deploy(args: Arguments) -> None:
    from faith.harness.deploying import deploy
    from faith.report.tables import deployed

    print(deployed(deploy(args.file, args.episodes, _workers(args))).text())


def _report(args: Arguments) -> None:
    from faith.report.render import render

    print(f"Rendered {render(figures_only=args.figures)}/")


def _verify(_: Arguments) -> None:
    from faith.report.verify import verify

    listing, lost = verify()
    print(listing)
    if lost:
        raise FaithError("\n".join(["Claims that held no longer do.", *lost]))


def _dashboard(args: Arguments) -> None:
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


def _tune(args: Arguments) -> None:
    from faith.harness.tuning import Study

    study = Study(args.name, args.overrides, args.trials)
    summary = study.run(_workers(args))
    print(study.publish(summary))

    from faith.report.figures import studies, style

    style.save(studies.histories([summary]), study.folder / "history.png")
    print(study.folder / "history.png")


def _assets(args: Arguments) -> None:
    from faith.harness.fetching import FOLDER, fetch

    fetch(args.robot, args.teacher)
    print(FOLDER)


def _reproduce(args: Arguments) -> None:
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


def _init(args: Arguments) -> None:
    from faith.harness.scaffold import init

    print(*init(args.folder), sep="\n")
    print("\nThere, edit problem.py. Then run `faith check task` and `faith reproduce`.")


def _check(args: Arguments) -> None:
    from faith.api.checks import mistakes
    from faith.harness.checking import named

    if found := mistakes(named(args.name)):
        raise FaithError("\n- ".join([f"{args.name} needs mending.", *found]))
    print(f"{args.name}: none of the usual mistakes was found.")


def _stage(args: Arguments) -> None:
    from faith.harness.pipeline import run_stage

    names = run_stage(args.stage, args.name, _workers(args))
    if args.stage not in ("train", "select", "common-failure"):
        from faith.report.dashboard import log_experiment

        for name in names:
            log_experiment(name)


def _workers(args: Arguments) -> int:
    from faith.cores import cores

    return args.jobs or cores()


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number above 0, not {text}")
    return int(text)


def _commands() -> dict[str, argparse.ArgumentParser]:
    commands = {}

    def command(
        run: Callable[[Arguments], None], purpose: str, name: str | None = None, jobs: bool = False
    ) -> argparse.ArgumentParser:
        title = run.__name__.lstrip("_")
        parser = commands[title] = argparse.ArgumentParser(f"faith {title}", description=purpose)
        parser.set_defaults(run=run)
        if name:
            parser.add_argument("name", help=name)
            parser.add_argument(
                "overrides", nargs="*", default=[], metavar="key=value", help="Hydra overrides"
            )
        if jobs:
            parser.add_argument(
                "--jobs",
                type=_positive,
                default=os.environ.get("FAITH_JOBS"),
                help="runs at once (default: FAITH_JOBS, or one a core)",
            )
        return parser

    experiment, trained = "an experiment, such as di/faith", "an experiment or a run folder"
    command(_list, "List the experiments and the state of their records.")
    command(_show, "Print an experiment's resolved config.", experiment)

    train = command(_train, "Train one run, or resume it.", experiment)
    train.add_argument("--out", type=Path, metavar="DIR", help="default: under data/runs")
    train.add_argument(
        "--accept-code-change",
        action="store_true",
        help="carry on a run that other learning code began; its provenance will say so",
    )

    evaluate = command(_evaluate, "Score a trained controller on the evaluation starts.", trained)
    evaluate.add_argument("--seed", type=int, help="default: every reported seed")
    evaluate.add_argument("--plot", type=Path, metavar="FILE", help="draw its paths (.png, .pdf)")

    play = command(_play, "Animate a trained controller's episodes.", trained)
    play.add_argument("--seed", type=int, help="default: the first reported seed")
    play.add_argument("--episode", type=int, help="humanoid: which evaluation episode, from 0")
    play.add_argument("--out", type=Path, metavar="FILE.gif", help="default: under data/play")

    compare = command(_compare, "Paired differences from the first, on the same starts.")
    compare.add_argument(
        "names", nargs="+", metavar="NAME", help="experiments or run folders, then any key=value"
    )

    export = command(_export, "Write a trained controller as ONNX.", trained)
    export.add_argument("--seed", type=int, help="default: the first reported seed")
    export.add_argument("--out", type=Path, metavar="FILE", required=True)

    deploy = command(_deploy, "Run a humanoid export's control loop against MuJoCo.", jobs=True)
    deploy.add_argument("file", type=Path, metavar="FILE.onnx", help="from `faith export`")
    deploy.add_argument("--episodes", type=_positive, default=32, help="default: 32")

    report = command(_report, "Render the page, tables and figures from the record.")
    report.add_argument("--figures", action="store_true", help="the figures alone")
    command(_verify, "Judge the paper's claims; fail if one that held no longer does.")

    dashboard = command(_dashboard, "Build W&B runs from the record, and browse them.")
    dashboard.add_argument(
        "--sync", metavar="ENTITY", help="upload them to this W&B account, and create the dashboard"
    )

    tune = command(_tune, "Search an experiment's settings, or resume.", experiment, jobs=True)
    tune.add_argument("--trials", type=_positive, help="default: the declared budget")

    assets = command(_assets, "Fetch the humanoid's model and teacher from their pinned wheels.")
    for option, kind in (("--robot", "MJCF"), ("--teacher", "ONNX")):
        assets.add_argument(
            option, type=Path, metavar="PATH", help=f"its wheel, or your own {kind}"
        )

    reproduce = command(_reproduce, "Train, select, evaluate and render.", jobs=True)
    reproduce.add_argument(
        "targets",
        nargs="*",
        help="tables or experiments (default: all), then any hydra/launcher=NAME",
    )
    reproduce.add_argument("--quick", action="store_true", help="a small budget, in data/quick")

    init = command(_init, "Start a study of your own problem.")
    init.add_argument("folder", type=Path, nargs="?", default=Path(), help="default: this one")
    check = command(_check, "Look for the usual mistakes in an environment and its h.")
    check.add_argument("name", metavar="ENV", help="a task, an experiment, or module.problem")

    stage = command(_stage, "Run one stage of the pipeline for one experiment.", jobs=True)
    follow_ups = "stock", "isaaclab", "deployment", "robustness"
    stage.add_argument(
        "stage", choices=["train", "select", "evaluate", "common-failure", *follow_ups]
    )
    stage.add_argument(
        "name",
        nargs="?",
        help=f"{experiment}; for common-failure, a table; the last three need none",
    )
    return commands


def main(argv: Sequence[str] | None = None) -> int:
    commands = _commands()
    name, *rest = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in ("-h", "--help"):
        print("usage: faith COMMAND [--help] ...\n")
        print("\n".join(f"  {title:10} {p.description}" for title, p in commands.items()))
        return 0
    try:
        if name not in commands:
            raise FaithError(f"Unknown command '{name}'.{did_you_mean(name, commands)}")
        args = commands[name].parse_intermixed_args(rest)

        from faith.harness.console import show_messages

        show_messages()
        # A study's own modules. They come last, so that they shadow no library.
        if name == "check" or Path("experiments").is_dir():
            sys.path.append(str(Path.cwd()))
        args.run(args)
    except (FaithError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. The same command resumes.", file=sys.stderr)
        return 130
    return 0
