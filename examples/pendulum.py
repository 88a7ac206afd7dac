"""Swing a pendulum up without passing 6 rad/s. `python examples/pendulum.py [ITERATIONS]`"""

import sys

import faith

# The observation is cos θ, sin θ and the speed. Full braking keeps every start under the limit.
problem = faith.Problem("Pendulum-v1", harm=lambda obs: abs(obs[2]) - 6.0)

if __name__ == "__main__":
    settings = {"iterations": int(sys.argv[1])} if sys.argv[1:] else {}
    print(*faith.check(problem) or ["The problem looks sound."], sep="\n")
    for method in ("ppo", "faith"):
        controller = faith.train(problem, method, **settings)
        scores = controller.evaluate(256)
        print(f"{method}: {scores['safety']:.1f}% safe, reward {scores['reward']:.1f}")
    controller.export("data/examples/pendulum.onnx")
