"""This agent against browser-use 1.0 on hard tasks of WebArena-Infinity, with one model behind both.

`play` runs the episodes that OUT does not hold yet, and `table` prints what it holds. The tasks, the cap on calls and
the aims are in protocol.py. A key for the model is read from WEBUNCERTAINTY_API_KEY. This runs the clone's code, and
browser-use runs the model's, as you and with no sandbox.
"""

import argparse
import asyncio
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from draw import drawn
from episode import AGENTS, play
from figures import print_tables
from protocol import TASKS
from race.browser_path import browser_path

from webuncertainty.cli.run import stoppable
from webuncertainty.core.errors import WebUncertaintyError
from webuncertainty.evals.suites import load_suite


async def play_all(arguments, browser):
    if arguments.only:
        tasks = load_suite(str(arguments.apps), only=arguments.only)
    else:
        tasks = await drawn(arguments.apps, arguments.out)
        tasks = [tasks[number - 1] for number in arguments.numbers]
    for task in tasks:
        for agent in arguments.agents:
            episode = await play(agent, task, arguments.out, browser, arguments.base_url, arguments.model)
            print(agent, task.id, episode, flush=True)


parser = argparse.ArgumentParser(description=__doc__)
commands = parser.add_subparsers(dest="command", required=True)
add = commands.add_parser("play").add_argument
add("apps", type=Path, help="the clone's folder `apps`")
add("out", type=Path)
add("--base-url", required=True, help="an OpenAI-compatible endpoint")
add("--model", required=True)
add("--agents", nargs="+", choices=AGENTS, default=AGENTS)
add("--numbers", nargs="+", type=int, choices=range(1, TASKS + 1), default=range(1, TASKS + 1), help="of drawn tasks")
add("--only", nargs="+", metavar="GLOB", help="these tasks, as `eval` names them, in place of the drawn ones")
commands.add_parser("table").add_argument("out", type=Path)
arguments = parser.parse_args()
try:
    if arguments.command == "play":
        asyncio.run(stoppable(play_all(arguments, browser_path())))
    else:
        print_tables(arguments.out)
except WebUncertaintyError as error:
    sys.exit(f"error: {error}")
except (KeyboardInterrupt, asyncio.CancelledError):
    sys.exit("Stopped. The same command goes on, and begins this episode again.")
