"""`mcp`: the agent, or with `--steps` its browser and gate, as tools for an MCP client, over stdio."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from ...core.config.options import BrowserOptions, Options, OutputOptions, SafetyOptions
from ...core.config.settings import Settings, make_settings
from ...core.errors import UsageError
from ...core.writes.patterns import parse
from ...core.writes.permits import parse_permit
from ...tools.installation import install_command
from .. import flags

# A client starts its servers in a folder of its own choosing, often one that cannot be written to.
DEFAULT_RUNS_DIR = Path("~/.webuncertainty/runs")


def declare_mcp(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--steps", action="store_true", help="Let the client's model drive the browser step by step. It needs no key."
    )
    flags.add_settings(parser, without=("out", "saved_session"))
    parser.set_defaults(handle=serve)


def serve(arguments: argparse.Namespace) -> int:
    if find_spec("mcp") is None:
        raise UsageError(f"The MCP server needs an extra: run {install_command('mcp')}")
    settings = flags.settings(arguments)
    if not settings.allow and (loose := [secret for secret in settings.secret_specs if "@" not in secret]):
        raise UsageError(
            f"The calling model chooses the start URL, so say where a secret may go: --secret {loose[0]}@HOST, "
            "or --allow HOST"
        )
    runs_dir = settings.runs_dir if "runs_dir" in settings.model_fields_set else DEFAULT_RUNS_DIR
    settings = make_settings(settings, out=None, runs_dir=runs_dir.expanduser().resolve())
    if arguments.steps:
        _check_for_steps(settings, arguments)
        from .step_tools import build_step_server as build_server
    else:
        from .server import build_server
    build_server(settings).run("stdio")
    return 0


def _check_for_steps(settings: Settings, arguments: argparse.Namespace) -> None:
    """Refuses flags for a model, and settings that would leave a decision on a write to the calling model."""
    used = {name for group in (SafetyOptions, BrowserOptions, OutputOptions) for name in group.model_fields}
    unused = Options.model_fields.keys() - (used - {"result_schema", "questions"})
    if given := sorted(unused & vars(arguments).keys()):  # A file or the environment may also serve other commands.
        raise UsageError(f"--steps uses no model of its own, so {flags.flag_of(given[0])} would have no effect")
    if settings.writes == "auto":
        raise UsageError(
            "With --steps, --writes auto would let the calling model approve its own writes. "
            "To allow everything on a development server, use --allow HOST:PORT --permit 'any *' --routine '*'"
        )
    if settings.reads == "model":
        raise UsageError("With --steps no model may let a request pass as a read: use --read PATTERN")
    if not settings.allow and (loose := [each for each in settings.routine if not parse(each).url.strip("*/")]):
        raise UsageError(f"--routine {loose[0]!r} would let anything be sent to any site. Bound it with --allow HOST")
    if not settings.allow and (loose := [each for each in settings.permit if not _names_a_host(each)]):
        raise UsageError(
            f"The calling model chooses the start URL, so say where the permit {loose[0]!r} holds: "
            "give --allow HOST, or start its URL with the host"
        )


def _names_a_host(permit: str) -> bool:
    host, slash, _ = parse(parse_permit(permit)[1]).url.split("://")[-1].partition("/")
    return bool(slash and host.strip("*"))
