"""What a run has spent on models, and whether it may spend more."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...core.config.options import Options
from ...core.errors import OutOfBudget
from ...core.results.result import ModelUsage, Usage


class Meter:
    def __init__(
        self, options: Options, spent: Usage | None = None, on_change: Callable[[Usage], None] | None = None
    ) -> None:
        self.usage = spent or Usage()
        self._options, self._on_change = options, on_change
        self._under_way = 0

    @contextmanager
    def request(self) -> Iterator[None]:
        """Holds a place for one request, so that concurrent ones cannot pass max_calls together."""
        self.check(self._under_way)
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1

    def add(self, model: str, input_tokens: int, output_tokens: int, cost: float | None, estimated: bool) -> None:
        """Counts one reply. One unknown price makes the whole cost unknown."""
        own = ModelUsage(calls=1, input_tokens=input_tokens, output_tokens=output_tokens, cost=cost)
        self.spend(Usage(**dict(own), estimated=estimated, models={model: own}))

    def spend(self, spent: Usage) -> None:
        self.usage += spent
        if self._on_change:
            self._on_change(self.usage)

    def check(self, under_way: int = 0) -> None:
        """Raises OutOfBudget if a limit has been reached, counting requests that are under way as calls."""
        usage, limits = self.usage, self._options
        if usage.calls + under_way >= limits.max_calls:
            raise OutOfBudget(f"The limit on model calls was reached (max_calls {limits.max_calls})")
        if usage.input_tokens + usage.output_tokens >= limits.max_tokens:
            raise OutOfBudget(f"The limit on tokens was reached (max_tokens {limits.max_tokens})")
        if limits.max_cost is None or not usage.calls:
            return
        if usage.cost is None:
            raise OutOfBudget("The cost so far is unknown, so max_cost cannot be kept")
        if usage.cost >= limits.max_cost:
            raise OutOfBudget(f"The limit on cost was reached (max_cost ${limits.max_cost:g})")
