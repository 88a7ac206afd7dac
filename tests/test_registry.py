import json
import sys
from pathlib import Path

import pytest
from support import TINY, run, write

from faith.cli import main
from faith.errors import FaithError
from faith.harness.registry.rows import Registry
from faith.report.results import Results
from faith.runs import building
from faith.tasks.benchmark import STOCK_IDS

ROW = """\
di:
  trained:
    mine:
      label: 2 × λ
      method: faith
      safety: {strength: 1e4}
"""


@pytest.mark.parametrize("name", Registry().rows)
def test_every_row_builds(name, assets):
    config = Registry().resolve(name)
    building.check_training_fits(config)
    if budget := {"di": 2000 * 128 * 32, "car": 1000 * 32 * 32}.get(name.partition("/")[0]):
        fewer = budget // 2 if config.shield["_target_"] == "checked-filter" else 0
        assert config.env_steps in (0, budget, fewer), "no baseline gets fewer steps than FAITH"
    elif (task := name.partition("/")[0]) in STOCK_IDS:
        assert config.env_steps == Registry().resolve(f"{task}/faith").env_steps
        assert config.env_steps <= (10e6 if task == "point-goal" else 3e6)


@pytest.mark.parametrize("name", ["g1-walk/faith", "g1-push/faith", "g1/faith"])
def test_a_humanoid_trains_long_after_its_walker(name):
    lineage = Registry().lineage(name)[:-1]
    assert sum(Registry().resolve(row.name).env_steps for row in lineage) >= 30e6


@pytest.mark.parametrize(("table", "count"), [("table3", 14), ("table4", 9)])
def test_tables_have_the_papers_rows(table, count):
    registry = Registry()
    rows = {name for name, row in registry.rows.items() if table in row.tables}
    rows.discard("car/faith-checked")  # which stands beside the paper's rows
    assert len(rows) == count
    assert rows == set(registry.read("claims")["numbers"][table]["rows"])


@pytest.mark.parametrize(("env", "base"), [("di", "faith-literal"), ("car", "faith")])
def test_an_ablation_differs_from_faith_in_its_own_setting_alone(env, base):
    registry = Registry()
    ablation = registry.resolve(f"{env}/lambda-half", ["safety.lambda_scale=1"])
    assert ablation.training_settings() == registry.resolve(f"{env}/{base}").training_settings()


@pytest.mark.parametrize(
    ("newline", "encoding"),
    [("\n", "utf-8"), ("\r\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")],
)
def test_a_users_row_joins_the_registry_however_it_was_saved(newline, encoding):
    write("experiments/rows/mine.yaml", ROW.replace("\n", newline), encoding)
    registry = Registry()
    assert registry.row("di/mine").label == "2 × λ"
    assert registry.resolve("di/mine").safety.strength == 10000
    assert "di/faith" in registry.rows


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (("strength", "strenght"), "Did you mean 'safety.strength'"),
        (("label", "lable"), "Did you mean 'label'"),
        (("method: faith", "method: fiath"), "Did you mean 'faith'"),
        (("method: faith", "tuned: none"), "needs `method`"),
        (("1e4", "high"), "safety.strength"),
        (("1e4}", "1e4"), "mine.yaml is not valid YAML"),
        (("      method", "\tmethod"), "mine.yaml is not valid YAML"),
        (("mine:", "my row; rm:"), "only letters"),
        (("trained", "trianed"), "must hold rows under"),
        (("method: faith", "method: faith\n      method: rcrl"), "duplicate key"),
    ],
)
def test_a_mistake_in_a_row_is_named(mistake, message):
    write("experiments/rows/mine.yaml", ROW.replace(*mistake))
    with pytest.raises(FaithError, match=message):
        Registry().resolve("di/mine")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("trian di/faith", "Did you mean 'train'"),
        ("train di/fath", "Did you mean 'di/faith'"),
        ("train di/faith iteratons=5", "Did you mean 'iterations'"),
        ("train di/faith ppo.learningrate=1", "Did you mean 'ppo.learning_rate'"),
        ("train di/rocbf-3 shield.alpah=1", "Did you mean 'shield.alpha'"),
        ("train di/rocbf-3 +shield.alpah=1", "Did you mean 'alpha'"),
        ("train di/faith iterations", "key=value"),
        ("train di/faith iterations=many", "iterations"),
        ("train di/faith iterations=2.5", "iterations"),
        ("train di/faith seed=1,2", "seed"),
        ("train di/rocbf-3 shield.alpha=fast", "shield.alpha"),
        ("train di/rocbf-3 shield.alpha=-1", "at least 0"),
        ("train di/faith iterations=0", "iterations must be at least 1"),
        ("train di/faith seed=-1", "seed must be"),
        ("train di/faith ppo.gamma=1.5", "below 1"),
        ("train di/faith ppo.learning_rate=nan", "ppo.learning_rate must be"),
        ("train di/faith ppo.hidden=[64,0]", "ppo.hidden must be"),
        ("train di/faith env.dt=0", "env.dt"),
        ("train di/faith num_envs=1 rollout_steps=1", "ppo.minibatches"),
        ("train di/faith device=cuda:99", "is missing"),
        ("train di/faith device=gpu", "device must be"),
        ("train di/faith num_envs=10000000000", "GiB of memory"),
        ("train di/faith num_envs=100000000000000000000000", "memory"),
        ("train di/faith safety.replay.capacity=100000000000", "GiB of memory"),
        ("train di/faith shield.hidden=[1000000,1000000]", "GiB of memory"),
        ("train di/faith evaluation.episodes=100000000000", "GiB of memory"),
        ("train di/faith shield._target_=no.such.Thing", "cannot import"),
        ("train di/fixed-filter", "faith reproduce di/faith"),
        ("evaluate di/faith", "no recorded weights"),
        ("evaluate di/faith seed=1", "--seed"),
        ("export di/faith --out f.onnx safety.margin=1", "cannot change a trained controller"),
        ("evaluate .", "not a run folder"),
        ("report", "no data/record"),
    ],
)
def test_bad_input_is_refused_in_a_line_before_any_work(command, message, capsys):
    assert main(command.split()) == 1
    error = capsys.readouterr().err
    assert message in error
    assert error.count("\n") == 1
    assert not list(Path().iterdir())


