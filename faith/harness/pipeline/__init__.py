"""Runs the stages that are due: here, on a cluster or under DVC."""
