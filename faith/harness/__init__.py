"""The registry, run folders, tracking, tuning and the pipeline."""
