"""The command line. A command's module is imported only when it is called, so that `--help` is quick."""

import argparse
import io
import sys
from collections.abc import Sequence
from importlib import import_module, metadata
from typing import NoReturn

from ..core.errors import UsageError, WebUncertaintyError

# Name: its module, and its line of help.
COMMANDS = {
    "run": ("run", "carry out a task in a browser"),
    "resume": ("run", "continue a run that stopped or waits, or give it a further task"),
    "chat": ("chat", "carry out one task after another in one browser"),
    "replay": ("run", "repeat a finished run's path without the model"),
    "batch": ("batch", "carry out a task for each row of a spreadsheet"),
    "report": ("report", "write a run's report as one HTML file"),
    "eval": ("evaluate", "run a suite or a file of tasks, and score it"),
    "calibrate": ("calibrate", "fit confidence and thresholds to scored runs"),
    "learn": ("learn", "walk a site without changing it, for a map and training data"),
    "train": ("train", "fine-tune a world model on what learn recorded"),
    "doctor": ("doctor", "check the browser, the key, the model and the run folder"),
    "mcp": ("mcp", "serve the agent as a tool for an MCP client"),
    "demo": ("demo", "buy something in a bundled shop, with no key if you have none"),
    "observe": ("browser_commands", "print a page as the model sees it"),
    "login": ("browser_commands", "sign in by hand, and save the session for later runs"),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0 if the task is done, 1 for any other ending, 2 for a wrong call."""
    argv = sys.argv[1:] if argv is None else list(argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A pipe's encoding may lack a page's characters.
            stream.reconfigure(encoding="utf-8", errors="replace")
    parser = Parser("webuncertainty", description="A web agent that gates every write and says how sure it is.")
    version = metadata.version("webuncertainty") if "--version" in argv else ""  # Finding it reads every path.
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, (module, summary) in COMMANDS.items():
            command = commands.add_parser(
                name, help=summary, description=summary.capitalize() + ".", allow_abbrev=False
            )
            if argv[:1] == [name]:
                getattr(import_module(f".{module}", __name__), f"declare_{name}")(command)
        arguments = parser.parse_args(argv)
        return arguments.handle(arguments)
    except (WebUncertaintyError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 1
