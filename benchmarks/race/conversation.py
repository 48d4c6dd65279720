"""Reads a request for a scripted model, which keeps no earlier message."""

import re
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests"))

from support.reading import page_in, said_in, text_of


def schema_and_prompt(body):
    """Returns the name of the reply's schema, and the last message with its page put together from all the changes."""
    schema = body.get("response_format", {}).get("json_schema", {}).get("name")
    prompt, said = "\n" + text_of(body["messages"][-1]["content"]), said_in(body)
    if len(said) > 1:
        prompt = re.sub("<page>\n.*</page>", lambda _: f"<page>{page_in(said)}</page>", prompt, flags=re.DOTALL)
    return schema, prompt
