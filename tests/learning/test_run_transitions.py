"""Runs as a source of transitions."""

import tarfile

import pytest
from migrations.make_released import FOLDER
from support.scripted import click, do, done, fill, option, predict, propose, score, subgoal, write
from support.site import html

from webuncertainty import prompts
from webuncertainty.core.errors import UsageError
from webuncertainty.learning.transitions import read_transitions


@pytest.mark.parametrize("archive", [path.name for path in sorted([*FOLDER.glob("fast*"), *FOLDER.glob("paper*")])])
def test_the_first_releases_runs_give_what_they_performed(archive, tmp_path):
    with tarfile.open(FOLDER / archive) as packed:
        packed.extractall(tmp_path, filter="data")
    if "killed" not in archive and "finished" not in archive:  # It waits for the approval of its first action.
        with pytest.raises(UsageError, match="holds no transitions"):
            read_transitions(tmp_path)
        return
    link, *writes = read_transitions(tmp_path)
    assert (link.kind, link.action, link.source, link.hold) == ("/hall", 'click link "Shop"', "run", None)
    assert len(writes) == ("finished" in archive)
    for bought in writes:
        assert bought.changes == [
            "The site accepts POST /buy.",
            "A page opens at /buy.",
            'It shows the text "Thank you".',
        ]
        values = {"page": prompts.Fenced(bought.page), "action": bought.action, "hold": bought.hold, "future": []}
        assert 'POST http://shop.localhost/buy with item="kettle"' in prompts.render("world", **values)[1]


@pytest.mark.slow
async def test_each_action_is_paired_with_the_page_that_it_was_taken_on(agent, llm, site):
    site["/"] = "<a href=/a>Attic</a> <a href=/b>Barn</a>"
    site["/a"] = "<h1>Dust</h1>"
    site["/b"] = (
        "<p>Token: canary1234<form method=post action=/buy><input name=item aria-label=Item><button>Buy</button>"
    )
    site["/buy"] = lambda _: html("<h1>Sold out</h1>", 409)
    llm.add(subgoal("Find it"), propose(option(click("Attic")), option(click("Barn"), confidence=0.85)))
    llm.add(score(2), score(9, done=True), write(fill("Item", "kettle"), click("Buy")))
    llm.always(done(), do(click("Nothing")))
    await agent.run()
    attic, barn, buy = read_transitions(agent.run_dir)
    assert [each.kind for each in (attic, barn, buy)] == ["/", "/", "/b"] and attic.page == barn.page
    assert buy.changes[0].startswith("The server answered HTTP 409") and not buy.read_only
    assert buy.hold.requests[0].fields == {"item": "kettle"} and "canary" not in str([barn, buy])


@pytest.mark.slow
async def test_a_request_that_passed_as_a_read_is_marked_so(agent, llm, order_form):
    llm.add(subgoal("Look"), do(click("Buy")), predict(read_only=True), score(9, done=True), done())
    await agent.run()
    [looked] = read_transitions(agent.run_dir)
    assert looked.read_only and looked.hold.requests[0].method == "POST"


def test_a_folder_without_transitions_says_why(tmp_path):
    with pytest.raises(UsageError, match="is not a folder"):
        read_transitions(tmp_path / "missing")
    with pytest.raises(UsageError, match="has neither"):
        read_transitions(tmp_path)
    (tmp_path / "run.json").write_text('{"task": "Look", "url": "https://shop.example/", "settings": {}}')
    with pytest.raises(UsageError, match="holds no transitions"):
        read_transitions(tmp_path)
    (data := tmp_path / "transitions.jsonl").write_text('{"url": "https://shop.example/", "page": ""}\n')
    with pytest.raises(UsageError, match="entry 1: action"):
        read_transitions(tmp_path)
    line = '{"url": "https://shop.example/orders/3", "page": "", "action": "a", "changes": ["b"]}'
    data.write_text(f"{line}\n\n{line[:20]}", encoding="utf-8-sig", newline="\r\n")
    assert [each.kind for each in read_transitions(tmp_path)] == ["/orders/*"]
