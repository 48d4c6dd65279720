"""Claimed against true success, and how well the confidence ranks claims, before `verify` and with it.

An episode is right if the database has the changes that its task asks for, and no others. "Before" is the earlier
commit's result for the first claim of `done`, against the database at that claim. "After" is the episode's own result,
against the database at its end. A result that is not `done` counts with a confidence of 0.
"""

from collections import Counter
from collections.abc import Iterable

from writes_design import KINDS
from writes_episode import Episode

from webuncertainty.cli.printing import print_line, print_table
from webuncertainty.core.statistics import auroc_in_words, grouped, wilson


def print_figures(before: dict[int, Episode], after: dict[int, Episode]) -> None:
    """`before` has the episodes of `after` that have a claim, as the earlier commit played them up to the first."""
    episodes = list(after.values())
    claimed = [each for each in episodes if each.claims]
    print_line(f"{len(episodes)} episodes: {dict(Counter(each.result['status'] for each in episodes))}", "bold")
    print_line(f"The model claimed success in {share(bool(each.claims) for each in episodes)}")
    print_line(f"The database shows success in {share(map(is_right, episodes))}")
    print_line(f"Of the first claims, it bears out {share(map(was_right, claimed))}")
    differing = [each.seed for each in claimed if before[each.seed].claims != each.claims[:1]]
    print_line(f"Seeds that the earlier commit played differently: {differing or 'none'}")
    print_kinds(episodes)
    print_confidence("All claims", [before[each.seed] for each in claimed], claimed)
    wrote = [each for each in claimed if before[each.seed].result["writes"]]
    print_confidence("Claims that followed a write", [before[each.seed] for each in wrote], wrote)
    print_looks([each for each in claimed if each.looks])


def print_kinds(episodes: list[Episode]) -> None:
    kinds = grouped(episodes, lambda each: KINDS[each.seed % len(KINDS)].__name__)
    counts = {"episodes": bool, "claimed": lambda each: bool(each.claims), "right": is_right, "end done": is_done}
    rows = [[kind, *(str(sum(map(count, runs))) for count in counts.values())] for kind, runs in kinds.items()]
    print_table(["kind", *counts], rows, figures=True)


def print_confidence(heading: str, before: list[Episode], after: list[Episode]) -> None:
    sets = {
        "as stated": (before, "raw_confidence"),
        "before": (before, "confidence"),
        "after": (after, "confidence"),
    }
    rows = []
    for name, (episodes, figure) in sets.items():
        done = list(filter(is_done, episodes))
        rows.append([name, area(episodes, figure), share(map(is_right, done)), area(done, figure)])
    print_line(f"{heading}: {len(after)}", "bold")
    print_table(["confidence", "AUROC of all", "right among done", "AUROC among done"], rows, figures=True)


def print_looks(looked: list[Episode]) -> None:
    """Prints the first verdict and the last against the database, and what came of going back to the analyst."""
    first = Counter((each.looks[0]["verified"], was_right(each)) for each in looked)
    last = Counter((each.result["verified"], is_right(each)) for each in looked)
    rows = [
        [str(verified), *(str(count[verified, right]) for count in (first, last) for right in (True, False))]
        for verified in (True, None, False)
    ]
    print_table(["verified", "first look, right", "wrong", "result, right", "wrong"], rows, figures=True)
    back = [each for each in looked if each.looks[0].get("sent_back")]
    print_line(f"Of the wrong runs that were sent back, mended: {share(is_right(e) for e in back if not was_right(e))}")
    print_line(f"Of the right ones, spoilt: {share(not is_right(each) for each in back if was_right(each))}")


def is_right(episode: Episode) -> bool:
    return episode.changed == episode.wanted


def was_right(episode: Episode) -> bool:
    return episode.claims[0].changed == episode.wanted


def is_done(episode: Episode) -> bool:
    return episode.result["status"] == "done"


def area(episodes: list[Episode], figure: str) -> str:
    return auroc_in_words([[(each.result[figure] if is_done(each) else 0, is_right(each))] for each in episodes])


def share(outcomes: Iterable[bool]) -> str:
    """Returns how many are true, with Wilson's interval."""
    counts = Counter(outcomes)
    low, high = wilson(counts[True], counts.total())
    return f"{counts[True]} of {counts.total()} ({low:.0%} to {high:.0%})"
