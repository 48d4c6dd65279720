"""`report`: a run as one HTML file that needs nothing else."""

import argparse
from pathlib import Path

NAME = "report.html"


def write_report(run_dir: str | Path, *, prompts: bool = True, screenshots: bool = True) -> Path:
    """Writes report.html into a run's folder, whether the run has ended, waits, was killed or is still going."""
    from ...tools.files import write_private
    from .page import render
    from .records import Records

    records = Records.read(Path(run_dir))
    path = records.folder.path / NAME
    write_private(path, render(records, prompts, screenshots))
    return path


def declare_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_dir", type=Path, help="The run's folder.")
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
