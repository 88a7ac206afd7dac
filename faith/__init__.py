"""FAITH: feasibility-aware safety-filtered reinforcement learning."""
