"""Everyday jobs on real applications, run from the command line with no terminal, as a new user would run them.

It counts the questions, and judges each run by the application's data. The user has signed in once. They accept the
sorting of an application's own requests as it is shown, and answer "this job" to any other question.
"""

import argparse
import itertools
import sys
from pathlib import Path

from stories import STORIES
from user import User

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("story", choices=STORIES)
parser.add_argument("out", type=Path, help="a new folder for the runs and the user's configuration")
parser.add_argument("--model", required=True)
parser.add_argument("--base-url", nargs="+", required=True, help="an OpenAI-compatible endpoint, or one for each run")
arguments = parser.parse_args()
if arguments.out.exists():
    sys.exit(f"{arguments.out} exists, and a story has to begin with nothing remembered")
application, story = STORIES[arguments.story]
with application() as site:
    story(site, User(site, arguments.out.resolve(), arguments.model, itertools.cycle(arguments.base_url)))
