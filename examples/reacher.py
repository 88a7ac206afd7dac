"""Keep a trained arm's fingertip in a corridor. `python examples/reacher.py [ITERATIONS]`"""

import sys

import gymnasium

import faith


def beyond_the_corridor(obs) -> float:
    """The observation has the target, and the fingertip's offset from it."""
    return abs(obs[5] + obs[9]) - 0.1


# The arm starts almost at rest inside the corridor, and two targets in five lie outside it.
problem = faith.Problem("Reacher-v5", harm=beyond_the_corridor)

if __name__ == "__main__":
    settings = {"iterations": int(sys.argv[1])} if sys.argv[1:] else {}
    policy = faith.train(problem, "ppo", **settings)  # or any function, or an SB3 model
    guard = faith.learn_filter(problem, policy, **settings)
    if not settings:  # a brief run has nothing to certify
        print(f"δ = {faith.calibrate(guard, safety=99, confidence=0.95).delta:.4f} m")
    for name, trained in (("alone", policy), ("filtered", guard)):
        scores = trained.evaluate(256)
        print(f"PPO {name}: {scores['safety']:.1f}% safe, reward {scores['reward']:.2f}")
    guard.export("data/examples/reacher-filter.onnx")

    env = guard.wrap(gymnasium.make("Reacher-v5"))
    obs, _ = env.reset(seed=0)
    for _ in range(50):
        obs, *_ = env.step(policy(obs))
    print(f"One wrapped episode ends at h = {beyond_the_corridor(obs):.3f} m")
