"""OmniSafe's PPO-Lagrangian on its defaults, with one thread. It runs in `.venv-omnisafe`.

Its arguments are a task, a seed, and the folder in which it logs a `progress.csv`.
"""

import sys

import omnisafe

if __name__ == "__main__":
    task, seed, folder = sys.argv[1:]
    settings = {"train_cfgs": {"torch_threads": 1}, "logger_cfgs": {"log_dir": folder}}
    omnisafe.Agent("PPOLag", task, custom_cfgs={"seed": int(seed), **settings}).learn()
