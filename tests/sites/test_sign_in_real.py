"""Two-factor sign-in on Gitea, basic authentication on nginx, and tokens that real libraries keep in the browser."""

import base64
import hashlib
import json
import re
import time
import urllib.request
from urllib.parse import quote, urlencode

import pyotp
import pytest
from aiohttp import web
from sites.npm import page_with
from support.agent import Agent
from support.browsing import browsing
from support.leaks import leaks
from support.scripted import click, do, done, fill, go_on, predict, score, step, write

from webuncertainty.core.config.options import Options
from webuncertainty.core.secrets.secrets import Secrets
from webuncertainty.evals.practice.hosting import log_in
from webuncertainty.evals.sites import Dash, Gitea, Streamlit
from webuncertainty.evals.sites.cache import cached
from webuncertainty.evals.sites.commands import run
from webuncertainty.evals.sites.server import Server, direct

pytestmark = [pytest.mark.sites, pytest.mark.timeout(900)]
PASSWORD = "c4nary/word:7391"


def enrol(gitea):
    """Switches two-factor sign-in on as its settings page does, and returns the seed that the page shows."""
    cookies = "; ".join(f"{each['name']}={each['value']}" for each in log_in(gitea, gitea.username)["cookies"])

    def enrolment(fields=None):
        url = f"{gitea.url}/user/settings/security/two_factor/enroll"
        with direct.open(
            urllib.request.Request(url, fields and urlencode(fields).encode(), {"Cookie": cookies})
        ) as page:
            return page.read().decode()

    page = enrolment()
    seed, token = re.search(r"enter the secret: (\w+)", page)[1], re.search(r'name="_csrf" value="(.*?)"', page)[1]
    enrolment({"_csrf": token, "passcode": pyotp.TOTP(seed).now()})
    assert gitea.query("select count(*) from two_factor") == [(1,)]
    return seed


def test_gitea_takes_a_code_that_is_approved_after_it_has_expired(llm, tmp_path, monkeypatch):
    with Gitea() as gitea:
        seed, agent = enrol(gitea), Agent(llm, gitea, tmp_path, "fast")
        monkeypatch.setenv("SEED", " ".join(re.findall(".{1,4}", seed.lower())))
        monkeypatch.setenv("WORD", gitea.password)
        llm.add(write(fill("Username", gitea.username), fill("Password", "{{WORD}}"), step("press", None, "Enter")))
        llm.add(write(fill("Passcode", "{{SEED}}"), click("Verify")), done())
        flags = "--secret", "WORD", "--totp", "SEED", "--writes", "ask", "--har", "--json"
        printed = [agent.cli(*agent.run_arguments(*flags, path="/user/login?redirect_to=/maintainer/deploy"))]
        printed.append(agent.cli("resume", agent.run_dir, "--approve", "--json"))
        assert json.loads(printed[-1].stdout)["pending"]["request"]["fields"]["passcode"] == "{{SEED}}", llm.problems
        asked_at = time.time()
        time.sleep(60 - asked_at % 30)  # Gitea also takes the code before the current one.
        printed.append(agent.cli("resume", agent.run_dir, "--approve", "--json"))
        result = json.loads(printed[-1].stdout)
        assert (result["status"], [each["outcome"] for each in result["writes"]]) == ("done", ["sent", "sent"]), result
        assert "Production runs 3 replicas" in llm.calls[-1].page
        codes = [pyotp.TOTP(seed).at(asked_at + 30 * step) for step in range(-1, 5)]
        assert gitea.query("select last_used_passcode from two_factor")[0][0] in codes[3:]
        assert not leaks(agent, seed, seed.lower(), *codes, printed="".join(p.stdout + p.stderr for p in printed))


