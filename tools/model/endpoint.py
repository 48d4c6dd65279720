"""One model: how it is opened and asked, and what its replies have taught about it."""

import asyncio
import logging
import re
import ssl
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar

import httpx2
from langchain_core.messages import BaseMessage
from pydantic import BaseModel, SecretStr

from ...core.config.providers import split_model
from ...core.config.settings import Settings
from ...core.errors import ModelOutage, UsageError
from ...core.text import one_line, shorten
from ..installation import install_command
from .addresses import LOOPBACK, NO_KEY, ModelAddress, main_provider
from .dialects import Dialect
from .extra_body import merging_hook, split_cap
from .prices import find_price

CONNECT_TIMEOUT = 5
PAGES_OF_HISTORY = 4
Schema = type[BaseModel] | None
logger = logging.getLogger(__name__)


class Endpoint:
    """This base serves any LangChain chat model, by showing it the schema. Each provider has a subclass."""

    chat_class: ClassVar[str] = ""  # the name of its LangChain chat model
    package: ClassVar[str] = ""  # the module that its extra installs
    seller: ClassVar[str] = ""  # its id in genai-prices
    takes_any_schema: ClassVar[bool] = True  # a user's own as well as ours, which are strict
    opens_in_background: ClassVar[bool] = False  # so that the first page loads while its SDK is imported
    small: ClassVar[bool] = False  # an embedded model, which is asked to score choices
    not_found: ClassVar[str] = "check the model's name"

    # A subclass gives the first guess at these, and the replies correct it.
    dialect = Dialect()
    ignores_schema = False  # The model has to be shown the schema, even if the provider enforces it.
    doubts_format = False  # The last question got through only in a plainer format, for no reason given.
    has_logprobs: bool | None = False  # None until it has been asked for them
    has_n = False  # One request can ask for several replies.
    has_answered = False
    extra_body: dict[str, Any]  # the fields to merge into each request, for a model that we open

    def __init__(self, settings: Settings, address: ModelAddress | None, chat: Any = None) -> None:
        """Opens the model at `address`, and sends nothing. With no address, `chat` is the caller's own."""
        self.settings, self.address, self.chat = settings, address, chat
        self.page_tokens, self.connections = settings.page_tokens, AsyncExitStack()
        self.history_tokens = PAGES_OF_HISTORY * settings.page_tokens  # past which a conversation is cut back
        own_name = _attribute(chat, "model_name", "model", "model_id", "deployment_name") or type(chat).__name__
        self.name = address.model if address else own_name
        self.url = address.url if address else _attribute(chat, "openai_api_base", "base_url")
        # A price may be given for the name as the user wrote it, with its provider.
        prices = {split_model(name)[1]: price for name, price in settings.price.items()} | settings.price
        free = {self.name: (0.0, 0.0)} if self.is_free() else {}
        self.price = find_price(self.name, self.url, free | prices, self.seller)
        self._opening: Future[None] | None = None
        if address is None:
            self.dialect = replace(self.first_dialect(), cap=None)
        elif self.opens_in_background and chat is None:
            self._opening = (thread := ThreadPoolExecutor(1)).submit(self._set_up, address)
            thread.shutdown(wait=False)
        else:
            self._set_up(address)

    @property
    def label(self) -> str:
        return f"{self.name} at {self.address.place}" if self.address else self.name

    def open(self, address: ModelAddress) -> Any:
        """Returns the chat model, with no temperature. Whatever has to be closed goes into `connections`."""
        return init_model(address)

    def first_dialect(self) -> Dialect:
        """Returns what the model is taken to accept until it refuses something."""
        return self.dialect

    def takes_temperature(self) -> bool:
        known_to_refuse = (self.chat.profile or {}).get("temperature") is False
        return "temperature" in type(self.chat).model_fields and not known_to_refuse

    def is_free(self) -> bool:
        return False

    def prepare(self, dialect: Dialect, schema: Schema) -> Any:
        """Returns the model, set up for one request. `chat` is left as it was."""
        if dialect.temperature_change and "temperature" in getattr(type(self.chat), "model_fields", ()):
            return self.chat.model_copy(update=dialect.temperature_change)
        return self.chat

    def for_the_cache(self, text: str) -> str | list[Any]:
        """Returns a message's text, marked as the end of a part that the provider's prompt cache should keep."""
        return text

    def text(self, reply: BaseMessage) -> str:
        return reply.text

    async def ready(self) -> None:
        """Waits until the model has been opened. The run has begun by then, so a failure is an outage."""
        try:
            if self._opening:
                await asyncio.shield(asyncio.wrap_future(self._opening))
        except UsageError as error:
            raise ModelOutage(str(error)) from None

    async def aclose(self) -> None:
        with suppress(ModelOutage):
            await self.ready()
        await self.connections.aclose()

    @property
    def chose_temperature(self) -> bool:
        # Not `model_fields_set`, which holds every field once a run has been stored.
        return self.settings.temperature != Settings.model_fields["temperature"].default

    def warn_of_temperature(self) -> None:
        if self.address and self.chose_temperature:
            chosen = self.settings.temperature
            say_once(f"The model {self.name} does not take temperature {chosen:g}, so its own default is used.")

    def without_key(self, text: str) -> str:
        """Returns the text without the key or another secret of the model's, which some endpoints quote."""
        fields = getattr(getattr(self.chat, "bound", self.chat), "__dict__", {}).values()
        secrets = {value.get_secret_value() for value in fields if isinstance(value, SecretStr)}
        for secret in (secrets | {self.address.key if self.address else ""}) - {"", NO_KEY}:
            text = re.sub(rf"(?<![a-zA-Z\d]){re.escape(secret)}(?![a-zA-Z\d])", "[key]", text)
        return text

    @property
    def timeout(self) -> httpx2.Timeout:
        seconds = self.settings.model_timeout
        return httpx2.Timeout(seconds, connect=min(CONNECT_TIMEOUT, seconds / 2))

    def http_client(self, *hooks: Callable[[Any], Awaitable[None]], **options: Any) -> Any:
        """Returns a client that merges the extra fields into each request, and is closed with the endpoint."""
        events = {"request": [merging_hook(self.extra_body), *hooks]}
        client = httpx2.AsyncClient(event_hooks=events, timeout=self.timeout, **http_options() | options)
        self.connections.push_async_callback(client.aclose)
        return client

    def _set_up(self, address: ModelAddress) -> None:
        # One provider would refuse what was meant for another.
        given = self.settings.extra_body if address.provider == main_provider(self.settings) else {}
        cap, self.extra_body = split_cap(given)
        self.chat = self.chat or opened(self.open, address)
        # It is set after LangChain's validation, which drops it for every gpt-5, though gpt-5.4 takes it by default.
        if self.takes_temperature():
            self.chat.temperature = self.settings.temperature
        else:
            self.warn_of_temperature()
        first = self.first_dialect()
        self.dialect = replace(first, cap=cap or first.cap, max_tokens="max_completion_tokens" not in given)


