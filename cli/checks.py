"""The checks of `doctor`. Each uses the code that a run uses, and leaves nothing behind."""

import asyncio
import io
import sys
import tempfile
import time
from dataclasses import dataclass
from typing import Literal

from PIL import Image
from playwright.async_api import Error as PlaywrightError

from ..core import shell
from ..core.config.options import ModelRole
from ..core.config.settings import Settings
from ..core.errors import WebUncertaintyError
from ..core.results.wording import price_advice
from ..core.text import one_line
from ..prompts.schemas import Candidates
from ..tools.browser.launch import first_line, launch
from ..tools.browser.sign_in.storage import load_sessions
from ..tools.model.addresses import ModelAddress, address_of
from ..tools.model.client import Exchange, Models, Prompt
from ..tools.model.endpoint import Endpoint
from ..tools.model.meter import Meter
from ..tools.model.prices import Tokens

SYSTEM = (
    "You choose the next action on a web page. Reply in JSON with `candidates`: a list of one, with its `steps`, a "
    "`confidence` from 0 to 1, and `irreversible` and `repeat` set to false. A step has the `op` click, the `target`, "
    "which is an element's number, and a null `value`."
)
USER = 'Task: open the help page.\n\n<page>\n[1] link "Home"\n[2] link "Help"\n</page>'
FORMATS = {
    "json_schema": "held to the schema",
    "tool": "as a tool call",
    "json_object": "in JSON mode, with the schema in the prompt",
    "text": "with the schema in the prompt",
}


@dataclass
class SetupCheck:
    name: str
    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    fix: str = ""


async def check_all(settings: Settings) -> list[SetupCheck]:
    browser, models = await asyncio.gather(check_browser(settings), check_models(settings))
    return [browser, *models, check_run_folder(settings)]


async def check_browser(settings: Settings) -> SetupCheck:
    try:
        async with launch(settings, load_sessions(settings.session)) as launched:
            if launched.exclusive:  # An attached browser is someone's own, so it gets no tab.
                await (await launched.context.new_page()).set_content("<p>Ready</p>")
            return SetupCheck("browser", "ok", f"Chromium {launched.browser.version} opens")
    except (WebUncertaintyError, PlaywrightError) as error:
        detail = first_line(error) if isinstance(error, PlaywrightError) else str(error)
    # Under pipx and uv tool, Playwright's own command is not on the PATH.
    install = shell.command(sys.executable, "-m", "playwright", "install", "--with-deps", "chromium")
    fix = f"Install Chrome or run {install}, or name a browser that starts with --browser-path."
    attach = (
        "Start the browser with --remote-debugging-port=9222 --user-data-dir=DIR, since Chrome opens no port on its "
        "usual profile. Then give --cdp-url http://127.0.0.1:9222."
    )
    return SetupCheck("browser", "failed", detail, attach if settings.cdp_url else fix)


async def check_models(settings: Settings) -> list[SetupCheck]:
    """Checks the key, one call and the price for each model. Roles that share a model share its checks."""
    first_roles: dict[ModelAddress | str, ModelRole] = {}
    try:
        for role in settings.roles:
            first_roles.setdefault(address_of(settings, role), role)
    except WebUncertaintyError as error:
        fix = "Set it in the environment or in ./.env. `webuncertainty demo` can also run a small model with no key."
        return [SetupCheck("key", "failed", str(error), fix), *_skipped("no key", "model", "price")]
    checks, exchanges = [_key(address) for address in first_roles], []
    # The price is a check of its own, and someone is waiting, so one more try is enough.
    quick = settings.model_copy(update={"max_cost": None, "model_retries": min(settings.model_retries, 1)})
    try:
        models = await asyncio.to_thread(Models, quick, Meter(quick), None, exchanges.append)
    except WebUncertaintyError as error:
        return [*checks, _failed_model(error), *_skipped("no model", "price")]
    try:
        for role in first_roles.values():
            checks += [await _call(models, role, settings, exchanges), _price(models.endpoint(role), settings)]
    finally:
        await models.aclose()
    return checks


def check_run_folder(settings: Settings) -> SetupCheck:
    folder, flag = (settings.out, "--out") if settings.out else (settings.runs_dir, "--runs-dir")
    folder, fix = folder.absolute(), f"Give a folder that you can write to with {flag}."
    try:
        if settings.out and (folder / "run.json").exists():
            return SetupCheck("run folder", "failed", f"{folder} already holds a run", "Give a new folder with --out.")
        nearest = next(each for each in (folder, *folder.parents) if each.exists() or each.is_symlink())
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
            file.write(bytes(4096))
    except OSError as error:
        return SetupCheck("run folder", "failed", f"{folder} cannot be written: {error.strerror}", fix)
    return SetupCheck("run folder", "ok", f"{folder} can be written")


def _key(address: ModelAddress | str) -> SetupCheck:
    if isinstance(address, str):
        return SetupCheck("key", "ok", f"{address} runs on this machine, and needs none")
    if address.key:
        return SetupCheck("key", "ok", f"{address.key_variable} is set, and goes to {address.place}")
    if address.sdk_signs_in:
        return SetupCheck("key", "ok", f"{address.provider.name} finds its own credentials")
    return SetupCheck("key", "ok", f"none is set for {address.place}, and a local server may need none")


async def _call(models: Models, role: ModelRole, settings: Settings, exchanges: list[Exchange]) -> SetupCheck:
    endpoint, started, before = models.endpoint(role), time.monotonic(), len(exchanges)
    in_prose = role == "world" and settings.world_prose
    prompt = Prompt(SYSTEM, USER, _blank_picture() if (settings.vision or in_prose) and not endpoint.small else None)
    try:
        await (models.say(role, lambda _: prompt) if in_prose else models.ask(role, Candidates, lambda _: prompt))
    except WebUncertaintyError as error:
        return _failed_model(error)
    how = "in prose" if in_prose else FORMATS["json_schema" if endpoint.small else endpoint.dialect.format]
    detail = f"{endpoint.label} answered in {time.monotonic() - started:.1f} s, {how}"
    if problems := [each.problem for each in exchanges[before:] if each.problem]:
        fix = "Runs will work, with calls that are wasted. A stronger model avoids them."
        return SetupCheck("model", "warning", f"{detail}. Its first reply could not be used: {problems[0]}", fix)
    return SetupCheck("model", "ok", detail)


def _failed_model(error: WebUncertaintyError) -> SetupCheck:
    fix = "Mend that, or choose another model with --model PROVIDER:NAME, or with --model NAME --base-url URL."
    return SetupCheck("model", "failed", one_line(str(error)), fix)


def _price(endpoint: Endpoint, settings: Settings) -> SetupCheck:
    if endpoint.price is None:
        detail = f"none is known for {endpoint.name}, so runs show no cost and --max-cost is refused"
        return SetupCheck("price", "failed" if settings.max_cost else "warning", detail, price_advice(endpoint.name))
    # Few tokens, since some models cost more past a certain length.
    read, written = (endpoint.price(tokens) * 1000 for tokens in (Tokens(1000, 0), Tokens(0, 1000)))
    return SetupCheck("price", "ok", f"{endpoint.name} costs ${read:.4g} in and ${written:.4g} out per million tokens")


def _skipped(why: str, *names: str) -> list[SetupCheck]:
    return [SetupCheck(name, "skipped", f"not checked, since there is {why}") for name in names]


def _blank_picture() -> bytes:
    Image.new("RGB", (64, 64), "white").save(picture := io.BytesIO(), "JPEG")
    return picture.getvalue()
