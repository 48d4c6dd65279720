"""Who runs which task, and where: the schedule, the worker processes, and Ray."""
