"""`batch`: a task for each row of a spreadsheet."""

import argparse
import asyncio
import sys
from pathlib import Path

from ..core import shell
from . import flags
from .evaluate import count
from .run import import_runner, stoppable


def declare_batch(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("task", help="What to do for one row, with its columns in braces: 'Add {name} with the address {email}'.")
    add("--rows", required=True, type=Path, metavar="FILE", help="A CSV, XLSX or JSON file.")
    add("--url", required=True, help="The page to start from.")
    add("--out", dest="folder", required=True, type=Path, metavar="DIR", help="The batch's folder, new or begun.")
    add("--jobs", type=count, metavar="N", help="Rows at a time. Default: 1, or with --ray one for each CPU.")
    ray = add("--ray", metavar="ADDRESS", help="Run the rows on this Ray cluster, whose nodes share the folder.")
    add("--json", action="store_true", help="Print the counts and each row's result, and nothing else, as JSON.")
    quiet = add("--quiet", action="store_true", help="Show no progress.")
    flags.add_settings(parser, without={"out", "runs_dir"}, advanced=[ray, quiet])
    parser.set_defaults(handle=batch)


def batch(arguments: argparse.Namespace) -> int:
    """Runs the batch, and returns 0 if every row is done."""
    settings = flags.settings(arguments)
    runner = import_runner()
    from ..batches.run import BatchSetup, run_batch
    from ..tools.terminal import is_terminal
    from .report.batch_page import write_index
    from .row_board import RowBoard, print_closing

    with RowBoard(arguments.quiet) as board:
        caller = runner.Caller(on_interrupt=board.ask if is_terminal() else None)
        setup = BatchSetup(arguments.jobs, arguments.ray, caller, board.add, board.start)
        work = run_batch(arguments.task, arguments.rows, arguments.url, arguments.folder, settings, setup)
        try:
            result = asyncio.run(stoppable(work, on_hangup=True))
        except (KeyboardInterrupt, asyncio.CancelledError):
            print("Stopped. The same command again goes on.", file=sys.stderr)
            print(f"To see what was sent: webuncertainty report {shell.quote(str(arguments.folder))}", file=sys.stderr)
            return 1
    try:
        index = write_index(arguments.folder, keep_current=True)
    except OSError as error:  # The rows have been sent, so their results must still be shown.
        print(f"The batch's index page could not be written: {error.strerror}", file=sys.stderr)
        index = None
    print_closing(result, index, arguments.json)
    return int(result.done < result.rows)
