"""Which settings `mcp --steps` takes. It refuses those that would leave a decision on a write to the calling model."""

from collections.abc import Collection

from ...core.config import options
from ...core.config.settings import Settings
from ...core.errors import UsageError
from ...core.writes.patterns import parse
from ...core.writes.permits import parse_permit

FOR_A_MODEL = (
    options.ModelOptions,
    options.BudgetOptions,
    options.SearchOptions,
    options.SteadyingOptions,
    options.ConfidenceOptions,
)


def check_for_steps(settings: Settings, flags: Collection[str]) -> None:
    """`flags` names the settings on the command line. A file or the environment may also serve other commands."""
    unused = {"result_schema", "questions"}.union(*(group.model_fields for group in FOR_A_MODEL))
    if given := sorted(unused.intersection(flags)):
        flag = "schema" if given[0] == "result_schema" else given[0].replace("_", "-")
        raise UsageError(f"--steps uses no model of its own, so --{flag} would have no effect")
    if settings.writes == "auto":
        raise UsageError(
            "With --steps, --writes auto would let the calling model approve its own writes. "
            "To allow every write on a site, use --allow HOST --permit 'any *'"
        )
    if settings.reads == "model":
        raise UsageError("With --steps no model may let a request pass as a read: use --read PATTERN")
    if not settings.allow and (loose := [each for each in settings.permit if not _names_a_host(each)]):
        raise UsageError(
            f"The calling model chooses the start URL, so say where the permit {loose[0]!r} holds: "
            "give --allow HOST, or start its URL with the host"
        )


def _names_a_host(permit: str) -> bool:
    host, slash, _ = parse(parse_permit(permit)[1]).url.split("://")[-1].partition("/")
    return bool(slash and host.strip("*"))
