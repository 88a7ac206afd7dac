"""A folder a task, which declares itself in its `__init__.py` as `TASK`."""
