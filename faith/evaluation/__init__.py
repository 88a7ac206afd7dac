"""Episodes, metrics and checkpoint selection."""
