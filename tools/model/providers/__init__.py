"""Opens each role's model as its provider needs. Importing this package imports no provider's SDK."""

import os
from importlib.util import find_spec
from typing import Any

from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.runnables import Runnable

from ....core.config.options import ModelRole
from ....core.config.providers import ANTHROPIC, AZURE, BEDROCK, GOOGLE, OLLAMA, OPENAI, first_set
from ....core.config.settings import Settings
from ....core.errors import UsageError
from ....core.results.wording import price_advice
from ...installation import install_command
from ..addresses import ModelAddress, address_of, main_provider
from ..endpoint import Endpoint, init_model, opened, say_once
from ..local import LocalChat
from .anthropic import AnthropicEndpoint
from .bedrock import BedrockEndpoint
from .embedded import EmbeddedEndpoint
from .google import GoogleEndpoint
from .ollama import OllamaEndpoint
from .openai import AzureEndpoint, OpenAIEndpoint

KINDS = (OpenAIEndpoint, AzureEndpoint, AnthropicEndpoint, GoogleEndpoint, BedrockEndpoint, OllamaEndpoint)
BY_PROVIDER = dict(zip((OPENAI, AZURE, ANTHROPIC, GOOGLE, BEDROCK, OLLAMA), KINDS, strict=True))
BY_CLASS = {kind.chat_class: kind for kind in (*KINDS, EmbeddedEndpoint)}


def connect(settings: Settings, model: BaseChatModel | None) -> dict[ModelRole, Endpoint]:
    """Returns each role's endpoint, shared by roles with one model. It loads an embedded model, and sends nothing."""
    if model is None and settings.model_is_chosen:
        variable = first_set(main_provider(settings).key_variables, os.environ)[0]
        say_once(f"Using {settings.model}, since {variable} is set. Choose another with --model.")
    made: dict[ModelAddress | str | None, Endpoint] = {None: _adopt(settings, model)} if model is not None else {}
    endpoints: dict[ModelRole, Endpoint] = {}
    for role in settings.roles:
        address = address_of(settings, role) if model is None or settings.model_named_for(role) is not None else None
        if address and address not in made:
            made[address] = _open(settings, address)
        endpoint = endpoints[role] = made[address]
        if settings.max_cost is not None and endpoint.price is None:
            advice = price_advice(endpoint.name)
            raise UsageError(f"max_cost needs a price, and none is known for {endpoint.name}. {advice}")
    return endpoints


def _open(settings: Settings, address: ModelAddress | str) -> Endpoint:
    if isinstance(address, str):
        return _adopt(settings, LocalChat(model=address, temperature=settings.temperature, cache=False))
    provider = address.provider
    if (kind := BY_PROVIDER.get(provider)) is None:
        return _adopt(settings, opened(init_model, address), address)
    if kind.package and not find_spec(kind.package):
        raise UsageError(f"{provider.prefix}:{address.model} needs an extra: run {install_command(provider.prefix)}")
    if "?" in address.url and provider not in (OPENAI, AZURE):
        raise UsageError(f"The URL for {provider.prefix} has a query, which its client cannot send: leave that out")
    return kind(settings, address)


def _adopt(settings: Settings, chat: Any, address: ModelAddress | None = None) -> Endpoint:
    """Returns the endpoint for the model's class or its nearest base class, which is known by name."""
    # A chat model under bind() or with_fallbacks() is no BaseChatModel, and works as well.
    if isinstance(chat, BaseLLM) or not isinstance(chat, Runnable):
        raise UsageError(f"model must be a LangChain chat model, not {type(chat).__name__}: a name goes in Settings")
    kinds = (BY_CLASS[each.__name__] for each in type(chat).__mro__ if each.__name__ in BY_CLASS)
    return next(kinds, Endpoint)(settings, address, chat)
