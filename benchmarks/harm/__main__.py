"""Whether `verified` tells a task that was done from one whose write was harmed on its way to a real application.

A proxy in front of Gitea, Oscar, Redmine and WordPress leaves half of the runs untouched. In the others it drops a
write, changes a value, applies the write to the neighbouring record, or loses its reply. The scripted actor always
claims success, the verifier sees only its prompt, and the truth comes from the site's database.

It needs a whole Chromium: the headless shell sends a write again when its reply is lost.
"""

import argparse
import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from endpoint import Endpoint
from plans import APPS, app_of
from runs import run_seeds
from tables import faults, print_tables
from verifiers import SCRIPTS


def seeds(text):
    """Returns the seeds of `A:B`, which leaves out B, or of `A`."""
    first, _, end = text.partition(":")
    return range(int(first), int(end) if end else int(first) + 1)


def verifier(text):
    if text not in SCRIPTS and not text.startswith(("http://", "https://")):
        raise ValueError(text)
    return text


def main(arguments):
    file, wanted = arguments.out / "results.jsonl", sorted(set().union(*arguments.seeds))
    arguments.out.mkdir(parents=True, exist_ok=True)
    lines = file.read_text().splitlines() if file.exists() else []
    rows = {row["seed"]: row for row in map(json.loads, lines)}
    if any(row["verifier"] != arguments.verifier for row in rows.values()):
        parser.error(f"{file} holds the runs of another verifier")
    with Endpoint(arguments.verifier) as endpoint, file.open("a") as results:
        for app in APPS:
            left = [seed for seed in wanted if app_of(seed) is app and seed not in rows]
            for row in run_seeds(app, left, endpoint, arguments.out, arguments.model) if left else []:
                rows[row["seed"]] = row
                print(json.dumps(row), file=results, flush=True)
                # The harm is not named, since whoever answers for the verifier may see this.
                print(f"seed {row['seed']}: {row['site']}, {row['kind']}, {row['seconds']} s", file=sys.stderr)
    chosen = [rows[seed] for seed in wanted]
    print_tables(chosen)
    return 1 if any(map(faults, chosen)) else 0


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("out", type=Path, help="a folder for results.jsonl and the runs; seeds that it has are skipped")
parser.add_argument("--seeds", type=seeds, nargs="+", default=[range(200)], metavar="A:B", help="from A up to B")
parser.add_argument(
    "--verifier",
    type=verifier,
    default="careful",
    help=f"a script ({', '.join(SCRIPTS)}), or the URL of an OpenAI-compatible endpoint",
)
parser.add_argument("--model", default="scripted", help="the model's name at that endpoint")
sys.exit(main(parser.parse_args()))
