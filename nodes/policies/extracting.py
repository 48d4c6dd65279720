"""Puts the answer into the caller's schema. Where the run has tables, a list in it is filled by a SELECT."""

import asyncio

from ...core.config.result_schema import Data, taking_lists
from ...core.errors import StepError
from ...core.results.result import Ending
from ...core.state import State
from ...tools.tables.filling import with_list
from ...tools.tables.store import Tables
from .prompting import Prompter

MOST_TRIES = 3


async def extract(prompter: Prompter, state: State, ending: Ending, schema: type[Data]) -> Data:
    tables, problem = prompter.browser.driver.tables, ""
    if any(not entry.unreadable for entry in await asyncio.to_thread(tables.current)):
        schema = taking_lists(schema)
    for _ in range(MOST_TRIES):
        reply = await prompter.ask("analyst", "data", schema, state, ending=ending, problem=problem)
        if reply.missing or not reply.lists:
            return reply
        if not (problem := await asyncio.to_thread(_fill, reply, tables, prompter.settings.result_schema or {})):
            return reply
    return schema(missing=problem)


def _fill(reply: Data, tables: Tables, root: dict[str, object]) -> str:
    """Fills the reply's lists. Returns what is wrong with the data then, if anything."""
    for source in reply.lists:
        try:
            selection = tables.select(source.select)
            reply.data = with_list(reply.data, source.at, selection.columns, selection.rows, root)
        except (StepError, ValueError) as error:
            return f"{source.select}: {error}"
        reply.tables += selection.read
    return type(reply).problem_with(reply.data)[:1000]