@pytest.mark.parametrize("command", ["--help", "list", "show di/faith"])
def test_quick_commands_import_nothing_slow(command, checkout, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = run(*command.split())
    assert done.returncode == 0
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "faith.cli" in imported
    assert not imported & {"torch", "numpy", "wandb", "dvc", "matplotlib"}


@pytest.mark.parametrize(
    ("planted", "message"),
    [({"_target_": "this.d"}, "no experiment names"), ({"dt": "${oc.env:HOME}"}, "interpolation")],
)
def test_a_stored_config_cannot_choose_what_runs(planted, message, capsys):
    assert main(["train", "di/ppo-1", "--out", "run", "iterations=1", *TINY]) == 0
    manifest = json.loads(Path("run/run.json").read_text())
    manifest["config"]["env"] |= planted
    write("run/run.json", json.dumps(manifest))
    assert main(["evaluate", "run"]) == 1
    assert message in capsys.readouterr().err
    assert "this" not in sys.modules


def test_an_override_can_open_a_null_section():
    registry = Registry()
    assert registry.resolve("di/ppo-1", ["ppo.prior.mean=0.5"]).ppo.prior.mean == 0.5
    assert registry.resolve("di/fixed-filter", ["safety={margin: 2}"]).safety.margin == 2
    assert registry.resolve("car/faith", ["ppo.prior={mean: 0}"]).ppo.prior.std == 0.4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("main: A title", "main: Input should be a valid dictionary"),
        ("main: {titel: A}", "Did you mean 'title'"),
        ("main: {per_seed: often}", "main.per_seed"),
        ("main: {common_failure: di/faith}", "main.common_failure"),
        ("main: {paper: {di/faith: 3}}", "main.paper.di/faith"),
        ("main: {paper: {di/faith: {rewrad: 3}}}", "Did you mean 'reward'"),
        ("main: {follows: [di/faith]}", "Unknown key 'main.follows'"),
        ("robustness: {follows: [], episodes: 1}", "robustness.sweeps is missing"),
        ("robustness: {sweeps: {a: {label: A}}}", "robustness.sweeps.a.points"),
        ("../../main: {title: A}", "needs a name of letters"),
        ("/tmp/main: {}", "needs a name of letters"),
    ],
)
def test_a_mistake_in_the_tables_is_named(text, message):
    write("experiments/tables.yaml", text)
    with pytest.raises(FaithError, match=message):
        Results()


def test_a_row_cannot_name_a_table_outside_the_reports():
    write("experiments/rows/mine.yaml", ROW + "      tables: [../../mine]")
    with pytest.raises(FaithError, match="needs a name of letters"):
        Registry().row("di/mine")


def test_the_yaml_and_overrides_of_format_1_mean_what_they_did():
    row = "{source: faith-literal, learn: false, safety: null, evaluation: {audit_episodes: 0}, "
    row += "shield: "
    write(
        "experiments/rows/mine.yaml",
        f"di: {{derived: {{mine: {row}{{_target_: baselines.search.Search, samples: 1025}}}}}}}}",
    )
    registry = Registry()
    assert registry.resolve("di/mine") == registry.resolve("di/search")
    overrides = "+env.physics=isaaclab", "evaluation.study_episodes=3", "teacher=null"
    config = registry.resolve("g1-walk/no-filter", overrides)
    assert (config.env["physics"], config.evaluation.sweep_episodes) == ("isaaclab", 3)
    assert config.start.policy is None
