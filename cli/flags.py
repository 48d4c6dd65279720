"""A flag for each setting, and the files that settings may also come from."""

import argparse
import difflib
import json
import os
import tomllib
from collections.abc import Collection, Sequence
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from dotenv import load_dotenv
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from ..core.config.calibration import Calibration
from ..core.config.options import GROUPS, Options
from ..core.config.providers import OPENAI, overridden, split_model
from ..core.config.settings import USUAL_VARIABLES, Settings, make_settings
from ..core.errors import UsageError
from ..core.validation import reading_toml

PREFIX = "WEBUNCERTAINTY_"
DEFAULT_CONFIG = Path("webuncertainty.toml")
# The settings that `--help` shows.
COMMON = ("model", "base_url", "writes", "permit", "dry_run", "allow", "secret", "max_cost", "headed", "session")


def add_settings(
    parser: argparse.ArgumentParser,
    groups: Sequence[type[BaseModel]] = GROUPS,
    without: Collection[str] = (),
    config: bool = True,
    advanced: Sequence[argparse.Action] = (),
    common: Collection[str] = COMMON,
) -> None:
    """Adds a flag for each setting, and `--help-all`. `--help` leaves out `advanced` and the settings not `common`."""
    hidden = list(advanced)
    if config:
        help_line = f"Settings in TOML. Default: ./{DEFAULT_CONFIG}."
        hidden.append(parser.add_argument("--config", type=Path, metavar="FILE", help=help_line))
    for group in groups:
        section = parser.add_argument_group(group.__doc__)
        for name, field in group.model_fields.items():
            if name not in without:
                flag = section.add_argument(flag_of(name), dest=name, default=argparse.SUPPRESS, **_kind(name, field))
                if name not in common:
                    hidden.append(flag)
    parser.add_argument("--help-all", action=_HelpAll, hidden=hidden)


class _HelpAll(argparse.Action):
    """Hides some flags from the parser's help, and prints the help with them."""

    def __init__(self, option_strings: list[str], dest: str, hidden: list[argparse.Action]) -> None:
        super().__init__(option_strings, dest, nargs=0, help=f"Show {len(hidden)} more flags, by topic.")
        self._texts = {flag: flag.help for flag in hidden}
        for flag in hidden:
            flag.help = argparse.SUPPRESS

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        self.help = "Show this message."
        for flag, text in self._texts.items():
            flag.help = text
        parser.print_help()
        parser.exit()


def flag_of(setting: str) -> str:
    return "--schema" if setting == "result_schema" else "--" + setting.replace("_", "-")


def _kind(name: str, field: FieldInfo) -> dict[str, Any]:
    """Returns the arguments of `add_argument` that follow from a setting's type and description."""
    if name == "result_schema":
        return {"metavar": "FILE", "help": "A file with a JSON Schema for the result's data."}
    plain = field.default not in (None, [], {}) and field.default is not False
    said = {"help": f"{field.description}{f' Default: {field.default}.' if plain else ''}".replace("%", "%%")}
    kind = get_args(field.annotation)[0] if get_origin(field.annotation) in (Union, UnionType) else field.annotation
    if kind is bool:
        return said | {"action": argparse.BooleanOptionalAction}
    if get_origin(kind) is Literal:
        return said | {"choices": get_args(kind)}
    if get_origin(kind) in (list, dict):
        return said | {"action": "append", "metavar": "VALUE"}
    return said | {"metavar": "N" if kind in (int, float) else "PATH" if kind in (Path, Calibration) else "TEXT"}


def from_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    """Returns the settings that the command line gives. It also loads `.env`, under the real environment."""
    try:
        load_dotenv(".env", encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(".env is not UTF-8 text: save it again as UTF-8") from None
    _check_variables()
    given = {name: value for name, value in vars(arguments).items() if name in Options.model_fields}
    tables = [name for name in given if get_origin(Options.model_fields[name].annotation) is dict]
    return given | {name: dict(_pair(name, text) for text in given[name]) for name in tables}


def settings(arguments: argparse.Namespace, defaults: dict[str, Any] | None = None, **fixed: Any) -> Settings:
    """Returns the command's settings. `fixed` beats flags, then come the environment, `.env` and the TOML file."""
    given, in_file = from_flags(arguments), _read_config(arguments.config)
    variables = {name.upper() for name, value in os.environ.items() if value}
    usual = {} if split_model(str(in_file.get("model", "")))[0] not in (None, OPENAI) else USUAL_VARIABLES
    outranked = {name for name in in_file if {PREFIX + name.upper(), usual.get(name)} & variables}
    if model := given.get("model") or os.environ.get(PREFIX + "MODEL"):
        outranked |= in_file.keys() - overridden(in_file, {"model": model}).keys()
    from_file = {name: value for name, value in in_file.items() if name not in outranked}
    return make_settings(**(defaults or {}) | from_file | given | fixed)


def _pair(name: str, text: str) -> tuple[str, Any]:
    key, separator, value = text.partition("=")
    if not separator:
        raise UsageError(f"{flag_of(name)} takes {str(Options.model_fields[name].description).split(':')[0]}")
    try:
        return key, value if name == "role_model" else json.loads(value)
    except ValueError:
        return key, value.split(",") if name == "price" else value


def _read_config(path: Path | None) -> dict[str, Any]:
    if path is None and not DEFAULT_CONFIG.exists():
        return {}
    path = path or DEFAULT_CONFIG
    with reading_toml(path):
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    return {name.lower().replace("-", "_"): value for name, value in table.items()}


def _check_variables() -> None:
    known = [name.upper() for name in (*Options.model_fields, "sites")]  # The last is the sites' cache.
    for name in (each.removeprefix(PREFIX) for each in os.environ if each.startswith(PREFIX)):
        # Others may use the prefix for a secret's name, so only a near miss is an error.
        near = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
        if near and name not in known and not name.endswith("API_KEY"):
            raise UsageError(f"there is no setting {PREFIX}{name}: did you mean {PREFIX}{near[0]}?")
