"""A run whose folder fails it still says what it has sent."""

import json
import resource

import psutil
import pytest
from support.credulous import Credulous, form, paths
from support.scripted import click


@pytest.mark.slow
def test_a_disk_that_fills_after_a_payment_gives_a_result_and_the_run_goes_on(agent, llm, site):
    def pay(_):
        # From here on no file of the run can grow.
        psutil.Process(process.pid).rlimit(resource.RLIMIT_FSIZE, (0, 0))
        return "Paid"

    site["/"], site["/pay"] = form("Pay", "/pay"), pay
    Credulous(llm, click("Pay"))
    process = agent.spawn(*agent.run_arguments("--json", "--quiet"))
    result = json.loads(process.communicate()[0])
    assert (result["status"], [write["url"] for write in result["writes"]]) == ("interrupted", [f"{site.url}/pay"])
    assert 'click button "Pay"' in result["reason"] and "resume" in result["reason"]
    resumed = json.loads(agent.cli("resume", agent.run_dir, "--json").stdout)
    assert (resumed["status"], len(resumed["writes"]), paths(site)) == ("done", 1, ["/pay"])


@pytest.mark.slow
async def test_an_empty_usage_file_loses_neither_the_write_nor_what_was_spent(agent, llm, site):
    site["/"] = form("Pay", "/pay")
    Credulous(llm, click("Pay"))
    await agent.run(writes="ask")
    (agent.run_dir / "usage.json").write_text("")
    result = await agent.resume(approve=True)
    assert (result.status, paths(site), result.usage.calls) == ("done", ["/pay"], len(llm.calls))


async def test_damaged_checkpoints_give_a_result_that_names_the_write(agent, llm, site):
    site["/"] = form("Pay", "/pay")
    Credulous(llm, click("Pay"))
    await agent.run()
    (agent.run_dir / "checkpoints.sqlite").write_text("not a database, but long enough to be read as one")
    result = await agent.resume()
    assert (result.status, result.writes[0]["outcome"]) == ("interrupted", "sent")
    assert "Do not start the task again" in result.reason
