"""Which model serves each role, at which provider and URL, and with which key."""

import hmac
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import urlsplit

from ...core.config.options import ModelRole
from ...core.config.providers import AZURE, OLLAMA, OPENAI, PROVIDERS, Provider, first_set, provider_beside, split_model
from ...core.config.settings import Settings
from ...core.errors import UsageError
from ...core.hosts import host_of, is_local
from .local import local_name

NO_KEY = "none"  # Each SDK insists on a key, and would take its own from the environment.
LOOPBACK = ("localhost", "127.0.0.1", "::1")  # reached directly, since a proxy would take them for itself
# A name may hold an @ too, as Vertex's do.
_NAME_AT_URL = re.compile(r"(.*?)@(\w+://.*|[\w.-]+:\d+(?:/.*)?)", re.DOTALL)
_PROCESS_SECRET = secrets.token_hex()


@dataclass(frozen=True)
class ModelAddress:
    model: str
    url: str  # empty where the provider's SDK works it out
    key: str = field(repr=False)
    key_variable: str = field(compare=False)
    withheld: bool = field(default=False, compare=False)  # there is a key, and it was set for another URL
    provider: Provider = OPENAI
    sdk_signs_in: bool = False  # with credentials that it finds by itself

    def with_key(self, key: str, variable: str) -> Self:
        return replace(self, key=key, key_variable=variable, sdk_signs_in=False)

    @property
    def sdk_key(self) -> str:
        return self.key or NO_KEY

    @property
    def digest(self) -> str:
        """An HMAC of the URL under the key. It names the pair without revealing the key."""
        # With no secret in it, anyone who writes a run's folder could compute the digest.
        secret = self.key or os.environ.get("AWS_SECRET_ACCESS_KEY") or _PROCESS_SECRET
        return hmac.new(secret.encode(), self.url.encode(), "sha256").hexdigest()

    @property
    def has_credentials(self) -> bool:
        return bool(self.key) or self.sdk_signs_in

    @property
    def place(self) -> str:
        """The URL without its login and query, or else the provider's name."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}" if self.url else self.provider.name

    @property
    def key_advice(self) -> str:
        if not self.withheld:
            return f"set {self.key_variable}"
        return (
            f"{self.key_variable} was not set for this URL, so it is not sent: "
            "name the URL beside it in the environment, or with --base-url or --role-model"
        )


def address_of(settings: Settings, role: ModelRole) -> ModelAddress | str:
    """Returns the address of the role's model, or for an embedded model its name. Raises UsageError without a key."""
    if embedded := local_name(settings.model_named_for(role) or settings.model):
        if role == "strong":
            raise UsageError("strong_model cannot be an embedded model: write NAME, PROVIDER:NAME or NAME@URL")
        return embedded
    address = _keyed(settings, role)
    if address.has_credentials or (address.url and is_local(address.url)):
        return address
    otherwise = "" if address.withheld or address.provider is not OPENAI else _other_ways(settings)
    raise UsageError(f"No API key for {address.place}: {address.key_advice}{otherwise}")


def main_provider(settings: Settings) -> Provider:
    return split_model(settings.model, settings.base_url)[0] or OPENAI


def addresses_with_keys(settings: Settings) -> list[ModelAddress]:
    """Returns the addresses to which these settings send a key or other credentials."""
    found = []
    for role in settings.roles:
        with suppress(UsageError):  # It is raised when that role is connected.
            found.append(_keyed(settings, role))
    return [address for address in found if address.has_credentials]


def home_address(provider: Provider, base_url: str | None = None) -> ModelAddress:
    """Returns the provider's address with its own key from the environment, at `base_url` or else its own URL."""
    variable, url = ("base_url", base_url) if base_url else first_set(provider.url_variables, os.environ)
    if provider is OLLAMA and url and "://" not in url:  # OLLAMA_HOST is usually HOST or HOST:PORT.
        url = f"http://{url}" + ("" if re.search(r":\d+(/|$)", url) else ":11434")
    if provider is AZURE and not url:
        raise UsageError(f"Azure needs its endpoint: set {variable}, or give --base-url")
    url = _base(url, variable) if url else provider.default_url
    variable, key = first_set(provider.key_variables, os.environ)
    return ModelAddress("", url, key, variable, provider=provider, sdk_signs_in=provider.finds_credentials and not key)


def _keyed(settings: Settings, role: ModelRole) -> ModelAddress:
    address, variable = _located(settings, role), f"WEBUNCERTAINTY_{role.upper()}_API_KEY"
    if not address.model:
        raise UsageError(f"the model for {role} has no name: write NAME or PROVIDER:NAME, or NAME@URL in role_model")
    if address.provider not in PROVIDERS:
        return address  # It can be given neither a URL nor a key.
    if key := os.environ.get(variable, "").strip():
        address = address.with_key(key, variable)
    if not re.fullmatch(r"[!-~]*", address.key):
        raise UsageError(f"The API key holds a space or a character that no key has: check {address.key_variable}")
    if address.has_credentials and not settings.may_send(address.digest):
        return replace(address, key="", withheld=True, sdk_signs_in=False)
    return address


def _located(settings: Settings, role: ModelRole) -> ModelAddress:
    """Returns the role's address, with its URL's key. A role with no provider or URL shares the main one."""
    if (named := settings.model_named_for(role)) is None:
        return _main_address(settings)
    given, main = named.strip(), main_provider(settings)
    if parts := _NAME_AT_URL.fullmatch(given):
        url = _base(parts[2], "strong_model" if role == "strong" else f"role_model for {role}")
        provider, name = split_model(parts[1], url)
        provider = provider or OPENAI
        with suppress(UsageError):
            if (known := _main_address(settings) if provider == main else home_address(provider)).url == url:
                return replace(known, model=name)
        return ModelAddress(name, url, "", f"WEBUNCERTAINTY_{role.upper()}_API_KEY", provider=provider)
    provider, name = provider_beside(settings.model, settings.base_url, given)
    return replace(home_address(provider) if provider and provider != main else _main_address(settings), model=name)


def _main_address(settings: Settings) -> ModelAddress:
    provider, name = main_provider(settings), split_model(settings.model, settings.base_url)[1]
    key = settings.api_key.get_secret_value().strip() if settings.api_key else ""
    if provider is OPENAI:  # Its two variables are read into the settings.
        return ModelAddress(name, _base(settings.base_url or OPENAI.default_url, "base_url"), key, "OPENAI_API_KEY")
    address = replace(home_address(provider, settings.base_url), model=name)
    is_for_it = key and provider in PROVIDERS and key != first_set(OPENAI.key_variables, os.environ)[1]
    return address.with_key(key, "api_key") if is_for_it else address


def _base(url: str, setting: str) -> str:
    if not re.fullmatch(r"https?://\S+", url) or host_of(url) is None:
        raise UsageError(f"{setting}: the endpoint is not an http(s) URL")
    path, mark, query = url.partition("#")[0].partition("?")
    return path.rstrip("/").removesuffix("/chat/completions") + (mark + query if query else "")


def _other_ways(settings: Settings) -> str:
    for provider in PROVIDERS[1:]:
        variable, key = first_set(provider.key_variables, os.environ)
        if key and not settings.base_url:
            return f", or to use {variable} write the model as {provider.prefix}:NAME"
    is_named = settings.base_url or "model" in settings.model_fields_set
    others = "" if is_named else ", ANTHROPIC_API_KEY or GEMINI_API_KEY"
    return f"{others}, or give the URL of a local server"
