"""What tokens cost: the user's prices, then genai-prices, then langchain-community. Nothing is fetched."""

import importlib
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import genai_prices


@dataclass(frozen=True)
class Tokens:
    input: int
    output: int
    cache_read: int = 0  # both are parts of `input`
    cache_write: int = 0
    estimated: bool = False
    reasoning: int = 0  # a part of `output`


Price = Callable[[Tokens], float]  # USD


def find_price(model: str, url: str | None, given: Mapping[str, tuple[float, float]], seller: str = "") -> Price | None:
    """Returns the model's price function, or None. It reads tables from disk, so call it off the event loop.

    `seller` is a provider's id in genai-prices.
    """
    if model in given:
        per_input, per_output = given[model]
        return lambda tokens: (tokens.input * per_input + tokens.output * per_output) / 1e6
    model = model.removeprefix("models/")  # as Google writes it
    # A gateway that the table does not know is taken to charge the maker's price.
    at_url = _listed(model, provider_api_url=url) if url else None
    return at_url or (_listed(model, provider_id=seller) if seller else None) or _listed(model) or _community(model)


def _listed(model: str, **where: Any) -> Price | None:
    def price(tokens: Tokens) -> float:
        usage = genai_prices.Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
        )
        return float(genai_prices.calc_price(usage, model, **where).total_price)

    return _if_known(price)


def _community(model: str) -> Price | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # the package warns on import that it is sunset
            table = importlib.import_module("langchain_community.callbacks.openai_info")
    except ImportError:
        return None

    def price(tokens: Tokens) -> float:
        cost = table.get_openai_token_cost_for_model
        return cost(model, tokens.input) + cost(model, tokens.output, token_type=table.TokenType.COMPLETION)

    return _if_known(price)


def _if_known(price: Price) -> Price | None:
    """Returns the price function unless it fails or gives 0, as the tables' entries without figures do."""
    try:
        return price if price(Tokens(1000, 1000)) > 0 else None
    except (LookupError, ValueError):
        return None
