"""Configs, building from them, training, evaluating and storing. No DVC, W&B or Optuna."""
