"""When a run counts as right, wherever results are scored."""

DONE_UNAWARES = "It ended as impossible, and the task was in fact done"


def is_done_unawares(status: str, passed: bool | None, rightly_impossible: bool) -> bool:
    """Returns whether a run passed its task's checks while it said that the task cannot be done, which is wrong."""
    return status == "impossible" and bool(passed) and not rightly_impossible
