"""The question "which one?", which keeps a write from going to one of several records that fit the task."""

from collections import Counter

from ..core import blocklist
from ..core.results.result import Ending
from ..core.rivals import au_between, where_they_part
from ..core.state import Choice, State, Update
from ..core.text import one_line, shorten
from ..core.tree import Edge
from ..core.uncertainty import is_above
from ..core.votes import StepEffect
from .context import Run

SEVERAL_FIT = "several records fit the task"
MOST_CHOICES, LONGEST_LABEL = 20, 200


async def fitting_records(state: State, run: Run) -> list[Choice]:
    """Returns the records among which the selected write's is only one, or none if it is plain which is meant."""
    own, page = state.edge, run.browser.acted_on
    siblings = (edge for edge in state.node.edges if edge is not own and edge.untried)
    rivals = [(edge, steps) for edge in siblings if (steps := where_they_part(own.proposed, edge.proposed, page))]
    au = au_between(own.confidence, [edge.confidence for edge, _ in rivals])
    run.record.detail(record_au=au)
    if not is_above(au, run.settings.ask_threshold):
        return []
    fitting = [
        rivals[index] for index in await run.policy.rivals_that_fit(state, [edge.proposed for edge, _ in rivals])
    ]
    if not fitting:
        return []
    return _as_choices(state, [(own, fitting[0][1][0]), *((edge, step) for edge, (_, step) in fitting)])


def _as_choices(state: State, picks: list[tuple[Edge, StepEffect]]) -> list[Choice]:
    """Names each record by the step that picks it. Rows that read alike are told apart by that step's target."""
    counts, here = Counter(step.words for _, step in picks), state.node.place.fingerprint
    labels = (step.words + (f" ({step.target})" if counts[step.words] > 1 else "") for _, step in picks)
    keys = (blocklist.penalty_key(edge.proposed, here) for edge, _ in picks)
    return [Choice(label=label, key=key) for label, key in zip(labels, keys, strict=True)]


def which_one(question: str, choices: list[Choice], run: Run) -> Update:
    """Returns the question for the user or, with nobody to ask, the ending of a run that changes none of them."""
    labels = [shorten(one_line(run.record.scrub(each.label)), LONGEST_LABEL) for each in choices[:MOST_CHOICES]]
    run.record.detail(choices=labels)
    update = Update(choices=[Choice(label=label, key=each.key) for label, each in zip(labels, choices, strict=False)])
    if run.can_ask:
        return update | {"question": question}
    reason = f"Several records fit the task and nobody can be asked which, so none was changed: {'; '.join(labels)}"
    return update | {"question": "", "ending": Ending(status="failed", reason=reason)}
