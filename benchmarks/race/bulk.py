"""A sum, a count by group and a full export of thousands of records on Oscar and Gitea, held against the database.

The model is scripted and instant.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from pathlib import Path

import psutil
from browser_path import browser_path
from bulk_jobs import JOBS
from bulk_models import Ours
from endpoint import TOKENIZER, Endpoint, Ledger, memory

from webuncertainty.evals import sites
from webuncertainty.tools.tables.files.reading import read_tables

SAMPLE_SECONDS = 3


def command_for(job, url, endpoint):
    flags = ["--url", url, "--model", "scripted", "--base-url", endpoint, "--out", "run", "--timeout", "3600"]
    flags += ["--writes", "auto", "--browser-path", browser_path()]
    return [sys.executable, "-m", "webuncertainty", "run", f"{job.words} Export them all.", *flags]


def measure(command, home, ledger):
    """Runs the command. Returns its seconds, the CPU seconds of all its processes, and their peak memory."""
    began, used, peak = time.monotonic(), {}, 0
    with (home / "output").open("wb") as output:
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
        process = psutil.Popen(command, cwd=home, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        ledger.pid = process.pid
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, memory(process.pid))
                used |= {each.pid: sum(each.cpu_times()[:2]) for each in [process, *process.children(recursive=True)]}
                process.wait(SAMPLE_SECONDS)
    return time.monotonic() - began, sum(used.values()), peak


def our_answers(job, home):
    result = json.loads((home / "run/result.json").read_text())
    tables = result["tables"][1:] if result["confidence"] == 0.97 else []
    return {name: read_tables(Path(path))[""].rows for name, path in zip(job.checks, tables, strict=False)}


def comparable(rows):
    def cell(value):
        with suppress(InvalidOperation):
            return Decimal(str(value))
        return value or ""

    return [list(map(cell, row)) for row in rows]


def run(job, site, endpoint, tokenizer):
    command = command_for(job, site.url + job.path, endpoint.url)
    endpoint.ledger = ledger = Ledger(Ours(job))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        seconds, cpu, peak = measure(command, Path(home), ledger)
        answers = our_answers(job, Path(home))
        wrong = [
            name
            for name in job.checks
            if comparable(answers.get(name, [])) != comparable(site.query(job.checks[name][1]))
        ]
        if wrong:
            print(ledger.problem[-3000:] or (Path(home) / "output").read_text()[-3000:], file=sys.stderr)
    sent, repeated, received = ledger.tokens(tokenizer)
    figures = {"wrong": wrong, "calls": len(ledger.prompts), "tokens": sent + received, "cacheable": repeated}
    return figures | {"seconds": round(seconds), "cpu_seconds": round(cpu), "peak_mb": peak // 10**6}


def main(arguments):
    from tokenizers import Tokenizer

    tokenizer, endpoint, failed = Tokenizer.from_pretrained(TOKENIZER), Endpoint(), False
    for kind in arguments.sites:
        for records in arguments.records:
            with getattr(sites, kind)() as site:
                JOBS[kind].seed(site, records)
                figures = run(JOBS[kind], site, endpoint, tokenizer)
                print(kind, records, figures, flush=True)
                failed = failed or bool(figures["wrong"])
    return int(failed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--records", nargs="+", type=int, default=[1000])
    sys.exit(main(parser.parse_args()))
