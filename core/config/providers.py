"""The providers that `provider:name` can name, and which one a set of settings means. Nothing is looked up or sent."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Provider:
    name: str  # as LangChain's init_chat_model spells it
    prefix: str = ""  # its short name, which is also that of its extra
    key_variables: tuple[str, ...] = ()
    url_variables: tuple[str, ...] = ()
    default_url: str = ""
    default_model: str = ""
    own_hosts: str = ""  # a regular expression for the end of HOST[:PORT]
    finds_credentials: bool = False  # Its SDK has ways of its own to sign in, so it may need no key of ours.


OPENAI = Provider("openai", "", ("OPENAI_API_KEY",), ("OPENAI_BASE_URL",), "https://api.openai.com/v1", "gpt-5.4")
ANTHROPIC = Provider(
    "anthropic",
    prefix="anthropic",
    key_variables=("ANTHROPIC_API_KEY",),
    url_variables=("ANTHROPIC_API_URL", "ANTHROPIC_BASE_URL"),
    default_url="https://api.anthropic.com",
    default_model="claude-sonnet-5-5",
    own_hosts=r"^api\.anthropic\.com",
)
GOOGLE = Provider(
    "google_genai",
    prefix="google",
    key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    url_variables=("GOOGLE_GEMINI_BASE_URL",),
    default_url="https://generativelanguage.googleapis.com",
    default_model="gemini-3.8-flash",
    own_hosts=r"^generativelanguage\.googleapis\.com",
)
AZURE = Provider(
    "azure_openai",
    prefix="azure",
    key_variables=("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
    url_variables=("AZURE_OPENAI_ENDPOINT",),
    default_model=OPENAI.default_model,
    own_hosts=r"\.(?:openai|cognitiveservices|services\.ai)\.azure\.com",
)
BEDROCK = Provider(
    "bedrock_converse",
    prefix="bedrock",
    key_variables=("AWS_BEARER_TOKEN_BEDROCK",),
    url_variables=("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"),
    default_model="global.anthropic.claude-sonnet-5-5",
    finds_credentials=True,
)
OLLAMA = Provider("ollama", "ollama", ("OLLAMA_API_KEY",), ("OLLAMA_HOST",), "http://127.0.0.1:11434", "", r":11434")
PROVIDERS = (OPENAI, ANTHROPIC, GOOGLE, AZURE, BEDROCK, OLLAMA)  # With several keys set, the first one's is used.

# The rest of init_chat_model's providers. Their packages read their own keys and URLs.
OTHERS = (
    *("anthropic_bedrock", "azure_ai", "baseten", "bedrock_mantle_anthropic", "bedrock_mantle_openai", "cohere"),
    *("deepseek", "fireworks", "google_anthropic_vertex", "google_vertexai", "groq", "huggingface", "ibm"),
    *("langsmith", "litellm", "meta", "mistralai", "nvidia", "openrouter", "perplexity", "together", "upstage", "xai"),
)
KEY_VARIABLES = (
    *(name for provider in PROVIDERS for name in provider.key_variables),
    *(f"{name.upper()}_API_KEY" for name in OTHERS),
    *("MISTRAL_API_KEY", "ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"),
)
_BY_PREFIX = {prefix: provider for provider in PROVIDERS for prefix in (provider.name, provider.prefix) if prefix}
_BY_PREFIX |= {name: Provider(name, finds_credentials=True) for name in OTHERS}
_COMPATIBLE_PATH = re.compile(r"/(?:v1|chat/completions)/*$")
_ROLE_KEY = re.compile(r"WEBUNCERTAINTY_\w+_API_KEY")


def split_model(model: str, url: str | None = None) -> tuple[Provider | None, str]:
    """Returns the provider that `model` names, if any, and the model's own name. `url` is one given beside it.

    At an OpenAI-compatible URL a name is sent whole, since some gateways call their models `anthropic:NAME`.
    """
    prefix, colon, name = model.strip().partition(":")
    provider = _BY_PREFIX.get(prefix) if colon else None
    if provider is None or (url and provider is not OPENAI and not _may_serve(url, provider)):
        return None, model.strip()
    return provider, name.strip()


def _may_serve(url: str, provider: Provider) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    if provider.own_hosts and re.search(f"{provider.own_hosts}$", parts.netloc.lower()):
        return True
    return provider in PROVIDERS and not _COMPATIBLE_PATH.search(parts.path)


def provider_beside(model: str, url: str | None, other: str) -> tuple[Provider | None, str]:
    """Like `split_model`, for a name `other` that comes without a URL, where `model` is at `url`."""
    provider, name = split_model(other)
    names_go_whole = split_model(model)[0] not in (None, split_model(model, url)[0])
    if url and provider is not OPENAI and (names_go_whole or provider not in PROVIDERS):
        return None, other.strip()
    return provider, name


def overridden(lower: Mapping[str, Any], higher: Mapping[str, Any]) -> dict[str, Any]:
    """Returns `lower` with `higher` on top. A URL and a key do not follow a change of model to another provider."""
    model, url, new_model = str(lower.get("model") or ""), lower.get("base_url"), higher.get("model")
    if isinstance(new_model, str) and isinstance(url, str | None):
        if new_url := higher.get("base_url"):
            new = split_model(new_model, str(new_url))[0]
        else:
            new = provider_beside(model, url, new_model)[0]
        if (new or OPENAI) != (split_model(model, url)[0] or OPENAI):
            lower = {name: value for name, value in lower.items() if name not in ("base_url", "api_key")}
    return {**lower, **higher}


def first_set(names: tuple[str, ...], environment: Mapping[str, str]) -> tuple[str, str]:
    """Returns the first of these variables that is set, and its value. With none, the first and an empty value."""
    values = [(name, environment.get(name, "").strip()) for name in names]
    return next((each for each in values if each[1]), values[0] if values else ("", ""))


def model_for_keys(environment: Mapping[str, str]) -> str | None:
    """Returns the default model of the first provider whose key is set, as `provider:name`. OpenAI's has no prefix."""
    if any(value and _ROLE_KEY.fullmatch(name) for name, value in environment.items()):
        return None  # A role's key was set with another provider in mind.
    for provider in PROVIDERS:
        if provider.default_model and first_set(provider.key_variables, environment)[1]:
            return provider.default_model if provider is OPENAI else f"{provider.prefix}:{provider.default_model}"
    return None
