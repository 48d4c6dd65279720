"""The commands, in processes that have no POSIX calls and whose default encoding is not UTF-8."""

import pytest
from embedding.test_studio import serving
from mcp import Client, StdioServerParameters
from support.rows import play
from support.scripted import click, do, done, fill, score, step, subgoal, write

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
ITEM = "Zoë 茶壶"  # in no single legacy encoding


@pytest.fixture
def model(llm, system):
    system.variables |= {"WEBUNCERTAINTY_MODEL": "scripted", "WEBUNCERTAINTY_BASE_URL": llm.base_url}
    system.variables["WEBUNCERTAINTY_SANDBOX"] = "false"  # With no POSIX calls it cannot tell that it runs as root.
    yield llm
    assert not llm.problems, llm.problems[0]


def bought(site):
    return [seen.form["item"] for seen in site.writes]


def test_a_run_is_approved_later_replayed_and_reported(system, model, order_form):
    model.add(write(fill("Item", ITEM), click("Buy")), done(f"Bought {ITEM}"))
    start = ["run", "Buy a teapot", "--url", order_form.url, "--out", "my run", "--writes", "ask"]
    assert f" = {ITEM}" in system.cli(*start, status=1) and not order_form.writes
    assert system.json("resume", "my run", "--approve")["answer"] == f"Bought {ITEM}"
    model.always(done())
    assert system.json("replay", "my run", "--writes", "auto")["status"] == "done"
    assert bought(order_form) == [ITEM, ITEM]
    system.cli("report", "my run")
    assert ITEM in (system.folder / "my run/report.html").read_text("utf-8")


def test_a_batch_runs_in_workers(system, model, order_form):
    (system.folder / "rows.csv").write_text(f"name,email\n{ITEM},a@x.test\nBob,b@x.test\nCy,c@x.test\n", "utf-8")
    order_form["/"] = order_form.routes["/"].replace("<button>", "<input name=to aria-label=To><button>")
    play(model, "Buy", lambda _, name, email: [fill("Item", name), fill("To", email), click("Buy")])
    jobs = ["--jobs", "1" if "WEBUNCERTAINTY_CDP_URL" in system.variables else "2"]
    task = ["Add {name} with the address {email}", "--url", order_form.url]
    assert system.json("batch", *task, "--rows", "rows.csv", "--out", "out", "--writes", "auto", *jobs)["done"] == 3
    assert sorted(bought(order_form)) == ["Bob", "Cy", ITEM]
    assert ITEM in (system.folder / "out/results.csv").read_text("utf-8-sig")


def test_a_task_file_is_evaluated_with_a_reset_and_sql(system, model, maze):
    (system.folder / "t.csv").write_text(f"id,task,url,answer\naux,Name {ITEM},{maze.url},{ITEM}\n", "utf-8")
    (system.folder / "stock.csv").write_text(f"name,count\n{ITEM},2\nCup,1\n", "utf-8")
    is_wine = "wine" in system.python
    (reset := system.folder / "my tools/reset.cmd").parent.mkdir()
    reset.write_text("@echo done> was-reset\r\n" if is_wine else "#!/bin/sh\necho done > was-reset\n")
    reset.chmod(0o755)
    command = r'"my tools\reset.cmd"' if is_wine else '"my tools/reset.cmd"'
    query = step("query", None, f"SELECT name, count * 21 AS total FROM stock WHERE name = '{ITEM}'")
    model.add(subgoal("Ask"), do(query), score(9, done=True), done(ITEM))
    summary = system.json("eval", "t.csv", "--data", "stock.csv", "--out", "scores", "--reset", command)
    assert (summary["tasks"], summary["passed"], (system.folder / "was-reset").exists()) == (1, 1, True)
    (table,) = system.folder.glob("scores/runs/*/*/tables/t1.csv")
    assert table.read_bytes() == f"name,total\n{ITEM},42\n".encode()


async def test_the_mcp_server_does_a_task(system, model, maze):
    program, *arguments = [*system.python, "-m", "webuncertainty", "mcp"]
    model.add(done(ITEM))
    server = StdioServerParameters(command=program, args=arguments, cwd=system.folder, env=system.variables)
    async with Client(server) as client:
        reply = await client.call_tool("browse", {"task": f"Find {ITEM}", "url": maze.url})
    assert reply.structured_content["answer"] == ITEM


def test_studio_runs_a_chat_on_its_reloading_server(wine, llm, order_form):
    """On Windows that server has a selector loop."""
    llm.add(write(fill("Item", ITEM), click("Buy")), done())
    variables = wine.variables | {"WEBUNCERTAINTY_MODEL": "scripted", "WEBUNCERTAINTY_BASE_URL": llm.base_url}
    with serving(wine.folder, [*wine.python, "-m", "langgraph_cli"], reload=True, **variables) as studio:
        thread = studio.threads.create()["thread_id"]
        studio.runs.wait(thread, "chat", input={"messages": [("user", f"Buy at {order_form.url}")]})
        assert not order_form.writes
        studio.runs.wait(thread, "chat", command={"resume": {"decisions": [{"type": "approve"}]}})
    assert bought(order_form) == [ITEM]
