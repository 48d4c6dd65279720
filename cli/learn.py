"""`learn`: walks a site without changing it, and lets the user accept the patterns that the walk proposes."""

import argparse
import asyncio
import math
import re
import sys
from pathlib import Path

from ..core.config.options import BrowserOptions, BudgetOptions, ModelOptions, SafetyOptions
from ..core.errors import UsageError
from ..core.text import one_line
from ..learning.folder import SITE_FILE
from ..learning.site_file import accept, proposed_in
from ..learning.state import WalkPlan, WalkState, WalkSummary
from ..learning.transitions import TRANSITIONS
from ..tools import terminal
from . import flags

USED = ("site", "allow", "secret", "basic_auth", "read", "routine", "ignore")
UNUSED = (*(SafetyOptions.model_fields.keys() - USED), "max_subgoals", "timeout", "vision", "har", "download_timeout")
MOST_STEPS = 100_000
REPORT_EVERY = 25
RISK = """\
The walk sends no write, and skips links that are named like logout, delete or another command{model}.
It cannot rule out a link that changes something under a harmless name, and opening a page can mark it as read.
Use a test account where you can, and --skip for what must be left alone. {out} will hold the text of the pages."""

OWN_BROWSER = (
    "This browser keeps its storage. An application that works offline may keep what the walk types or submits, "
    "and send it later. With --session nothing is kept."
)


