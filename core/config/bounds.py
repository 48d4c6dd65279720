"""What the caller of a graph may change in its owner's settings: it can tighten a bound, and never loosen one."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from ..errors import UsageError
from ..hosts import parse_host
from .calibration import Calibration
from .options import ENDPOINT, Options, SteadyingOptions
from .settings import Settings, make_settings

# These change how well a task is done, within the owner's budgets. A setting that is listed nowhere is a bound.
FREE = {
    *SteadyingOptions.model_fields,
    *("profile", "planning", "delta", "w_puct", "eu_threshold", "au_threshold", "candidates", "simulate", "horizon"),
    *("world_prose", "temperature", "model_timeout", "model_retries", "confidence_source", "retry", "vote"),
    *("viewport", "locale", "vision", "page_tokens", "settle_timeout", "load_timeout", "screenshots"),
    *("calibration", "result_schema", "download_timeout", "world_page_tokens", "samples", "handover_threshold"),
}
FREE_UNLESS_DEPLOYED = {*ENDPOINT, "extra_body", "price", "out", "runs_dir", "headed", "har"}
FILES = ("calibration", "result_schema")  # named by a path, and held as their content

_SECRETS = ("secret", "totp", "basic_auth")
_PRIVATE = ("allow", *_SECRETS, "upload", "data", "session", "user_data_dir")
_ON_WRITES = ("writes", "permit", "max_writes", "dry_run", "reads")
# A setting, and the owner's bounds that it could get around.
GETS_AROUND = {
    **dict.fromkeys(("read", "routine", "reads", "site", "permit"), _ON_WRITES),
    "writes": ("permit",),
    "search": ("tau", "dream_samples"),
    "price": ("max_cost",),
    "extra_body": ("max_cost",),
    **dict.fromkeys(_SECRETS, _SECRETS),  # Each could send another's variable to any host.
    **dict.fromkeys(("proxy", "cdp_url", "browser_path", "sandbox"), _PRIVATE),
}
_UNBOUNDED = [("writes", "auto"), ("reads", "model"), ("permit", []), ("session", []), ("dry_run", False)]
_POLICIES = ["auto", "ask", "deny"]


def _no_more(given: Any, own: Any) -> bool:
    return own is None or (given is not None and given <= own)


def _no_less(given: Any, own: Any) -> bool:
    return given >= own


def _subset(given: list[Any], own: list[Any]) -> bool:
    return {_plain(each) for each in given} <= {_plain(each) for each in own}


def _hosts_within(given: list[str], own: list[str]) -> bool:
    def covers(wide: str, narrow: str) -> bool:
        (name, port), (inner, inner_port) = parse_host(wide), parse_host(narrow)
        return (inner.endswith(name[1:]) if name.startswith("*.") else inner == name) and port in (None, inner_port)

    return not own or (bool(given) and all(any(covers(wide, each) for wide in own) for each in given))


# Whether a caller's value, the first, is at least as tight as the owner's.
TIGHTER: dict[str, Callable[[Any, Any], bool]] = {
    "writes": lambda given, own: _POLICIES.index(given or "ask") >= _POLICIES.index(own or "ask"),
    "permit": lambda given, own: bool(given) and Counter(given) <= Counter(own),  # With none, a caller is asked.
    "reads": lambda given, _: given == "rules",
    "allow": _hosts_within,
    "search": lambda given, _: given != "reactive",  # which sends a write without imagining it
    **dict.fromkeys(("read", "routine", *_SECRETS, "upload", "data"), _subset),
    **dict.fromkeys(("max_subgoals", "max_calls", "max_tokens", "max_cost", "timeout"), _no_more),
    **dict.fromkeys(("max_expansions", "max_simulations", "attempts", "questions", "max_writes"), _no_more),
    **dict.fromkeys(("keep_browser", "ask_threshold"), _no_more),
    **dict.fromkeys(("tau", "dream_samples", "confidence_threshold", "deployed", "dry_run", "sandbox"), _no_less),
}


class Context(Options):
    """Settings for one call. A file that they name is not read until the call is known to be allowed to."""

    calibration: Calibration | str | Path | None = Field(  # pyright: ignore[reportIncompatibleVariableOverride]
        default=None, description=Options.model_fields["calibration"].description
    )
    result_schema: Any = Field(default=None, description=Options.model_fields["result_schema"].description)


def for_caller(owner: Settings, given: Mapping[str, Any]) -> Settings:
    """Returns the owner's settings with a caller's on top. Raises UsageError for each that would loosen a bound."""
    if owner.deployed and (paths := [name for name in FILES if isinstance(given.get(name), str | Path)]):
        raise UsageError(f"{paths[0]}: a deployed server reads no file for its callers, so give the content itself")
    if owner.model_is_chosen and given.get("model") == Options.model_fields["model"].default:
        given = {name: value for name, value in given.items() if name != "model"}  # as a form sends it, untouched
    loose = _loosening(owner, make_settings(owner, **given), given)
    # A form also sends its empty fields, which are not an attempt to loosen anything.
    if refused := [name for name in loose if given[name] not in (None, [], {})]:
        raise UsageError("; ".join(f"{name}: {_why(owner, name)}" for name in refused))
    return make_settings(owner, **{name: value for name, value in given.items() if name not in loose})


def within_bounds(owner: Settings, stored: Mapping[str, Any]) -> Settings:
    """Returns a run folder's settings, with the owner's in place of any that are looser."""
    loose = _loosening(owner, make_settings(owner, **stored), stored)
    return make_settings(owner, **{name: value for name, value in stored.items() if name not in loose})


def _loosening(owner: Settings, wanted: Settings, names: Iterable[str]) -> list[str]:
    def loosens(name: str) -> bool:
        given, own = getattr(wanted, name), getattr(owner, name)
        if name == "writes" and owner.permit:
            given, own = wanted.write_mode(can_ask=False), own or "deny"
        return _plain(given) != _plain(own) and not (name in TIGHTER and TIGHTER[name](given, own))

    return [name for name in names if _why(owner, name) and loosens(name)]


def _why(owner: Settings, name: str) -> str:
    """Returns why a caller may not loosen this setting, or "" if it may."""
    rule = "a caller can only tighten it" if name in TIGHTER else "a caller cannot change it"
    if name in FREE:
        return ""
    if name in owner.model_fields_set and name not in FREE_UNLESS_DEPLOYED and _is_set(owner, name):
        return f"the graph's owner has set this, and {rule}"
    if guarded := [bound for bound in GETS_AROUND.get(name, ()) if _is_set(owner, bound)]:
        return f"the graph's owner has set {guarded[0]}, which this could get around, so {rule}"
    return f"this server is deployed, so {rule}" if owner.deployed else ""


def _is_set(owner: Settings, name: str) -> bool:
    value = getattr(owner, name)
    return name in owner.model_fields_set and value is not None and (name, value) not in _UNBOUNDED


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return value.resolve() if isinstance(value, Path) else value
