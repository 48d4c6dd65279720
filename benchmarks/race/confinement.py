"""Keeps a contestant to loopback and to a home folder of its own."""

import os
import shlex

LOOPBACK_ONLY = ("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server")
# All by which browser-use would call its makers.
QUIET = {
    "ANONYMIZED_TELEMETRY": "false",
    "BH_TELEMETRY": "0",
    "BH_UPDATE_CHECK": "0",
    "BROWSER_USE_AUTO_LOGIN": "0",
    "BROWSER_USE_NO_UPDATE_CHECK": "1",
}


def confined_browser(browser, home):
    """Returns a program that starts the browser so that it reaches no other host."""
    program = home / "chromium"
    program.write_text(f'#!/bin/sh\nexec {shlex.join([browser, *LOOPBACK_ONLY])} "$@"\n')
    program.chmod(0o700)
    return program


def confined_variables(home, endpoint):
    """Returns a contestant's whole environment. Its proxy for other hosts is the endpoint, which refuses them."""
    variables = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    variables |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), endpoint.removesuffix("/v1"))
    return variables | {"NO_PROXY": "127.0.0.1,localhost", "HOME": str(home), "TMPDIR": str(home), **QUIET}
