"""One task by browser-use 1.0 with its judge, in its own environment. Prints how it ended, as JSON."""

import argparse
import asyncio
import json

from browser_harness import _ipc
from browser_use import Agent, Browser, ChatOpenAI
from browser_use.agent import judge

PATIENCE = 3600  # seconds for a reply, which may be written by hand


class PatientModel(ChatOpenAI):
    def model_settings(self):
        return super().model_settings() | {"timeout": PATIENCE, "request_timeout": PATIENCE}


async def main(arguments):
    _ipc.owner = lambda: "default"  # All that browser-use needs of a later browser-harness.
    judge.JUDGE_TIMEOUT_S = PATIENCE
    agent = Agent(
        f"{arguments.task}\nStart at {arguments.url}",
        PatientModel(arguments.model, base_url=arguments.endpoint, api_key="none"),
        browser=Browser("chromium", executable_path=arguments.browser, headless=True),
        use_vision=False,
    )
    result = await agent.run(max_steps=arguments.max_steps, timeout=PATIENCE * arguments.max_steps)
    status = "failed" if not result.is_done() or result.is_successful() is False else "done"
    verified = result.judgement.success if result.judgement else None
    print(json.dumps({"status": status, "verified": verified, "answer": result.final_result() or result.error}))


parser = argparse.ArgumentParser(description=__doc__)
for name in ("task", "url", "endpoint", "browser"):
    parser.add_argument(name)
parser.add_argument("--model", default="scripted")
parser.add_argument("--max-steps", type=int, default=100)
asyncio.run(main(parser.parse_args()))
