import os
import shutil
import sys
from pathlib import Path

import pytest
import torch
from support import TINY, TINY_FAITH, iterate, make_trainer, run

from faith.envs.padding import Padded
from faith.learning import accelerate, torch_internals
from faith.learning.accelerate import Accelerator
from faith.learning.torch_internals import trace
from faith.runs.torch_settings import precision

needs_compiler = pytest.mark.skipif(not shutil.which("c++"), reason="no C++ compiler")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
# Preconditioning is left off where runs are compared: its eigenbases amplify rounding.
SHORT = *TINY_FAITH, "iterations=10", "safety.precondition=false"


def test_tracing_changes_no_state():
    counters = torch.zeros(2)
    graph, tensors, _ = trace(lambda: counters.add_(1).mul_(2))
    assert counters.tolist() == [0, 0]
    graph(*tensors)
    assert counters.tolist() == [2, 2]


@pytest.mark.parametrize("fast_matmul", [False, True])
def test_wide_products_are_rounded_to_bfloat16_only_where_that_is_allowed(fast_matmul, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    left, right, product = torch.full((96, 96), 1 + 2**-10), torch.eye(96), torch.zeros(96, 96)
    with precision(fast_matmul):
        graph, tensors, _ = trace(lambda: product.copy_(left.clone() @ right), for_cpu=True)
    graph(*tensors)
    assert product.unique().tolist() == [1 if fast_matmul else 1 + 2**-10]


@pytest.mark.parametrize("name", ["di/faith", "di/faith-literal", "di/rcrl"])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_replayed_steps_are_the_eager_steps(name, device):
    """Tracing is what could freeze a value that should change, on a CPU or a GPU."""
    sizes = [*(TINY_FAITH if "faith" in name else TINY), "iterations=10", f"device={device}"]
    eager = iterate(make_trainer(name, *sizes)).snapshot()
    replaying = Accelerator(device, enabled=False, replay=True)
    traced = iterate(make_trainer(name, *sizes, accelerate=replaying)).snapshot()
    torch.testing.assert_close(traced, eager, atol=0, rtol=0)
    assert replaying.replay


@pytest.mark.parametrize("shape", [(9, 3, 8), (2, 9, 8), (9, 8, 1), (9, 8, 7)])
def test_thin_products_are_rewritten_to_the_same_values(shape):
    left, right, product = (torch.randn(shape[a], shape[b]) for a, b in ((0, 1), (1, 2), (0, 2)))
    graph, tensors, products = trace(lambda: product.copy_(left @ right), for_cpu=True)
    graph(*tensors)
    torch.testing.assert_close(product, left @ right)
    assert products == [9 * 8 * 7] * (shape == (9, 8, 7))


def test_large_products_stay_exact_whichever_library_takes_them():
    left, product = torch.randn(256, 256), torch.zeros(256, 256)

    def step():
        torch.mm(left, left, out=product)

    accelerate._through_onednn(step)() if accelerate._onednn_is_quicker([256**3]) else step()
    torch.testing.assert_close(product.double(), left.double() @ left.double(), atol=1e-3, rtol=0)
    assert not accelerate._onednn_is_quicker([256**3, *[8] * 99])


@pytest.mark.parametrize(
    ("name", "device"),
    [  # FAITH's steps take minutes to compile on a CPU
        pytest.param("di/gtcbf", "cpu", marks=needs_compiler),
        pytest.param("di/faith", "cuda", marks=needs_gpu),
    ],
)
@pytest.mark.slow
def test_accelerated_training_matches_eager_resumes_and_is_cached(name, device, monkeypatch):
    monkeypatch.setenv("FAITH_CACHE", str(Path("cache").absolute()))
    settings = *(SHORT if "faith" in name else [*TINY, "iterations=10"]), f"device={device}"

    def accelerated(*overrides):
        return make_trainer(name, *settings, *overrides, accelerate=compiling)

    compiling = Accelerator(device)
    whole = iterate(accelerated()).snapshot()
    eager = iterate(make_trainer(name, *settings)).snapshot()
    for part in ("env.state", "agent.policy.mean.layers.1"):
        torch.testing.assert_close(whole[part], eager[part], atol=1e-3, rtol=0)
    built = sorted(Path("cache").glob("*.so"))
    assert compiling.enabled and len(built) == (3 if device == "cpu" else 0)

    halfway = iterate(accelerated(), 5).snapshot()
    resumed = accelerated()
    resumed.restore(halfway)
    torch.testing.assert_close(iterate(resumed, 5).snapshot(), whole, atol=0, rtol=0)

    iterate(accelerated("seed=1", "ppo.clip=0.1", "ppo.learning_rate=0.01"))
    assert sorted(Path("cache").glob("*.so")) == built


@pytest.mark.parametrize(
    "device", [pytest.param("cpu", marks=needs_compiler), pytest.param("cuda", marks=needs_gpu)]
)
def test_a_compiled_step_reads_a_column_of_a_table(device):
    column, result = torch.arange(6.0, device=device).view(3, 2)[:, 1], torch.zeros(3).to(device)
    compiling = Accelerator(device)
    compiling(lambda: result.add_(column))()
    assert result.tolist() == [1, 3, 5] and compiling.enabled


@needs_compiler
@pytest.mark.slow
def test_a_compiled_step_draws_into_columns_of_a_table():
    result = torch.zeros(16, 3)

    def step():
        left, right = torch.empty_like(result).split(2, dim=1)
        result.copy_(torch.cat([left.uniform_(1, 2), right.uniform_(3, 4)], dim=1))

    (compiling := Accelerator())(step)()
    assert result.floor().tolist() == [[1, 1, 3]] * 16 and compiling.enabled


def test_a_machine_without_a_compiler_still_trains():
    bare = os.environ | {"CXX": "no-such-compiler", "FAITH_CACHE": "cache"}
    compiled = "iterations=2", "runtime.compile=true"
    done = run("train", "di/gtcbf", "--out", "run", *TINY, *compiled, env=bare)
    assert done.returncode == 0, done.stderr
    assert "uncompiled" in done.stderr
    assert Path("run/weights.safetensors").is_file()


def test_a_damaged_library_is_named_and_compiled_again_before_it_is_loaded(monkeypatch, caplog):
    loaded, counter = [], torch.zeros(2)
    monkeypatch.setenv("FAITH_CACHE", "cache")
    monkeypatch.setattr(torch_internals, "compile_library", lambda *a: a[-1].write_text("whole"))
    monkeypatch.setattr(
        torch_internals, "load_library", lambda path, _: lambda: loaded.append(path.read_text())
    )
    Accelerator()(lambda: counter.add_(1))()
    (library,) = Path("cache").glob("*.so")
    library.write_text("who")
    Accelerator()(lambda: counter.add_(1))()
    assert f"{library} is damaged" in caplog.text and loaded == ["whole", "whole"]


def test_a_torch_whose_private_parts_have_moved_trains_uncompiled(monkeypatch):
    monkeypatch.delattr("faith.learning.torch_internals")
    monkeypatch.setitem(sys.modules, "faith.learning.torch_internals", None)
    accelerator, counter = Accelerator(), torch.zeros(())
    accelerator(lambda: counter.add_(1))()
    assert counter == 1 and not accelerator.enabled


def test_a_padded_function_draws_no_more_at_its_first_call():
    padded = Padded(lambda rows: [torch.rand_like(rows)], 4, lambda step: step)
    draws = []
    for _ in range(2):
        torch.manual_seed(0)
        draws.append(padded(torch.zeros(3))[0].clone())
    assert torch.equal(*draws)
