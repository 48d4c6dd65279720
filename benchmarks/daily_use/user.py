"""A user at a shell that is no terminal, who answers each question with `resume`."""

import json
import os
import subprocess
import sys

from webuncertainty.core.writes.approval_text import in_words
from webuncertainty.evals.practice.hosting import LOGINS, log_in
from webuncertainty.tools.browser.sign_in import saved

MOST_QUESTIONS = 8
PATIENCE = ("--timeout", "3000", "--model-timeout", "900")  # A model behind the endpoint may be slow.


def _answer_to(pending):
    if "question" in pending:
        return ["--answer", "Use your judgement"]
    if pending.get("blocked"):
        return ["--as-sorted"]
    return ["--only-reads" if pending.get("offers") and not pending.get("job") else "--job"]


class User:
    def __init__(self, site, folder, model, base_urls):
        self.site, self.folder, self.model, self.base_urls = site, folder, model, base_urls
        self.answer_to = _answer_to  # from what is pending to the flags of `resume`
        folder.mkdir(parents=True)
        os.environ["XDG_CONFIG_HOME"] = str(folder / "config")
        if site.name in LOGINS:  # This is what `login` saves.
            saved.keep(saved.saved_path(site.url), log_in(site, site.username))

    def run(self, name, task, path, *flags):
        return self._answering(name, "run", task, "--url", self.site.url + path, "--out", self.folder / name, *flags)

    def follow_up(self, name, earlier, task):
        return self._answering(name, "resume", earlier["run_dir"], "--then", task)

    def _answering(self, name, *arguments):
        model = ("--model", self.model, "--base-url", next(self.base_urls))
        result, questions = self._command(*arguments, *model, *PATIENCE), 0
        while (pending := result["pending"]) and not pending.get("dry_run") and questions < MOST_QUESTIONS:
            questions += 1
            print(f"[{name}] Question {questions}:", *in_words(pending), sep="\n", flush=True)
            result = self._command("resume", result["run_dir"], *self.answer_to(pending))
        return result | {"name": name, "questions": questions}

    def _command(self, *arguments):
        command = [sys.executable, "-m", "webuncertainty", *map(str, arguments), "--json", "--quiet"]
        ended = subprocess.run(command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        return json.loads(ended.stdout)

    def judge(self, result, found, wanted):
        """Prints and keeps how a run went, given what the application's data holds and what it should hold."""
        line = {name: result[name] for name in ("name", "questions", "status", "verified", "answer", "reason")}
        line |= {"calls": result["usage"]["calls"], "right": found == wanted, "found": found}
        print(f"[{result['name']}] Ended:", json.dumps(line), flush=True)
        with (self.folder / "results.jsonl").open("a") as results:
            results.write(json.dumps(line) + "\n")
