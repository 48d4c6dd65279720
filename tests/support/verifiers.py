"""Scripted verifiers. Each sees only its prompt."""

import re


def pages_in(call):
    return re.findall(r"<page>\n(.*?)\n</page>", call.user, re.DOTALL)


def lines_in(call):
    return [line for page in pages_in(call) for line in page.splitlines()]


def check(verdict, quote="", claim="It is on the site", **fields):
    return {"claim": claim, "verdict": verdict, "quote": quote} | fields


def saying(*checks, **fields):
    return "Verification", {"checks": list(checks)} | fields


def looking_for(wanted):
    """Holds if one line has all the texts that `wanted` gives for the call, and fails otherwise."""

    def reply(call):
        texts = wanted(call) if callable(wanted) else wanted
        line = next((line for line in lines_in(call) if all(text in line for text in texts)), "")
        return {"checks": [check("holds" if line else "fails", line, f"The site lists {', '.join(texts)}")]}

    return "Verification", reply
