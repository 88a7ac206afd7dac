"""The experiments and tables that `experiments/` declares."""
