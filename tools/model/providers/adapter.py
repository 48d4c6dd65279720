"""How a chat model is made and asked. This base serves any LangChain chat model, by showing it the schema."""

import re
import ssl
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import httpx2
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from pydantic import BaseModel, SecretStr

from ....core.config.providers import Provider
from ....core.config.settings import Settings
from ....core.errors import UsageError
from ....core.text import one_line, shorten
from ...installation import add_package_command
from ..addresses import Address
from ..dialects import Dialect
from ..messages import Prompt, as_messages

CONNECT_TIMEOUT = 5
NO_KEY = "none"  # Each SDK insists on a key, and would take its own from the environment.
Close = Callable[[], Awaitable[object]]


@dataclass
class ModelRequest:
    prompt: Prompt
    dialect: Dialect
    schema: type[BaseModel] | None = None
    logprobs: bool = False


class Adapter:
    provider: ClassVar[Provider | None] = None
    class_name: ClassVar[str] = ""  # of its LangChain chat model
    package: ClassVar[str] = ""  # the module that its extra installs
    seller: ClassVar[str] = ""  # its id in genai-prices
    takes_any_schema: ClassVar[bool] = True  # a user's own as well as ours, which are strict
    shows_schema: ClassVar[bool] = True  # The provider tells the model the schema, and does not only enforce it.
    # The first page loads while its SDK is imported. `dialect` and `first_cap` then get None for the chat model.
    opens_in_background: ClassVar[bool] = False
    not_found: ClassVar[str] = "check the model's name"

    def open(self, address: Address, settings: Settings) -> tuple[BaseChatModel, Close | None]:
        """Returns the chat model, with no temperature, and what closes its connections. It sends nothing."""
        try:
            return init_model(address), None
        except ImportError as error:
            package = re.search(r"langchain[-_][\w-]+", str(error))
            how = f": run {add_package_command(package[0].replace('_', '-'))}" if package else f" ({error})"
            raise UsageError(f"{address.provider.name} needs a package that is not installed{how}") from None

    def dialect(self, chat: BaseChatModel) -> Dialect:
        """What the model is first taken to accept."""
        return Dialect()

    def takes_temperature(self, chat: BaseChatModel, asked: bool) -> bool:
        """Whether to set the temperature of a model that we opened. `asked` means that the user chose the value."""
        return "temperature" in type(chat).model_fields and (chat.profile or {}).get("temperature") is not False

    def first_cap(self, chat: BaseChatModel, address: Address) -> int | None:
        """The most output tokens to ask for of a model that we opened, where leaving that open does harm."""
        return None

    def is_free(self, name: str, url: str | None) -> bool:
        return False

    def prepare(self, chat: Any, request: ModelRequest) -> tuple[Any, list[BaseMessage]]:
        """Returns the model set up for one request, and the messages. `chat` is left as it was."""
        if not request.dialect.temperature and "temperature" in getattr(type(chat), "model_fields", ()):
            chat = chat.model_copy(update={"temperature": None})
        return chat, as_messages(request.prompt, request.dialect.system)

    def text(self, reply: BaseMessage) -> str:
        return reply.text


def init_model(address: Address, **options: Any) -> Any:
    """Calls `init_chat_model`. A host program's cache is turned off, since it would answer each re-ask alike."""
    from langchain.chat_models import init_chat_model

    provider = address.provider.name
    try:
        return init_chat_model(address.model, model_provider=provider, cache=False, disable_streaming=True, **options)
    except ImportError:
        raise
    except Exception as error:  # noqa: BLE001 - each provider's package raises its own errors
        raise UsageError(could_not_open(address, error)) from None


def could_not_open(address: Address, error: Exception) -> str:
    # Pydantic quotes its input, which holds the key.
    said = re.sub(r"\[type=\w+, input_value=.*", "", str(error), flags=re.DOTALL)
    said = said.replace(address.key, "[key]") if address.key else said
    return f"{address.provider.name}:{address.model} could not be set up: {shorten(one_line(said), 300)}"


def without_key(text: str, chat: BaseChatModel, key: str = "") -> str:
    """Returns the text without `key` or a secret of the model's, which some endpoints quote when they refuse it."""
    fields = vars(getattr(chat, "bound", chat)).values()
    for secret in (key, *(value.get_secret_value() for value in fields if isinstance(value, SecretStr))):
        if secret and secret != NO_KEY:
            text = re.sub(rf"(?<![a-zA-Z\d]){re.escape(secret)}(?![a-zA-Z\d])", "[key]", text)
    return text


def connect_timeout(settings: Settings) -> float:
    return min(CONNECT_TIMEOUT, settings.model_timeout / 2)


def timeout(settings: Settings) -> httpx2.Timeout:
    return httpx2.Timeout(settings.model_timeout, connect=connect_timeout(settings))


def http_options(follow_redirects: bool = False) -> dict[str, Any]:
    """Arguments for an httpx client. On a redirect to another host httpx drops `Authorization`, but no other key."""
    # A proxy from the environment would take localhost for itself.
    direct = {f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")}
    return {"mounts": direct, "verify": certificates(), "follow_redirects": follow_redirects}


@cache
def certificates() -> ssl.SSLContext:
    """Returns one SSL context for all clients, since loading the certificates takes 30 ms."""
    return httpx2.create_ssl_context()
