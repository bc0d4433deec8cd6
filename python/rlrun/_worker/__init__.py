"""The inside of a Python worker: the process that hosts one actor, or runs tasks."""
