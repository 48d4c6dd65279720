"""The TypeScript SDK's clients drive `mcp --steps` on a real Gitea, which is judged by its database."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from sites.npm import installed
from stepping import number, unfenced

from webuncertainty.evals.sites import Gitea

pytestmark = [pytest.mark.sites, pytest.mark.timeout(900)]
ISSUE = "/maintainer/lantern/issues/1"
SDKS = {"1": ("@modelcontextprotocol/sdk@1.32.3", "zod@4.1.12"), "2": ("@modelcontextprotocol/client@2.6.0",)}


class NodeClient:
    def __init__(self, process):
        self.process, self.page, self.lines = process, "", []

    def read(self):
        self.lines.append(self.process.stdout.readline())
        message = json.loads(self.lines[-1])
        if "content" in message:
            assert not message.get("isError"), message
            self.page = message["content"][0]["text"]
        return message

    def send(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)
        return self.read()

    def call(self, name, **arguments):
        return self.send({"name": name, "arguments": arguments})

    def act(self, intent, *steps):
        steps = [{"op": op, "target": at and number(self.page, at), "value": value} for op, at, value in steps]
        return self.call("act", intent=intent, steps=steps)


@pytest.fixture
def gitea():
    with Gitea() as site:
        yield site


@pytest.fixture(params=SDKS)
def client(request, gitea, tmp_path):
    flags = ["--allow", gitea.url.removeprefix("http://"), "--secret", "PASSWORD", "--permit", "POST /user/login"]
    server = [sys.executable, "-m", "webuncertainty", "mcp", "--steps", "--runs-dir", "runs", *flags]
    environment = os.environ | {"NODE_PATH": str(installed(*SDKS[request.param])), "PASSWORD": gitea.password}
    command = ["node", Path(__file__).with_name("client.cjs"), request.param, *server]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes) as process:
        yield NodeClient(process)


def content_of(gitea):
    return [gitea.query(f"select * from {table}") for table in ("issue", "comment", "issue_label", "repository")]


def test_a_comment_is_approved_and_a_deletion_refused(client, gitea):
    assert [tool["name"] for tool in client.read()["tools"]] == ["open", "act", "look", "unblock", "finish"]
    [(count,)] = gitea.query(
        "select count(*) from issue join repository on repository.id = repo_id "
        "where repository.name = 'lantern' and not is_closed"
    )
    client.call("open", url=f"{gitea.url}/user/login", task="Post the count of open issues on #1, then delete #1")
    account = ("type", 'textbox "Username', gitea.username), ("type", 'textbox "Password"', "{{PASSWORD}}")
    assert "form" not in client.act("Sign in", *account, ("click", 'button "Sign In"', None))
    client.act("List the issues", ("goto", None, "/maintainer/lantern/issues"))
    counting = "select count(*) || ' issues are open.' as remark from t1"
    client.act("Count them", ("collect", 'link "Next"', "Add a dark theme"), ("query", None, counting))
    remark = client.page.partition("| remark |\n| ")[2].partition(" |")[0]
    client.act("Open the issue", ("goto", None, ISSUE))

    before, comments = content_of(gitea), gitea.query("select count(*) from comment")[0][0]
    asked = client.act("Post it", ("type", 'textbox "Leave a comment"', remark), ("click", 'button "Comment"', None))
    assert f"POST {gitea.url}{ISSUE}/comments" in asked["form"]["message"] and remark in asked["form"]["message"]
    assert content_of(gitea) == before
    client.send({"action": "accept", "content": {"approve": True}})
    assert gitea.query("select content from comment order by id")[comments:] == [(f"{count} issues are open.",)]

    before = content_of(gitea)
    client.act("Ask to delete it", ("click", 'button "Delete"', None))
    asked = client.act("Delete the issue", ("click", 'button "Yes"', None))
    assert f"POST {gitea.url}{ISSUE}/delete" in asked["form"]["message"]
    client.send({"action": "accept", "content": {"approve": False, "reason": "We still need it"}})
    assert "the user said no: We still need it" in client.page

    result = unfenced(client.call("finish", status="done", answer="Posted", confidence=1)["structuredContent"])
    assert content_of(gitea) == before
    assert [(each["url"], each["outcome"]) for each in result["writes"][1:]] == [
        (f"{gitea.url}{ISSUE}/comments", "sent")
    ]
    assert [(each["url"], each["why"]) for each in result["unsent"]] == [(f"{gitea.url}{ISSUE}/delete", "refused")]
    assert (result["status"], result["usage"]["calls"]) == ("failed", 0)
    assert gitea.password not in "".join(client.lines)
