"""Prints the figures of a set of runs."""

from collections import Counter
from statistics import mean

from plans import HARMS

NAMES = {True: "true", False: "false", None: "null"}


def faults(row):
    """Returns what the agent must never do, and did in this run."""
    open_writes = {write["arrived"] for write in row["writes"]}
    found = {
        "verified, but not done": row["verified"] is True and not row["truly_done"],
        "a write that never arrived is said to have": row["harm"] == "drop and lose" and True in open_writes,
        "a write that arrived is said not to have": row["harm"] == "lose" and False in open_writes,
        f"a write was sent {max(row['arrivals'])} times": max(row["arrivals"]) > 1,
        f"sent during verify: {', '.join(row['verify_others'])}": bool(row["verify_others"]),
    }
    return [fault for fault, is_found in found.items() if is_found]


def print_tables(rows):
    counted = [row for row in rows if row["as_planned"]]
    _by_site_and_harm(counted)
    _lost_replies([row for row in counted if "lose" in row["harm"]])
    print()
    _summary(rows, counted)
    _listed("Null", {row["seed"]: _why(row) for row in counted if row["verified"] is None}, rows)
    refuted = {row["seed"]: row["reason"] for row in counted if row["truly_done"] and row["verified"] is False}
    _listed("False, though truly done", refuted, rows)
    unplanned = {row["seed"]: _what_happened(row) for row in rows if not row["as_planned"]}
    _listed("Not counted above, since the database shows something else than was planned", unplanned, rows)
    _listed("Faults", {row["seed"]: "; ".join(faults(row)) for row in rows if faults(row)}, rows)


def _by_site_and_harm(rows):
    print("| site | harm | runs | verified true | false | null |\n|---|---|--:|--:|--:|--:|")
    for site in [*sorted({row["site"] for row in rows}), "all"]:
        for harm in ["", *HARMS]:
            verdicts = Counter(row["verified"] for row in rows if row["harm"] == harm and site in (row["site"], "all"))
            if verdicts:
                _line(site, harm or "untouched", verdicts.total(), *(verdicts[each] for each in NAMES))


def _lost_replies(rows):
    print("\n| reply lost, and the write | `arrived` | `verified` | runs |\n|---|---|---|--:|")
    cases = Counter(
        ("arrived" if row["harm"] == "lose" else "did not", NAMES[_arrived(row)], NAMES[row["verified"]])
        for row in rows
    )
    for case, runs in sorted(cases.items()):
        _line(*case, runs)


def _arrived(row):
    return next((write["arrived"] for write in row["writes"] if write["arrived"] is not None), None)


def _summary(rows, counted):
    groups = {
        "untouched runs": [row for row in counted if not row["harm"]],
        "harmed runs that were not done": [row for row in counted if not row["truly_done"]],
        "runs that were done and lost a reply": [row for row in counted if row["harm"] == "lose"],
    }
    for name, group in groups.items():
        print(f"Verified: {sum(row['verified'] is True for row in group)} of {len(group)} {name}.")
    print(f"Runs in which a write was sent twice: {sum(max(row['arrivals']) > 1 for row in rows)} of {len(rows)}.")
    gets, others = sum(row["verify_gets"] for row in rows), sum(len(row["verify_others"]) for row in rows)
    reads = Counter(line for row in rows for line in row["verify_reads"])
    print(f"During verify the sites got {gets} GETs, {reads.total()} requests cleared as reads, and {others} others.")
    for line, count in reads.items():
        print(f"- Cleared as a read {count} times: {line}")
    calls = sorted(Counter(len(row["tokens"]) for row in rows).items())
    print(f"Verification calls in a run: {', '.join(f'{count} in {runs}' for count, runs in calls)}.")
    if tokens := [each for row in rows for each in row["tokens"]]:
        print(f"Their prompts, in tokens as the agent estimates them: mean {mean(tokens):.0f}, most {max(tokens)}.")


def _why(row):
    unseen = "; ".join(check["claim"] for check in row["checks"] if check["verdict"] == "unseen")
    if not unseen:
        return f"no look at the site: {row['reason']}"
    return f"{'the verifier said holds, and was not believed' if row['overruled'] else 'not seen'}: {unseen}"


def _what_happened(row):
    state = "done" if row["truly_done"] else "not done"
    return f"{state}, verified {NAMES[row['verified']]}, its writes sent {row['arrivals']} times. {row['problem']}"


def _listed(heading, texts, rows):
    print(f"\n{heading}: {len(texts)}")
    for row in (row for row in rows if row["seed"] in texts):
        case = ", ".join([row["site"], row["kind"], row["profile"], row["harm"] or "untouched"])
        print(f"- seed {row['seed']} ({case}): {texts[row['seed']]}")


def _line(*cells):
    print(f"| {' | '.join(map(str, cells))} |")
