# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""Fills a new database with 3 flows and 30 runs, of which 7 have failed. Runs in Prefect's environment."""

import asyncio

from prefect.server import models
from prefect.server.database import provide_database_interface
from prefect.server.schemas import core, states

FLOWS = {
    "nightly-etl": {states.Completed: 8, states.Failed: 4, states.Crashed: 1},
    "send-invoices": {states.Completed: 6, states.Failed: 1, states.Cancelled: 2},
    "train-model": {states.Completed: 5, states.Failed: 2, states.Crashed: 1},
}


async def seed() -> None:
    database, batch = provide_database_interface(), 0
    await database.create_db()
    async with database.session_context(begin_transaction=True) as session:
        for name, counts in FLOWS.items():
            flow = await models.flows.create_flow(session, core.Flow(name=name))
            for state in (state for state, count in counts.items() for _ in range(count)):
                batch += 1
                run = core.FlowRun(flow_id=flow.id, name=f"run-{batch:02}", parameters={"batch": batch}, state=state())
                await models.flow_runs.create_flow_run(session, run)
    await (await database.engine()).dispose()


asyncio.run(seed())
