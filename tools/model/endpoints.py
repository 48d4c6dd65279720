"""Opens the model of each role, and keeps what its replies teach about it."""

import asyncio
import logging
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.util import find_spec
from os import environ
from typing import Any, get_args

from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.runnables import Runnable

from ...core.config.options import Role
from ...core.config.providers import first_set, split_model
from ...core.config.settings import Settings
from ...core.errors import ModelOutage, UsageError
from ...core.results.wording import price_advice
from ..installation import install_command
from .addresses import Address, address_of, main_provider
from .dialects import Dialect
from .extra_body import split_cap
from .local import LocalChat
from .prices import Price, find_price
from .providers import adapter_of_model, adapter_of_provider
from .providers.adapter import Adapter, Close, could_not_open
from .providers.openai import OpenAIAdapter

SMALL_PAGE = 600  # tokens of a page that an embedded model sees
Client = tuple[BaseChatModel, Close | None]
logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Endpoint:
    """One model, and what its replies have taught about it."""

    name: str
    client: Future[Client] = field(repr=False)  # It may still be opening, until `ready` has returned.
    price: Price | None
    page_tokens: int
    dialect: Dialect
    address: Address | None = None  # None for the caller's own chat model
    adapter: Adapter = field(default_factory=Adapter)
    has_answered: bool = False
    ignores_schema: bool = False
    doubts_format: bool = False  # The last question got through only in a plainer format, for no reason given.
    has_logprobs: bool | None = None  # None until it has been asked for them
    small: bool = False  # an embedded model, which is asked to score choices

    @property
    def label(self) -> str:
        return f"{self.name} at {self.address.place}" if self.address else self.name

    @property
    def chat(self) -> BaseChatModel:
        return self.client.result()[0]

    async def ready(self) -> None:
        """Waits until the client has been opened, and raises whatever that raised."""
        await asyncio.shield(asyncio.wrap_future(self.client))

    async def aclose(self) -> None:
        with suppress(ModelOutage):  # It was never opened.
            await self.ready()
            if close := self.client.result()[1]:
                await close()


def connect(settings: Settings, model: BaseChatModel | None) -> dict[Role, Endpoint]:
    """Returns each role's endpoint, shared by roles with one model. It loads an embedded model, and sends nothing."""
    if model is None and settings.model_is_chosen:
        variable = first_set(main_provider(settings).key_variables, environ)[0]
        say_once(f"Using {settings.model}, since {variable} is set. Choose another with --model.")
    made: dict[Address | str | None, Endpoint] = {None: _adopt(settings, model)} if model is not None else {}
    endpoints: dict[Role, Endpoint] = {}
    for role in get_args(Role):
        address = address_of(settings, role) if model is None or role in settings.role_model else None
        if address and address not in made:
            made[address] = _embed(settings, address) if isinstance(address, str) else _open(settings, address)
        endpoint = endpoints[role] = made[address]
        if settings.max_cost is not None and endpoint.price is None:
            advice = price_advice(endpoint.name)
            raise UsageError(f"max_cost needs a price, and none is known for {endpoint.name}. {advice}")
    return endpoints


def warn_of_temperature(name: str, settings: Settings) -> None:
    """Says that the model runs without the temperature, if the user chose one."""
    if _chose_temperature(settings):
        say_once(f"The model {name} does not take temperature {settings.temperature:g}, so its own default is used.")


@cache
def say_once(message: str) -> None:
    """Logs a warning, which Python prints unless the program has set up logging. Each run connects more than once."""
    logger.warning(message)


def _chose_temperature(settings: Settings) -> bool:
    # Not `model_fields_set`, which holds every field once a run has been stored.
    return settings.temperature != Settings.model_fields["temperature"].default


