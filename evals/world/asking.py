"""Asks the world model and the judge. Every reply is kept, so a second evaluation pays only for what is new."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from langchain_core.exceptions import ContextOverflowError
from langchain_core.runnables import RunnablePassthrough

from ... import prompts
from ...core.config.options import Role
from ...core.config.settings import Settings
from ...core.errors import UsageError
from ...core.pages.excerpt import excerpt
from ...core.text import digest
from ...prompts import trained
from ...prompts.schemas import Prediction
from ...tools.files import append_json, json_lines
from ...tools.model.client import Models, Prompt
from ...tools.model.local import LocalChat, local_name
from ...tools.model.meter import Meter
from ...tools.model.trained import trained_page_tokens
from ...tools.tables.files.text import read_bytes
from .judges import WORDS, Rating, shared_words
from .states import WorldState

if TYPE_CHECKING:
    from ...tools.model.local.engine import Engine

BATCH = 16
BATCH_TOKENS = 6000  # of pages, which bounds the memory
Case = tuple[WorldState, str]  # with an action, or with a prediction
Build = Callable[[int], Prompt]  # from the tokens that the page may take
Ask = Callable[[list[Build]], Awaitable[list[Any]]]


def predict_embedded(engine: "Engine", questions: Sequence[tuple[str, str]], page_tokens: int) -> list[str]:
    """Returns the reply of a model in this process to each pair of a system text and a user text."""
    prompts = [engine.format([("system", system), ("user", user)]) for system, user in questions]
    size, limit = min(BATCH, max(1, BATCH_TOKENS // page_tokens)), trained.reply_limit(page_tokens)
    try:
        batches = [engine.write_many(prompts[start : start + size], limit) for start in range(0, len(prompts), size)]
    except ContextOverflowError as error:
        raise UsageError(f"{error}: show it fewer page tokens") from None
    return [reply for batch in batches for reply in batch]


class WorldAndJudge:
    """The two models of one evaluation, and the replies that they have given."""

    def __init__(self, settings: Settings, judge: str | None, file: Path, workers: int) -> None:
        # The default limits on calls and tokens are those of one run, which a suite would exceed.
        lifted = {name: 10**12 for name in ("max_calls", "max_tokens") if name not in settings.model_fields_set}
        self._settings = settings.model_copy(update=lifted | {"temperature": 0})
        self.meter, self._file, self._workers = Meter(self._settings), file, workers
        self.world = settings.role_model.get("world", settings.model)
        self.judge = judge or settings.role_model.get("evaluator", settings.model)
        self._page_tokens = trained_page_tokens(settings.model_copy(update={"role_model": {"world": self.world}}))
        self._embedded = local_name(self.world)
        self._models: dict[Role, Models] = {}
        if self.judge != WORDS:
            self._connect("evaluator", self.judge)
        if not self._embedded:
            self._connect("world", self.world)
        self.on_progress: Callable[[str, int, int], object] = lambda _what, _done, _total: None

    def _connect(self, role: Role, name: str) -> None:
        """Makes a client for one role. The others get a placeholder, so that they need no key."""
        placeholder: Any = RunnablePassthrough()
        changes = {"role_model": {role: name}, "strong_model": None, "max_cost": None}
        one_role = self._settings.model_copy(update=changes)
        self._models[role] = Models(one_role, self.meter, placeholder)

    async def aclose(self) -> None:
        for models in self._models.values():
            await models.aclose()

    async def predict(self, cases: Sequence[Case]) -> list[str]:
        """Returns the world model's prediction for each action, asked as `--simulate dream` asks it."""
        builds = [partial(self._world_prompt, *case) for case in cases]
        if self._embedded:
            return await self._replies("predictions", self.world, builds, self._predict_embedded, BATCH, workers=1)
        return await self._replies("predictions", self.world, builds, self._predict_served, 1, self._workers)

    async def score(self, cases: Sequence[Case]) -> list[float]:
        """Returns the judge's score for each prediction. The same prediction in one state gets the same score."""
        if self.judge == WORDS:
            return [shared_words(state.task, prediction) for state, prediction in cases]
        builds = [partial(_judge_prompt, *case) for case in cases]
        return await self._replies("scores", self.judge, builds, self._rate, 1, self._workers)

    async def _replies(self, what: str, model: str, builds: Sequence[Build], ask: Ask, size: int, workers: int) -> list:
        """Returns the reply to each question. Those that the file lacks are asked, `size` at a time by each worker."""
        replies = {line["key"]: line["reply"] for line in json_lines(self._file)}
        keys = [self._key(model, build(self._settings.page_tokens)) for build in builds]
        missing = list({key: build for key, build in zip(keys, builds, strict=True) if key not in replies}.items())
        batches, known = (dict(missing[start : start + size]) for start in range(0, len(missing), size)), len(replies)

        async def work() -> None:
            for batch in batches:
                for key, reply in zip(batch, await ask(list(batch.values())), strict=True):
                    replies[key] = reply
                    append_json(self._file, {"key": key, "reply": reply})
                self.on_progress(what, len(replies) - known, len(missing))

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(workers):
                    group.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [replies[key] for key in keys]

    def _key(self, model: str, prompt: Prompt) -> str:
        folder = Path(local_name(model) or "-").expanduser()  # A folder may come to hold another model.
        weights = sorted(each.stat().st_mtime_ns for each in folder.glob("*.safetensors"))
        where = None if local_name(model) or "://" in model else self._settings.base_url
        return digest(model, where, weights, self._page_tokens, prompt.system, prompt.user, (prompt.image or b"").hex())

    def _world_prompt(self, state: WorldState, action: str, budget: int) -> Prompt:
        if self._page_tokens or self._embedded:
            return Prompt(*trained.question(state.page, action, self._page_tokens or trained.DEFAULT_PAGE_TOKENS))
        prose = self._settings.world_prose
        image = read_bytes(state.screenshot) if prose and state.screenshot else None
        page = prompts.Fenced(excerpt(state.page, action, budget))
        values = {"page": page, "action": action, "future": [], "hold": None, "has_image": bool(image)}
        return Prompt(*prompts.render("world_prose" if prose else "world", **values), image=image)

    async def _predict_served(self, builds: list[Build]) -> list[str]:
        models = self._models["world"]
        if self._page_tokens or self._settings.world_prose:
            return [await models.say("world", build) for build in builds]
        return ["; ".join((await models.ask("world", Prediction, build)).changes) for build in builds]

    async def _predict_embedded(self, builds: list[Build]) -> list[str]:
        page_tokens = self._page_tokens or trained.DEFAULT_PAGE_TOKENS
        questions = [(prompt.system, prompt.user) for prompt in (build(page_tokens) for build in builds)]
        engine = await asyncio.to_thread(LocalChat(model=str(self._embedded)).load)
        return await asyncio.to_thread(predict_embedded, engine, questions, page_tokens)

    async def _rate(self, builds: list[Build]) -> list[float]:
        return [(await self._models["evaluator"].ask("evaluator", Rating, build)).score for build in builds]


def _judge_prompt(state: WorldState, prediction: str, budget: int) -> Prompt:
    page = prompts.Fenced(excerpt(state.page, "", budget))
    values = {"task": state.task, "done": state.done, "page": page, "prediction": prediction}
    return Prompt(*prompts.render("prediction_judge", **values))
