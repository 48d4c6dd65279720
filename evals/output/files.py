"""Writes summary.json, results.csv, the plots and index.html into an evaluation's folder."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...tools.files import write_private
from ...tools.tables.files.delimited import write_csv
from ..folder import EvalFolder
from ..outcomes import TaskOutcome
from .plots import write_plots
from .summary import EvalSummary, summarize
from .tables import tables


def write_outputs(folder: EvalFolder) -> EvalSummary:
    plan, outcomes = folder.plan(), folder.tidy()
    summary = summarize(plan, outcomes, str(folder.path))
    folder.write("summary.json", summary)
    write_csv(folder.path / "results.csv", list(TaskOutcome.model_fields), map(_cells, outcomes))
    swept = {f"{setting}={value}" for setting, points in plan.sweeps.items() for value in points}
    loader = PackageLoader(str(__package__), "")
    templates = Environment(loader=loader, undefined=StrictUndefined, autoescape=True, trim_blocks=True)
    page = templates.get_template("index.html.jinja").render(
        summary=summary,
        tables=tables(summary),
        plots=write_plots(summary, swept, folder.path),
        outcomes=outcomes,
        reported={each.run_dir for each in outcomes if (folder.path / each.run_dir / "report.html").exists()},
    )
    write_private(folder.path / "index.html", page)
    return summary


def _cells(outcome: TaskOutcome) -> list[object]:
    return [len(value) if isinstance(value, list) else value for _, value in outcome]