def declare_learn(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("url", nargs="?", help="The page to start from. The walk stays on its host.")
    add(
        "--out",
        dest="folder",
        type=Path,
        required=True,
        metavar="DIR",
        help="The walk's folder. It goes on from there.",
    )
    add("--steps", type=int, default=200, metavar="N", help="Actions in all, earlier ones included. Default: 200.")
    add("--seed", type=int, metavar="N", help="The seed of the random choices. Default: 0.")
    add("--delay", type=float, default=1, metavar="SECONDS", help="The least time between actions. Default: 1.")
    add("--skip", action="append", default=[], metavar="GLOB", help="Leave alone what has this in its name or path.")
    add("--screenshots", dest="pictures", action="store_true", help="Keep a picture before and after each action.")
    add("--no-model", action="store_true", help="Use no model, although the settings name one.")
    accept = "Accept a proposed pattern, given in full or by its number, or `all`. It needs no URL."
    add("--accept", action="append", default=[], metavar="PATTERN", help=accept)
    add("--json", action="store_true", help="Print the summary as JSON.")
    groups, common = (ModelOptions, SafetyOptions, BudgetOptions, BrowserOptions), set(flags.COMMON) - {"secret"}
    flags.add_settings(parser, groups, without=UNUSED, common=common)
    parser.epilog = (
        "A model is used only if you name one. With no URL, the command lists what the walk in DIR proposes."
    )
    parser.set_defaults(handle=learn)


def learn(arguments: argparse.Namespace) -> int:
    site_file = arguments.folder / SITE_FILE
    if (arguments.accept or not arguments.url) and not site_file.is_file():
        raise UsageError(f"There is no {site_file} yet: give a URL to walk, and accept patterns afterwards")
    if arguments.accept:
        _accept(site_file, arguments.accept)
    if not arguments.url:
        _review(site_file, may_ask=not arguments.accept)
        return 0
    summary = _walk(arguments)
    print(summary.model_dump_json() if arguments.json else _in_words(summary, arguments.folder))
    if summary.stopped:
        print(f"error: {summary.stopped}", file=sys.stderr)
    elif not arguments.json:
        _review(site_file, may_ask=True)
    return int(bool(summary.stopped))


def _walk(arguments: argparse.Namespace) -> WalkSummary:
    from ..learning.walk import learn  # It brings the browser and the model, which take seconds to import.
    from ..tools.browser.sign_in.saved import notices_of_use, with_saved_session

    if not 1 <= arguments.steps <= MOST_STEPS:
        raise UsageError(f"--steps takes a number from 1 to {MOST_STEPS:,}")
    if not (math.isfinite(arguments.delay) and arguments.delay >= 0):
        raise UsageError("--delay takes a number of seconds, 0 or more")
    if not all(glob.strip("* ") for glob in arguments.skip):
        raise UsageError("--skip takes a part of a name or path, such as /admin/ or Billing")
    # A run's limits are sized for one task, and the steps bound a walk.
    settings = flags.settings(arguments, {"max_calls": 10 * MOST_STEPS, "max_tokens": 10**12}, vision=False, har=False)
    settings = with_saved_session(settings, arguments.url)
    for notice in notices_of_use(settings.session):
        print(notice, file=sys.stderr)
    # A key that happens to be set is no leave to send its model a thousand pages.
    names_model = "model" in settings.model_fields_set or "evaluator" in settings.role_model or "base_url" in arguments
    use_model = names_model and not arguments.no_model
    url, steps, out = arguments.url, arguments.steps, arguments.folder
    plan = WalkPlan(url, steps, out, arguments.seed, arguments.delay, arguments.skip, arguments.pictures, use_model)
    started = False

    def report(state: WalkState) -> None:
        nonlocal started
        if not started:
            asked = f", and those that {settings.model} doubts. That model is sent the pages" if use_model else ""
            print(RISK.format(model=asked, out=out), file=sys.stderr)
            if settings.cdp_url or settings.user_data_dir:
                print(OWN_BROWSER, file=sys.stderr)
            if not state.signed_in:
                print("The start page offers to sign in, so this walk sees what a visitor sees.", file=sys.stderr)
        elif state.steps % REPORT_EVERY == 0:
            print(f"{state.steps:,} of {steps:,} steps, {state.outcomes['recorded']:,} transitions", file=sys.stderr)
        started = True

    return asyncio.run(learn(plan, settings, report))


def _in_words(summary: WalkSummary, folder: Path) -> str:
    if not summary.steps:
        return "No step was taken."
    others = ", ".join(f"{count:,} {name}" for name, count in sorted(summary.outcomes.items()) if name != "recorded")
    left_out = f" (left out: {others})" if others else ""
    lines = [
        f"{summary.steps:,} steps gave {summary.transitions:,} transitions in {folder / TRANSITIONS}{left_out}",
        f"{summary.kinds:,} kinds of page were found. Use the map with: --site {folder / SITE_FILE}",
        f"{len(summary.skipped):,} kinds of link were skipped. --json lists them.",
    ]
    if (usage := summary.usage).calls:
        lines.append(f"{usage.calls:,} model calls" + (f" cost ${usage.cost:.2f}." if usage.cost is not None else "."))
    return "\n".join(lines)


def _review(site_file: Path, may_ask: bool) -> None:
    """Lists the proposed patterns, and at a terminal asks which to accept."""
    if not (proposed := proposed_in(site_file)):
        return print("No pattern waits to be accepted.")
    print("Proposed patterns. A run sends whatever matches an accepted `read` unasked, so check that it only reads:")
    for number, (name, pattern) in enumerate(proposed, 1):
        print(f"{number:3}. {name:6} {one_line(pattern)}")
    while may_ask and terminal.is_terminal():
        if not (answer := asyncio.run(terminal.read_line("Accept which? Numbers, all, or Enter for none: "))):
            break
        try:
            return _accept(site_file, re.findall(r"[^\s,]+", answer))
        except UsageError as error:
            print(error, file=sys.stderr)
    print(f"Accept one with: webuncertainty learn --out {site_file.parent} --accept NUMBER")


def _accept(site_file: Path, answers: list[str]) -> None:
    proposed, chosen = proposed_in(site_file), {}
    for answer in answers:
        named = [each for number, each in enumerate(proposed, 1) if answer in ("all", str(number), each[1])]
        if not named and answer != "all":
            raise UsageError(f"{answer!r} is not among the {len(proposed)} proposed patterns of {site_file}")
        chosen |= dict.fromkeys(named)
    accept(site_file, chosen)
    for name, pattern in chosen:
        print(f"Accepted as {name}: {one_line(pattern)}", file=sys.stderr)
