"""FAITH on your own problem, from Python. `faith` itself exports the names."""
