"""`report`: a run as one HTML file that needs nothing else."""

import argparse
from pathlib import Path


def write_report(run_dir: str | Path, *, prompts: bool = True, screenshots: bool = True) -> Path:
    """Writes report.html into a run's folder, whether the run has ended, waits, was killed or is still going.

    Given a batch's folder, it writes each row's report and the batch's index.html. Returns the path of the page,
    which is in a new private folder if the given one is read-only.
    """
    from ...batches.jobs import PLAN
    from .batch_page import row_of, write_index
    from .page import writable, write_page
    from .records import Records

    folder = Path(run_dir)
    if (folder / PLAN).exists():
        return write_index(folder, prompts, screenshots).path
    records, into = Records(folder), writable(folder)
    return write_page(records, into, prompts, screenshots, row_of(records.folder.path, into))


def declare_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_dir", type=Path, help="The folder of a run, or of a batch.")
    parser.add_argument("--open", action="store_true", help="Also open the report in your browser.")
    parser.add_argument("--no-prompts", action="store_true", help="Leave out prompts and replies.")
    parser.add_argument("--no-screenshots", action="store_true", help="Leave out screenshots.")
    parser.set_defaults(handle=report)


def report(arguments: argparse.Namespace) -> int:
    path = write_report(arguments.run_dir, prompts=not arguments.no_prompts, screenshots=not arguments.no_screenshots)
    print(path)
    if arguments.open:
        import webbrowser

        webbrowser.open(path.as_uri())
    return 0
