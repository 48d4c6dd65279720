"""The embedded model, which runs in this process and costs nothing."""

from typing import Any

from ..dialects import Dialect
from ..endpoint import Endpoint, Schema
from ..schema import strict_schema

SMALL_PAGE = 600  # tokens of a page that it sees


class EmbeddedEndpoint(Endpoint):
    chat_class, small = "LocalChat", True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.page_tokens = min(self.page_tokens, SMALL_PAGE)
        self.chat.load()

    def is_free(self) -> bool:
        return True

    def prepare(self, dialect: Dialect, schema: Schema) -> Any:
        return self.chat.model_copy(update={"json_schema": strict_schema(schema)}) if schema else self.chat