def init_model(address: ModelAddress, **options: Any) -> Any:
    """Calls `init_chat_model`. A host program's cache is turned off, since it would answer each re-ask alike."""
    from langchain.chat_models import init_chat_model

    provider = address.provider.name
    return init_chat_model(address.model, model_provider=provider, cache=False, disable_streaming=True, **options)


def opened(open_model: Callable[[ModelAddress], Any], address: ModelAddress) -> Any:
    """Returns the chat model that `open_model` makes. Raises UsageError, which never holds the key."""
    try:
        return open_model(address)
    except UsageError:
        raise
    except Exception as error:  # noqa: BLE001 - each provider's package raises its own errors
        if isinstance(error, ImportError) and (package := re.search(r"langchain[-_][\w-]+", str(error))):
            command = install_command(package=package[0].replace("_", "-"))
            raise UsageError(f"{address.provider.name} needs a package that is not installed: run {command}") from None
        said = re.sub(r"\[type=\w+, input_value=.*", "", str(error), flags=re.DOTALL)  # Pydantic quotes its input.
        said = shorten(one_line(said.replace(address.key, "[key]") if address.key else said), 300)
        raise UsageError(f"{address.provider.name}:{address.model} could not be set up: {said}") from None


def http_options() -> dict[str, Any]:
    """Returns the arguments for an httpx client. It follows no redirect, which would take a key to another host."""
    direct = {f"all://[{host}]" if ":" in host else f"all://{host}": None for host in LOOPBACK}
    return {"mounts": direct, "verify": certificates(), "follow_redirects": False}


@cache
def certificates() -> ssl.SSLContext:
    """Returns one SSL context for all clients, since loading the certificates takes 30 ms."""
    return httpx2.create_ssl_context()


@cache
def say_once(message: str) -> None:
    """Logs a warning, which Python prints unless the program has set up logging. Each run connects more than once."""
    logger.warning(message)


def _attribute(chat: Any, *names: str) -> str:
    values = (getattr(chat, name, None) for name in names)
    return next((value for value in values if isinstance(value, str) and value), "")
