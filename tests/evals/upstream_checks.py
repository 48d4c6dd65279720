"""Scores cases with WebArena's own evaluators. Runs in an environment that has them, and reads and prints JSON."""

import json
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import nltk.tokenize

# The two evaluators use none of these, which would pull in a browser and model clients.
for name in ("beartype", "playwright.sync_api", "webarena.browser_env.actions", "webarena.browser_env.utils"):
    sys.modules[name] = MagicMock(beartype=lambda function: function)
sys.modules["webarena.evaluation_harness.helper_functions"] = MagicMock()
# Punkt's trained English model is a separate download. Untrained, it differs only after abbreviations.
nltk.tokenize.sent_tokenize = lambda text, language=None: nltk.tokenize.PunktSentenceTokenizer().tokenize(text)

from webarena.evaluation_harness.evaluators import StringEvaluator, URLEvaluator  # noqa: E402

scores = []
with tempfile.TemporaryDirectory() as folder:
    config = Path(folder, "task.json")
    for kind, check, given in json.load(sys.stdin):
        config.write_text(json.dumps({"eval": check}))
        evaluator = StringEvaluator() if kind == "answer" else URLEvaluator()
        scores.append(evaluator([{"answer": given}], config, SimpleNamespace(url=given)) == 1)
print(json.dumps(scores))
