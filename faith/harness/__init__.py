"""The registry, the record, the pipeline, tuning and tracking. It names no task."""
