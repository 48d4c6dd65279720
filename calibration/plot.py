"""The reliability plot, as an SVG file."""

from collections.abc import Iterator

from .findings import Scores, SplitScores

LEFT, TOP, SIDE = 60, 76, 340
STYLE = """
svg { color-scheme: light dark; background: light-dark(#fff, #171b22); font: 13px system-ui, sans-serif; }
text { fill: light-dark(#191d26, #e7eaf0); fill-opacity: 1; }
line { stroke: light-dark(#e1e4ea, #2a303a); }
#ideal { stroke: light-dark(#586174, #9ba5b5); stroke-dasharray: 4 4; }
polyline { fill: none; stroke: currentColor; opacity: 0.4; }
circle { stroke: currentColor; stroke-width: 2; }
.raw { color: light-dark(#8f5200, #f0b450); fill: none; }
.calibrated { color: light-dark(#2453c7, #85adff); fill: currentColor; fill-opacity: 0.6; }
"""


def reliability_plot(part: SplitScores) -> str:
    title = f"Reliability on {part.runs} held-out answers"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="430" height="470" viewBox="0 0 430 470" role="img">'
            f"<title>{title}</title><style>{STYLE}</style>",
            f'<text x="{LEFT}" y="24" font-weight="700">{title}</text>',
            *_axes(),
            *_curve("raw", part.raw, part.runs, LEFT),
            *_curve("calibrated", part.calibrated, part.runs, LEFT + SIDE // 2 - 10),
            "</svg>",
        ]
    )


def _at(confidence: float, accuracy: float) -> tuple[float, float]:
    return round(LEFT + SIDE * confidence, 1), round(TOP + SIDE * (1 - accuracy), 1)


def _axes() -> Iterator[str]:
    right, bottom = _at(1, 0)
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        x, y = _at(tick, tick)
        yield f'<line x1="{x}" x2="{x}" y1="{TOP}" y2="{bottom}"/><line x1="{LEFT}" x2="{right}" y1="{y}" y2="{y}"/>'
        yield f'<text x="{x}" y="{bottom + 20}" text-anchor="middle">{tick}</text>'
        yield f'<text x="{LEFT - 10}" y="{y + 4}" text-anchor="end">{tick}</text>'
    x, y = _at(0.5, 0.5)
    yield f'<line id="ideal" x1="{LEFT}" y1="{bottom}" x2="{right}" y2="{TOP}"/>'
    yield f'<text x="{x}" y="{bottom + 42}" text-anchor="middle">Confidence (a larger dot is more answers)</text>'
    yield f'<text transform="translate(18 {y}) rotate(-90)" text-anchor="middle">Share that is right</text>'


def _curve(name: str, scores: Scores, runs: int, legend: int) -> Iterator[str]:
    points = [_at(each.confidence, each.accuracy) for each in scores.bins]
    yield f'<g class="{name}"><circle cx="{legend + 6}" cy="44" r="5"/>'
    yield f'<text x="{legend + 18}" y="48">{name}, ECE {scores.ece:.3f}</text>'
    yield f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}"/>'
    for (x, y), each in zip(points, scores.bins, strict=True):
        label = f"{each.runs} answers, {each.confidence:.0%} sure, {each.accuracy:.0%} right"
        radius = max(2, 14 * (each.runs / runs) ** 0.5)
        yield f'<circle cx="{x}" cy="{y}" r="{radius:.1f}"><title>{label}</title></circle>'
    yield "</g>"