def _open(settings: Settings, address: Address) -> Endpoint:
    opener, provider = adapter_of_provider(address.provider), address.provider
    if opener.package and not find_spec(opener.package):
        raise UsageError(f"{provider.extra}:{address.model} needs an extra: run {install_command(provider.extra)}")
    if "?" in address.url and not isinstance(opener, OpenAIAdapter):
        raise UsageError(f"The URL for {provider.extra} has a query, which its client cannot send: leave that out")
    # One provider would refuse what was meant for another.
    given = settings.extra_body if provider == main_provider(settings) else {}
    cap, extra = split_cap(given)
    settings = settings.model_copy(update={"extra_body": extra})
    chat: Any = None
    if opener.opens_in_background:
        client, adapter = _in_background(address, settings), opener
    else:
        chat, close = _open_client(address, settings)
        client, adapter = _opened(chat, close), adapter_of_model(chat)
    endpoint = _endpoint(settings, address.model, client, address.url, adapter, adapter.dialect(chat))
    cap, max_tokens = cap or adapter.first_cap(chat, address), "max_completion_tokens" not in given
    return replace(endpoint, address=address, dialect=replace(endpoint.dialect, cap=cap, max_tokens=max_tokens))


def _open_client(address: Address, settings: Settings) -> Client:
    chat, close = adapter_of_provider(address.provider).open(address, settings)
    # It is set after LangChain's validation, which drops it for every gpt-5, though gpt-5.4 takes it by default.
    if adapter_of_model(chat).takes_temperature(chat, _chose_temperature(settings)):
        setattr(chat, "temperature", settings.temperature)  # noqa: B010 - the base class has no such field
    else:
        warn_of_temperature(address.model, settings)
    return chat, close


def _in_background(address: Address, settings: Settings) -> Future[Client]:
    def open_client() -> Client:
        try:
            return _open_client(address, settings)
        except (ImportError, ValueError) as error:  # as for a proxy in the environment that httpx cannot use
            raise ModelOutage(could_not_open(address, error)) from None

    thread = ThreadPoolExecutor(1)
    client = thread.submit(open_client)
    thread.shutdown(wait=False)
    return client


def _opened(chat: BaseChatModel, close: Close | None = None) -> Future[Client]:
    client: Future[Client] = Future()
    client.set_result((chat, close))
    return client


def _embed(settings: Settings, name: str) -> Endpoint:
    return _adopt(settings, LocalChat(model=name, temperature=settings.temperature, cache=False))


def _adopt(settings: Settings, chat: BaseChatModel) -> Endpoint:
    if isinstance(chat, LocalChat):
        chat.load()
        price = find_price(chat.model, None, {chat.model: (0, 0)} | settings.price)
        return Endpoint(chat.model, _opened(chat), price, min(settings.page_tokens, SMALL_PAGE), Dialect(), small=True)
    # A chat model under bind() or with_fallbacks() is no BaseChatModel, and works as well.
    if isinstance(chat, BaseLLM) or not isinstance(chat, Runnable):
        raise UsageError(f"model must be a LangChain chat model, not {type(chat).__name__}: a name goes in Settings")
    name = _first_text(chat, "model_name", "model", "model_id", "deployment_name") or type(chat).__name__
    url, adapter = _first_text(chat, "openai_api_base", "base_url"), adapter_of_model(chat)
    return _endpoint(settings, name, _opened(chat), url, adapter, adapter.dialect(chat))


def _endpoint(
    settings: Settings, name: str, client: Future[Client], url: str | None, adapter: Adapter, dialect: Dialect
) -> Endpoint:
    given = {name: (0.0, 0.0)} if adapter.is_free(name, url) else {}
    # A price may be given for the name as the user wrote it, with its provider.
    given |= {split_model(each)[1]: price for each, price in settings.price.items()} | settings.price
    price = find_price(name.removeprefix("models/") if name not in given else name, url, given, adapter.seller)
    return Endpoint(
        name, client, price, settings.page_tokens, dialect, None, adapter, ignores_schema=not adapter.shows_schema
    )


def _first_text(chat: BaseChatModel, *attributes: str) -> str | None:
    values = (getattr(chat, attribute, None) for attribute in attributes)
    return next((value for value in values if isinstance(value, str) and value), None)
