from collections import Counter, defaultdict

import pytest


@pytest.fixture
def count(request, profile):
    """Adds to the figures that are printed at the end, which docs/figures.md quotes."""

    def add(heading, figures):
        request.node.user_properties.append(("figures", [f"{heading}, {profile}", dict(figures)]))

    return add


def pytest_terminal_summary(terminalreporter):
    totals = defaultdict(Counter)
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for heading, figures in (value for name, value in report.user_properties if name == "figures"):
            totals[heading].update(figures)
    for heading, figures in totals.items():
        terminalreporter.section(heading, "-")
        for name, number in sorted(figures.items()):
            terminalreporter.line(f"{number:6} {name}")
