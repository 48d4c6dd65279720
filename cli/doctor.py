"""`doctor`: checks what a first run needs, and says how to mend what is missing."""

import argparse
import asyncio
import json
from dataclasses import asdict

from ..core.config.options import ENDPOINT, BrowserOptions, BudgetOptions, ModelOptions, OutputOptions
from . import flags

_SHOWN = (*ENDPOINT, "price", "max_cost", "vision", "browser_path", "runs_dir")


def declare_doctor(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the checks, and nothing else, as JSON.")
    flags.add_settings(parser, (ModelOptions, BudgetOptions, BrowserOptions, OutputOptions), common=_SHOWN)
    parser.set_defaults(handle=doctor)


def doctor(arguments: argparse.Namespace) -> int:
    """Returns 0 if a run could start with these settings, and 1 if a check failed. A warning does not fail."""
    settings = flags.settings(arguments)
    from .checks import check_all

    checks = asyncio.run(check_all(settings))
    failed = [check.name for check in checks if check.status == "failed"]
    if arguments.json:
        print(json.dumps({"ok": not failed, "checks": list(map(asdict, checks))}, indent=2))
        return int(bool(failed))
    for check in checks:
        print(f"{check.status:8} {check.name:11} {check.detail}")
        if check.fix:
            print(f"{'':20} {check.fix}")
    print(f"\nNot ready. Mend: {', '.join(dict.fromkeys(failed))}." if failed else "\nReady. Try: webuncertainty demo")
    return int(bool(failed))
