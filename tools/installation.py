"""The command that adds an extra to this installation. The package is not on PyPI, so it names the source."""

import json
import re
import sys
import tomllib
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ..core import shell

NAME = "webuncertainty"


def install_command(extra: str = "", package: str = "") -> str:
    """Returns the command that adds an extra or another package, for the tool that installed this copy."""
    origin = json.loads(_recorded("direct_url.json") or "{}")
    receipt, pipx = Path(sys.prefix, "uv-receipt.toml"), Path(sys.prefix, "pipx_metadata.json")
    # uv tool and pipx make the environment anew, so what it has is named again.
    if origin and receipt.exists():
        listed = tomllib.loads(receipt.read_text("utf-8"))["tool"]["requirements"]
        had = {each["name"]: each.get("extras", []) for each in listed}
        source = _source(origin, [*had.pop(NAME, []), extra])
        others = [word for name in (*had, package) if name for word in ("--with", name)]
        return shell.command("uv", "tool", "install", *others, *source)
    if package:
        return shell.command("pipx", "inject", NAME, package) if pipx.exists() else shell.command(*_pip(), package)
    if not origin:
        return f'pip install ".[{extra}]" in a clone of the project'
    if pipx.exists():
        found = re.search(r"\[([\w, -]+)\]", json.loads(pipx.read_bytes())["main_package"]["package_or_url"] or "")
        extras = found[1].replace(" ", "").split(",") if found else []
        return shell.command("pipx", "install", "--force", *_source(origin, [*extras, extra]))
    return shell.command(*_pip(), *_source(origin, [extra]))


def _source(origin: dict[str, Any], extras: list[str]) -> list[str]:
    """Returns the arguments that install from a source as PEP 610 records it."""
    names = ",".join(dict.fromkeys(filter(None, extras)))
    listed, url = f"[{names}]" if names else "", urlsplit(origin["url"])
    if vcs := origin.get("vcs_info"):
        revision = vcs.get("requested_revision")
        return [f"{NAME}{listed} @ {vcs['vcs']}+{origin['url']}" + (f"@{revision}" if revision else "")]
    source = url2pathname(url.path) + listed if url.scheme == "file" else f"{NAME}{listed} @ {origin['url']}"
    return ["--editable", source] if origin.get("dir_info", {}).get("editable") else [source]


def _pip() -> list[str]:
    if (_recorded("INSTALLER") or "").strip() == "uv":  # Its environments have no pip.
        return ["uv", "pip", "install", "--python", sys.executable]
    return [sys.executable, "-m", "pip", "install"]


def _recorded(name: str) -> str | None:
    # A clone on the path has metadata of its own, from the build, which tells nothing of the installation.
    texts = (each.read_text(name) for each in metadata.distributions(name=NAME))
    return next(filter(None, texts), None)