OTP_WIDGETS = {
    "react-otp-input@3.1.1": """import Otp from "react-otp-input";
        const Field = (props) => <Otp {...props} numInputs={6} renderInput={(each) => <input {...each} />} />;""",
    "input-otp@1.4.2": """import { OTPInput } from "input-otp";
        const boxes = ({ slots }) => <div style={{ display: "flex" }}>{slots.map((slot, key) =>
            <div key={key} style={{ width: 40, height: 40, border: "solid" }}>{slot.char}</div>)}</div>;
        const Field = (props) => <OTPInput {...props} maxLength={6} aria-label="Digit 1" render={boxes} />;""",
}
OTP_FORM = """import { useState } from "react"; import { createRoot } from "react-dom/client";
function Form() {
  const [code, setCode] = useState("");
  const send = () => fetch("/verify", { method: "POST", body: JSON.stringify({ code }) });
  return <><Field value={code} onChange={setCode} /><button onClick={send}>Verify</button></>;
}
createRoot(document.getElementById("app")).render(<Form />);"""


@pytest.mark.parametrize("widget", OTP_WIDGETS)
async def test_a_code_in_a_row_of_boxes_is_hidden_and_renewed(tmp_path, site, widget):
    seed, packages = pyotp.random_base32(), (widget, "react@19.3.1", "react-dom@19.3.1")
    secrets = Secrets.of(Options(totp=["OTP"]), site.url, {"OTP": f"otpauth://totp/me?secret={seed}&period=12"})
    async with browsing(tmp_path, site, secrets=secrets) as user:
        await user.visit(page_with(site, "<div id=app></div>", OTP_WIDGETS[widget] + OTP_FORM, *packages))
        await user.do("type", "(Digit|character) 1", "{{OTP}}")
        (first,) = secrets.codes["OTP"].given
        shown = re.sub(r"\[\d+\]|(Digit|character) \d|URL: .*", "", user.text)
        assert not re.search(r"\d", shown), shown
        time.sleep(secrets.codes["OTP"].seconds_left(first))
        await user.do("click", "Verify")
    assert [json.loads(seen.body)["code"] for seen in site.writes] == list(secrets.codes["OTP"].given)[1:]


