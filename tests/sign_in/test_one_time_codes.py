"""The server gets the code that is current when the request leaves, however long the decision took."""

import pyotp
import pytest
from support.leaks import leaks
from support.scripted import click, do, done, dreamt, fill, score, subgoal, write

from webuncertainty import areplay
from webuncertainty.cli import main

SEED = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
FIELD = "<form method=post action=/verify><input name=code aria-label=Code><button>Verify</button></form>"
BOXES = "".join(f'<input name=d{n} aria-label="{"Code" if n == 1 else n}" maxlength=1 size=1>' for n in range(1, 7))
ROW = f"""<form method=post action=/verify oninput="if (event.target.value) event.target.nextSibling.focus()"
    >{BOXES}<button>Verify</button></form>"""
SUBMITS_ITSELF = ROW.replace("<button>", '<button onfocus="form.submit()">')
AS_JSON = """<input id=code aria-label=Code><button onclick="fetch('/verify', {method: 'POST',
    body: JSON.stringify({code: Number(code.value)})}).then(() => document.body.append('Welcome'))">Verify</button>"""


@pytest.fixture
def valid(site, clock, monkeypatch):
    """The code that was valid at each request."""
    monkeypatch.setenv("OTP", SEED)
    codes = []

    def verify(_):
        codes.append(pyotp.TOTP(SEED).at(clock.now))
        return f"Welcome. You gave {codes[-1]}."

    site["/verify"] = verify
    return codes


def sent_codes(site):
    return [seen.body[8:-1].zfill(6) if "{" in seen.body else "".join(seen.form.values()) for seen in site.writes]


def script(llm, way):
    typing = fill("Code", "{{OTP}}")
    if way.startswith("earlier"):
        llm.add(subgoal("Send it"), do(typing), score(7), do(click("Verify"), irreversible="flagged" in way))
        llm.add(dreamt(), score(9, done=True), done())
    else:
        llm.add(write(typing, *([click("Verify")] if way == "together" else [])), done())


@pytest.mark.parametrize(
    ("page", "way"),
    [
        pytest.param(ROW, "earlier", id="row"),
        pytest.param(SUBMITS_ITSELF, "alone", id="row that submits itself", marks=pytest.mark.slow),
        pytest.param(AS_JSON, "earlier, flagged", id="json"),
        pytest.param(FIELD, "together", id="field", marks=pytest.mark.slow),
        pytest.param(ROW, "earlier, flagged", id="row, flagged", marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow_except("row")
async def test_an_approval_that_outlasts_the_code_sends_a_new_one(agent, llm, site, clock, valid, page, way):
    site["/"], asked, first = page, [], pyotp.TOTP(SEED).at(clock.now)

    def approve(question):
        asked.append(question)
        clock.now += 600
        return {"approve": True}

    script(llm, way)
    result = await agent.run(totp=["OTP"], writes="ask", har=page == FIELD, on_interrupt=approve)
    assert (result.status, [each["warnings"] for each in asked]) == ("done", [[]])
    assert sent_codes(site) == valid == [pyotp.TOTP(SEED).at(clock.now)]
    assert list(result.writes[0]["requests"][0]["fields"].values()) == ["{{OTP}}"]
    assert not leaks(agent, SEED, first, *valid)
    assert not [call for call in llm.calls if f'value="{first[0]}"' in call.page]


@pytest.mark.slow
async def test_a_resume_and_a_replay_each_send_the_code_of_their_time(agent, llm, site, clock, valid):
    site["/"] = FIELD
    script(llm, "together")
    assert (await agent.run(totp=["OTP"], writes="ask")).status == "interrupted"
    clock.now += 3600
    assert (await agent.resume(approve=True)).status == "done"
    clock.now += 3600
    llm.add(done())
    assert (await areplay(agent.run_dir, writes="auto", runs_dir=agent.folder / "runs")).status == "done"
    assert "{{OTP}} gives the current two-factor code" in llm.calls[0].user
    assert sent_codes(site) == valid and len(set(valid)) == 2
    assert not leaks(agent, SEED, *valid)


def test_a_bad_seed_is_refused_before_a_browser_starts(agent, monkeypatch, capsys):
    monkeypatch.setenv("OTP", "not-a-seed-1890")
    (browser := agent.folder / "browser").write_text('#!/bin/sh\ntouch "$0.started"\n')
    browser.chmod(0o755)
    monkeypatch.chdir(agent.folder)
    assert main([*map(str, agent.run_arguments("--totp", "OTP", "--browser-path", browser))]) == 2
    assert "--totp OTP: it is neither" in capsys.readouterr().err
    assert [path.name for path in agent.folder.iterdir()] == ["browser"]
