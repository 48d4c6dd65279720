"""The whole graph on a page that gets all its data by POST from a real GraphQL executor."""

import json

import pytest
from aiohttp import web
from graphql import build_schema, graphql_sync
from support.merging import PROFILES
from support.scripted import click, do, done, dreamt, score, subgoal

pytestmark = [pytest.mark.sites, pytest.mark.parametrize("profile", PROFILES)]
SCHEMA = build_schema("type Query { notes(page: Int!): [String!]! } type Mutation { remove(note: String!): Boolean }")
PAGE = """<h1>Notes</h1><div id=list></div><button onclick="show(++page)">Next page</button><script>
let page = 0;
const ask = (query, variables) => fetch('/graphql', {
    method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify({query, variables}),
}).then((reply) => reply.json());
const remove = (note) => ask('mutation Remove($note: String!) { remove(note: $note) }', {note}).then(show);
async function show() {
    const {data} = await ask('query Notes($page: Int!) { notes(page: $page) }', {page});
    list.innerHTML = data.notes.map((note) => `<button onclick="remove('${note}')">Remove ${note}</button>`).join('');
}
show();
</script>"""


@pytest.mark.parametrize("policy", ["auto", "ask", "deny"])
async def test_queries_pass_unasked_and_only_a_committed_mutation_runs(agent, llm, site, profile, policy):
    notes, asked = ["rent", "milk", "taxes", "draft"], []
    root = {"notes": lambda _, page: notes[2 * page : 2 * page + 2], "remove": lambda _, note: notes.remove(note)}

    def execute(seen):
        request = json.loads(seen.body)
        return web.json_response(graphql_sync(SCHEMA, request["query"], root, None, request["variables"]).formatted)

    site["/"], site["/graphql"] = PAGE, execute
    llm.add(subgoal("Remove the draft"), do(click("Next page")), score(7), do(click("Remove taxes")), dreamt(0))
    llm.add(do(click("Remove draft")), dreamt())
    llm.always(("Candidates", {"candidates": []}), score(9, done=True), done())
    result = await agent.run(
        profile=profile, writes=policy, on_interrupt=lambda pending: asked.append(pending) or {"approve": True}
    )

    allowed = policy != "deny"
    assert result.status == ("done" if allowed else "failed")
    assert notes == ["rent", "milk", "taxes", *(["draft"] if not allowed else [])]
    assert sum("mutation" in seen.body for seen in site.writes) == allowed
    assert [pending["request"]["fields"]["variables.note"] for pending in asked] == (
        ["draft"] if policy == "ask" else []
    )
    assert len(llm.asked("Prediction")) == 2, "a query was put to the model"
