"""A calibration with the evidence for it, as stored and in words."""

from collections.abc import Iterator
from statistics import fmean
from typing import Self

from pydantic import BaseModel, Field

from ..core.config.calibration import Calibration
from ..core.config.options import Options
from ..core.statistics import Bin, Pairs, auroc, brier, ece, reliability
from . import fit
from .fit import Evidence

FEW = 10  # right or wrong answers


class Scores(BaseModel):
    auroc: float | None
    ece: float
    brier: float
    bins: list[Bin]

    @classmethod
    def of(cls, pairs: Pairs) -> Self:
        return cls(auroc=auroc(pairs), ece=ece(pairs), brier=brier(pairs), bins=reliability(pairs))


class SplitScores(BaseModel):
    """The runs that were fitted on, or those that were held out."""

    runs: int
    accuracy: float
    runs_at_threshold: int
    accuracy_at_threshold: float | None
    raw: Scores
    calibrated: Scores

    @classmethod
    def of(cls, pairs: Pairs, fitted: Calibration, threshold: float | None) -> Self:
        sure = [passed for raw, passed in pairs if threshold is not None and raw >= threshold]
        return cls(
            runs=len(pairs),
            accuracy=fmean(passed for _, passed in pairs),
            runs_at_threshold=len(sure),
            accuracy_at_threshold=fmean(sure) if sure else None,
            raw=Scores.of(pairs),
            calibrated=Scores.of([(fitted.calibrated(raw), passed) for raw, passed in pairs]),
        )


class Findings(Calibration):
    gain: float
    raw_threshold: float | None
    expansions: int
    turns: int = 0
    runs_with_writes: int = 0
    left_out: dict[str, int] = Field(default_factory=dict)
    fitted_on: SplitScores
    held_out: SplitScores | None

    @classmethod
    def of(cls, fitting: Pairs, held: Pairs, evidence: Evidence, gain: float, model: str) -> Self:
        fitted = fit.fit(fitting, evidence, gain, model)
        tail = fit.browseconf_threshold(fitting, gain)
        threshold = tail.least if tail else None
        return cls(
            **fitted.model_dump(),
            gain=gain,
            raw_threshold=threshold,
            expansions=len(evidence.tries),
            turns=len(evidence.turns),
            runs_with_writes=len(evidence.writes),
            fitted_on=SplitScores.of(fitting, fitted, threshold),
            held_out=SplitScores.of(held, fitted, threshold) if held else None,
        )


def in_words(found: Findings) -> Iterator[str]:
    yield f"Fitted on {found.fitted_on.runs} answers, {found.fitted_on.accuracy:.0%} right."
    if found.left_out:
        yield "Left out: " + ", ".join(f"{count} {why}" for why, count in found.left_out.items()) + "."
    if found.slope:
        yield "Map: " + ", ".join(f"{raw:g} → {found.calibrated(raw):.2f}" for raw in (0.2, 0.5, 0.8, 0.9, 1))
    else:
        yield f"Map: always {found.calibrated(0):.2f}, since surer answers were not right more often."
    yield _threshold(found)
    yield from _cuts(found)
    yield from _held_out(found.held_out) if found.held_out else ["No run was held out, so none of this is tested."]


def _threshold(found: Findings) -> str:
    part = found.fitted_on
    if found.raw_threshold is None:
        return f"Confidence threshold: none gives a {found.gain:g}% relative gain in accuracy, so it is not set."
    use = "not set, since the map is flat" if not found.slope else f"{found.confidence_threshold:.2f} calibrated"
    return (
        f"Confidence threshold for a {found.gain:g}% gain: {found.raw_threshold:g} raw, {use}. "
        f"Of the {part.runs_at_threshold} answers that reach it, {part.accuracy_at_threshold:.0%} are right."
    )


def _cuts(found: Findings) -> Iterator[str]:
    cuts = [
        ("EU", found.eu_threshold, found.expansions, "expansions"),
        ("AU", found.au_threshold, found.expansions, "expansions"),
        ("Hand-over", found.handover_threshold, found.turns, "turns"),
        ("Ask", found.ask_threshold, found.runs_with_writes, "runs with a write"),
    ]
    for name, cut, count, what in cuts:
        if not found.expansions:
            yield f"{name} threshold: not set, since the results lead to no run folder with a search in it."
        elif cut is None:
            yield f"{name} threshold: not set, since no cut foretells failure in {count} {what}."
        else:
            yield f"{name} threshold: {cut:.2f}, from {count} {what}."
    in_use = Options.model_validate(found.thresholds)
    if in_use.eu_threshold + in_use.au_threshold >= 1:
        yield "EU and AU cannot both pass these, so `penalize` will never be taken."


def _held_out(part: SplitScores) -> Iterator[str]:
    yield f"\nHeld out: {part.runs} answers, {part.accuracy:.0%} right."
    if part.accuracy_at_threshold is not None:
        yield f"Of the {part.runs_at_threshold} that reach the threshold, {part.accuracy_at_threshold:.0%} are right."
    yield f"{'':<10} {'AUROC':>6} {'ECE':>6} {'Brier':>6}"
    for name, scores in (("raw", part.raw), ("calibrated", part.calibrated)):
        ranking = "n/a" if scores.auroc is None else f"{scores.auroc:.3f}"
        yield f"{name:<10} {ranking:>6} {scores.ece:>6.3f} {scores.brier:>6.3f}"
    if round(min(part.accuracy, 1 - part.accuracy) * part.runs) < FEW:
        yield f"With fewer than {FEW} right or {FEW} wrong answers, these figures are mostly noise."
    if part.calibrated.brier > part.raw.brier:
        yield "The map made the held-out confidences worse."