class Nginx(Server):
    """A reverse proxy that asks for a password, as such applications are usually protected."""

    name, refuses_root, ready_path = "nginx", True, "/ready"

    def __init__(self, behind):
        super().__init__()
        self._behind = behind

    def _install(self):
        command = "micromamba", "create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"
        folder = cached(self.name, "1.31.1", lambda to: run(*command, "--prefix", to, "nginx=1.31.1", umask=0o022))
        return next(folder.glob("*bin/nginx"))

    def _seed(self):
        hashed = base64.b64encode(hashlib.sha1(PASSWORD.encode()).digest()).decode()
        (self._home / "users").write_text(f"ada:{{SHA}}{hashed}\n")

    def _command(self):
        temporary = "".join(f"{kind}_temp_path t;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self._home / "nginx.conf").write_text(f"""daemon off; pid pid; events {{}} http {{ {temporary}
            log_format short '$request_method $status'; access_log access.log short;
            server {{ listen 127.0.0.1:{self._port}; location /ready {{ return 200; }}
                location / {{ auth_basic Staff; auth_basic_user_file users; proxy_pass {self._behind.url};
                    proxy_http_version 1.1; proxy_set_header Host $http_host;
                    proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection; }} }} }}""")
        return [self._program, "-p", self._home, "-c", "nginx.conf", "-e", "stderr"]

    @property
    def log(self):
        return (self._home / "access.log").read_text().splitlines()


@pytest.mark.parametrize(("framework", "reads"), [(Dash, 'POST * *changedPropIds":[[]]*'), (Streamlit, "WS * Z4*")])
def test_an_application_behind_nginx_saves_once(llm, tmp_path, monkeypatch, framework, reads):
    with framework() as app, Nginx(app) as nginx:
        agent = Agent(llm, nginx, tmp_path, "fast")
        saving = do(fill("Note", "Order hinges"), click("Save note"))
        llm.always(
            ("Analysis", lambda call: (done() if ": SENT" in call.user else go_on())[1]),
            ("Plan", {"subgoals": ["Save the note"]}),
            ("Candidates", lambda call: (saving if "Save note" in call.page else do(step("wait", None, "5")))[1]),
            predict(),
            score(9, done=True),
        )
        arguments = agent.run_arguments("--read", reads, "--writes", "ask", "--har", "--json")
        arguments[3] = nginx.url.replace("://", f"://ada:{quote(PASSWORD, safe='')}@")
        printed = [agent.cli(*arguments), agent.cli("resume", agent.run_dir, "--approve")]
        assert json.loads(printed[0].stdout)["pending"], llm.problems
        assert (printed[1].returncode, app.query("select text from notes where id > 1")) == (2, [])
        monkeypatch.setenv(re.search(r"variable\s+(\w+)", printed[1].stderr)[1], f"ada:{PASSWORD}")
        printed.append(agent.cli("resume", agent.run_dir, "--approve", "--json"))
        assert json.loads(printed[2].stdout)["status"] == "done", llm.problems
        assert app.query("select text from notes where id > 1") == [("Order hinges",)]
        assert [line for line in nginx.log if "401" in line] == ["GET 401"] * 2
        assert not leaks(agent, "c4nary", printed="".join(each.stdout + each.stderr for each in printed))


TOKEN_KEEPERS = {
    "oidc-client-ts@3.5.0": """import { UserManager } from "oidc-client-ts";
        const users = new UserManager({ authority: location.origin, client_id: "shop", automaticSilentRenew: false,
            metadata: { token_endpoint: "/token" } });
        const signIn = () => users.signinResourceOwnerCredentials({ username: "ada", password: "word" });
        const token = async () => (await users.getUser())?.access_token;""",
    "localforage@1.10.0": """import store from "localforage";
        const signIn = async () => store.setItem("user", await (await fetch("/token", { method: "POST" })).json());
        const token = async () => (await store.getItem("user"))?.access_token;""",
}
SHOP = """
const call = async (path, method) => (await fetch(path, { method, headers: { Authorization: await token() } })).text();
const show = (path, method) => call(path, method).then((text) => (document.getElementById("said").textContent = text));
document.getElementById("in").onclick = () => signIn().then(() => location.assign("/"));
document.getElementById("buy").onclick = () => show("/buy", "POST");
if (location.search) document.getElementById("in").click(); else show("/me", "GET");"""


@pytest.fixture(params=TOKEN_KEEPERS)
def shop(site, request):
    body = "<button id=in>Sign in</button><button id=buy>Buy</button><p id=said></p>"
    site["/"] = page_with(site, body, TOKEN_KEEPERS[request.param] + SHOP, request.param)
    site["/token"] = lambda _: web.json_response({"access_token": "token-7391", "token_type": "Bearer"})
    site["/me"] = lambda seen: web.Response(
        text=("Hello, Ada" if seen.headers["Authorization"] == "token-7391" else "")
    )
    return site


def test_a_token_from_login_serves_a_later_browser(llm, shop, tmp_path):
    agent = Agent(llm, shop, tmp_path, "fast")
    process = agent.spawn("login", f"{shop.url}/?sign-in", "--save", "session.json", "--no-headed", stdin=-1)
    while not shop.requests("/me"):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.1)
    process.communicate("\n")
    assert "Hello, Ada" in agent.cli("observe", shop.url, "--session", "session.json").stdout
    assert "Hello, Ada" not in agent.cli("observe", shop.other_url, "--session", "session.json").stdout


async def test_a_token_from_the_agents_sign_in_serves_a_resume(llm, shop, tmp_path):
    agent, answers = Agent(llm, shop, tmp_path, "fast"), iter([{"approve": True}, None])
    llm.add(write(click("Sign in")), write(click("Buy")), done())
    assert (await agent.run(writes="ask", on_interrupt=lambda _: next(answers))).status == "interrupted"
    assert (await agent.resume(approve=True)).status == "done"
    assert [(seen.path, seen.headers.get("Authorization")) for seen in shop.writes] == [
        ("/token", None),
        ("/buy", "token-7391"),
    ]
    assert leaks(agent, "token-7391") == ["session.json"]
