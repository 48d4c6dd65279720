SOLVERS = {}


def solves(tasks):
    """Registers a script for the tasks named, with spaces between them."""

    def register(script):
        SOLVERS.update(dict.fromkeys(tasks.split(), script))
        return script

    return register
