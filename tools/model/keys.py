"""Keeps a key to the URL that it was set for, when the URL comes from a caller or from a run's folder."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ...core.config.options import ENDPOINT
from ...core.config.providers import OPENAI, PROVIDERS, overridden
from ...core.config.settings import Settings, make_settings
from ...core.errors import UsageError
from ..files import write_private
from ..run_folder import RunFolder
from .addresses import addresses_with_keys, home_address

NAME = "key_digests.json"


def record_keys(folder: RunFolder, settings: Settings) -> None:
    """Notes which key a new run may send to which URL, as digests from which no key can be read."""
    digests = {address.digest for address in addresses_with_keys(settings)}
    write_private(folder.path / NAME, json.dumps(sorted(digests)))


def with_keys_of(owner: Settings, settings: Settings) -> Settings:
    """Returns `settings`, whose keys go only where `owner`'s settings would send them."""
    return settings.limited_to(_allowed_by(owner))


def with_recorded_keys(folder: RunFolder, settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """Returns `settings`, whose keys go only where the stored run sent them, or where this call would."""
    if "base_url" not in overridden({"base_url": None} | folder.spec.settings, changes):  # It has changed provider.
        kept = settings.model_fields_set - ({"base_url", "api_key"} - changes.keys())
        settings = make_settings(**{name: getattr(settings, name) for name in kept})
    named = {name: changes[name] for name in ENDPOINT if name in changes}
    present = make_settings(**({"model": settings.model} if changes.get("base_url") else {}) | named)
    allowed = {*_recorded(folder), *_allowed_by(present)}
    if changes.get("api_key"):  # A key that this call brings may go to the stored URL. No other provider's may.
        addresses = addresses_with_keys(settings)
        allowed |= {each.digest for each in addresses if each.provider is OPENAI or each.key_variable == "api_key"}
    return settings.limited_to(allowed)


def _recorded(folder: RunFolder) -> list[str]:
    try:
        return json.loads((folder.path / NAME).read_bytes())
    except FileNotFoundError:
        return []
    except ValueError:
        raise UsageError(f"{folder.path / NAME} is damaged") from None


def _allowed_by(settings: Settings) -> set[str]:
    """Returns the digest of each key with the URL that these settings give it, or else its provider's own."""
    addresses = addresses_with_keys(settings)
    in_use = {address.provider for address in addresses}
    for provider in PROVIDERS:
        with suppress(UsageError):
            home = home_address(provider)
            if provider not in in_use and home.has_credentials and settings.may_send(home.digest):
                addresses.append(home)
    return {address.digest for address in addresses}
