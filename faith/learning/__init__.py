"""The paper's equations and the one training loop."""
