"""Asks the model, once for a batch, whether its task has to be decided for each row."""

from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel

from .. import prompts
from ..core.config.settings import Settings
from ..core.errors import ModelOutage, OutOfBudget
from ..core.names import spelling
from ..core.results.result import Usage
from ..core.text import quoted
from ..prompts.schemas import Conditions
from ..tools.model.client import Models, Prompt
from ..tools.model.meter import Meter
from .template import Template, Values


class Sharing(BaseModel):
    """Which rows may follow one another's path."""

    columns: list[str] | None = None  # those in which their cells have to be equal, or None if no rows may
    why: str = ""
    answered: bool = True  # False if the model could not be asked, so that the next command asks again

    def allows(self, one: Values, other: Values) -> bool:
        return self.columns is not None and all(one[name] == other[name] for name in self.columns)

    @property
    def note(self) -> str:
        if self.columns is None:
            return f"The model does every row: {self.why}"
        return f"The model does a row for each value of {', '.join(self.columns)}: {self.why}" if self.columns else ""


async def ask_sharing(
    task: str, template: Template, settings: Settings, model: BaseChatModel | None
) -> tuple[Sharing, Usage]:
    """Returns the answer and its cost. With no answer, no rows share a path. `task` is the text without secrets."""
    meter = Meter(settings)
    models = Models(settings, meter, model, lazy=True)
    prompt = Prompt(*prompts.render("conditions", task_text=task, columns=template.names))
    try:
        reply = await models.ask("analyst", Conditions, lambda _: prompt)
    except (ModelOutage, OutOfBudget) as error:
        why = f"it could not be asked whether the task holds a condition. {error}"
        return Sharing(why=why, answered=False), meter.usage
    finally:
        await models.aclose()
    if not (reply.has_condition or reply.has_derived_value):
        return Sharing(columns=[]), meter.usage
    columns, why = {spelling(name) for name in reply.decided_by}, "the task holds a condition or a derived value"
    is_settled = bool(columns) and columns <= {*map(spelling, template.names)}
    why += f" ({quoted(reply.reason)})" if reply.reason else ""
    return Sharing(columns=sorted(columns) if is_settled else None, why=why), meter.usage
