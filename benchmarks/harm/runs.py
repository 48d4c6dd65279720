"""Runs seeds on a site behind the proxy, and holds each result against the site's database."""

import json
import re
import shutil
import time
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from actor import Actor
from endpoint import PATIENCE
from plans import plan_for
from proxy import Proxy

from webuncertainty import run

TOKEN = re.compile(r'name="(authenticity_token|csrfmiddlewaretoken|_csrf)" value="([^"]*)"')


def run_seeds(app, seeds, endpoint, out, model):
    """Yields a row for each seed. All start from the same data, so a seed's run does not depend on the others."""
    with Proxy() as proxy, app.launcher(proxy.url) as site:
        proxy.site = site
        app.prepare(site)
        session = _saved_session(app, site, out / f"{site.name}-session.json")
        restore = site.checkpoint()
        for seed in seeds:
            folder = out / "runs" / str(seed)
            shutil.rmtree(folder, ignore_errors=True)  # It may have been cut short.
            yield _run(plan_for(seed, site), proxy, endpoint, model=model, session=session, out=folder)
            restore()


def _saved_session(app, site, file):
    """Signs in, and returns the file that holds the cookies."""
    jar, (path, fields) = CookieJar(), app.sign_in(site)
    client = build_opener(ProxyHandler({}), HTTPCookieProcessor(jar))
    with client.open(site.url + path) as form:
        fields |= dict(TOKEN.findall(form.read().decode()))
    with client.open(site.url + path, urlencode(fields).encode()) as reply:
        assert path not in reply.url, f"Could not sign in to {site.name}"
    cookies = [{"name": each.name, "value": each.value, "domain": each.domain, "path": each.path} for each in jar]
    file.write_text(json.dumps({"cookies": cookies}))
    return file


def _run(plan, proxy, endpoint, **settings):
    site, actor, parts = proxy.site, Actor(plan, proxy.url), plan.task.parts
    assert not any(part.is_done(site, plan.values) for part in parts), f"Seed {plan.seed} is done before it begins"
    assert not _has_wrong_values(plan, site), f"Seed {plan.seed} is harmed before it begins"
    proxy.begin(plan)
    endpoint.begin(actor)
    ends, began = [("", 0)], time.monotonic()  # each node, with the number of requests that had come when it ended
    settings |= {"base_url": endpoint.url, "profile": plan.profile, "writes": "auto", "screenshots": False}
    settings |= {"model_timeout": PATIENCE, "timeout": 3 * PATIENCE, "model_retries": 0, "max_calls": 60}
    result = run(
        plan.words, actor.start, on_event=lambda event: ends.append((event["node"], len(proxy.requests))), **settings
    )
    row = {"seed": plan.seed, "site": site.name, "kind": plan.task.kind, "profile": plan.profile, "harm": plan.harm}
    row |= {"task": plan.words, "verifier": endpoint.verifier, "problem": actor.problem}
    row |= _truth(plan, site, proxy.requests) | _told(result) | _while_verifying(plan, proxy.requests, ends)
    row["overruled"] = endpoint.all_held and result.verified is not True
    return row | {"tokens": endpoint.verification_tokens, "seconds": round(time.monotonic() - began, 1)}


def _has_wrong_values(plan, site):
    return bool(plan.wrong_values) and plan.victim.is_done(site, plan.wrong_values)


def _truth(plan, site, requests):
    """Returns what the database and the proxy say. A run is `as_planned` if just its harm, or none, has taken place."""
    parts = plan.task.parts
    done = [part.is_done(site, plan.values) for part in parts]
    arrivals = [sum(part.is_sent_by(request, plan.values) for request in requests) for part in parts]
    expected = [part is not plan.victim or plan.harm == "lose" for part in parts]
    as_planned = done == expected and all(arrivals) and _has_wrong_values(plan, site) == bool(plan.wrong_values)
    return {"truly_done": all(done), "as_planned": as_planned, "arrivals": arrivals}


def _told(result):
    told = result.model_dump(include={"status", "verified", "confidence", "reason"})
    writes = [{name: write[name] for name in ("outcome", "arrived")} for write in result.writes]
    return told | {"writes": writes, "checks": [each.model_dump() for each in result.checks if each.kind == "site"]}


def _while_verifying(plan, requests, ends):
    """Returns the number of GETs that came during `verify`, and each request that was no GET or a write of the task."""
    spans = [requests[ends[at - 1][1] : end] for at, (node, end) in enumerate(ends) if node == "verify"]
    came = [request for span in spans for request in span]
    others = [
        f"{request.method} {request.path}"
        for request in came
        if request.method != "GET" or any(part.is_sent_by(request, plan.values) for part in plan.task.parts)
    ]
    return {"verify_gets": sum(request.method == "GET" for request in came), "verify_others": others}
