"""`mcp`: the agent, or with `--steps` its browser and gate, as tools for an MCP client, over stdio."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from ...core.errors import UsageError
from .. import flags

# A client starts its servers in a folder of its own choosing, often one that cannot be written to.
DEFAULT_RUNS_DIR = Path("~/.webuncertainty/runs")


def declare_mcp(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--steps", action="store_true", help="Let the client's model drive the browser step by step. It needs no key."
    )
    flags.add_settings(parser, without=("out",))
    parser.set_defaults(handle=serve)


def serve(arguments: argparse.Namespace) -> int:
    from ...core.config.settings import make_settings
    from ...tools.installation import install_command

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
        from .step_settings import check_for_steps

        check_for_steps(settings, vars(arguments))
        from .step_tools import build_step_server as build_server
    else:
        from .server import build_server
    build_server(settings).run("stdio")
    return 0
