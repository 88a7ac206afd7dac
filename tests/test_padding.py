import pytest
import torch

from faith.envs.padding import Padded
from faith.learning.accelerate import Accelerator
from faith.tasks.g1.avoid import Avoid


def test_any_number_of_rows_gives_the_function_s_own_result():
    replaying = Accelerator(enabled=False, replay=True)
    padded = Padded(lambda a, b: [a.sum(1) * b], 4, replaying)
    for rows in (2, 4, 1, 5):
        a, b = torch.ones(rows, 3), torch.arange(rows).float()
        assert padded(a, b)[0].tolist() == [3 * row for row in range(rows)]
    assert replaying.replay


@pytest.mark.usefixtures("assets")
def test_the_humanoid_steps_alike_when_accelerated_and_across_restarts():
    def steps(accelerator):
        torch.manual_seed(0)
        env = Avoid(3, horizon=3)
        if accelerator:
            env.accelerate(accelerator)
        env.reset(stagger=True)
        action = torch.zeros(3, env.action_size)
        return [(env.step(action), env.observe()[0].clone()) for _ in range(4)]

    replaying = Accelerator(enabled=False, replay=True)
    torch.testing.assert_close(steps(replaying), steps(None), atol=1e-3, rtol=1e-3)
    assert replaying.replay
