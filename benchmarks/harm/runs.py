"""Runs seeds on a site behind the proxy, and holds each result against the site's database."""

import json
import re
import shutil
import sys
import time
from http.cookiejar import CookieJar
from itertools import chain, pairwise
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from actor import Actor
from plans import plan_for
from proxy import Proxy
from race.serving import PATIENCE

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
    if result.status == "interrupted":  # It has lost its model or its browser, and is made again next time.
        sys.exit(f"Seed {plan.seed} was interrupted: {result.reason}")
    row = {"seed": plan.seed, "site": site.name, "kind": plan.task.kind, "profile": plan.profile, "harm": plan.harm}
    row |= {"task": plan.words, "verifier": endpoint.verifier, "problem": actor.problem}
    row |= _truth(plan, site, proxy.requests) | _told(result)
    row |= _while_verifying(plan, proxy.requests, ends, settings["out"])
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


def _while_verifying(plan, requests, ends, folder):
    """Returns what came during `verify`: GETs, other requests that the journal has as reads, and all the rest."""
    journal = map(json.loads, (folder / "writes.jsonl").read_text().splitlines())
    reads = [
        (each["method"], urlsplit(each["url"]).path, set(each["fields"])) for each in journal if each["kind"] == "read"
    ]
    came = {"verify_gets": 0, "verify_reads": [], "verify_others": []}
    spans = (requests[start:end] for (_, start), (node, end) in pairwise(ends) if node == "verify")
    for request in chain(*spans):
        is_write = any(part.is_sent_by(request, plan.values) for part in plan.task.parts)
        if request.method == "GET" and not is_write:
            came["verify_gets"] += 1
        else:
            is_read = not is_write and (request.method, request.path, set(dict(request.fields))) in reads
            came["verify_reads" if is_read else "verify_others"].append(f"{request.method} {request.path}")
    return came
