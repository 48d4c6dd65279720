"""The question "which one?", which keeps a write from going to one of several records that fit the task."""

from ..core import blocklist
from ..core.results.result import Ending
from ..core.rivals import au_between, where_they_part
from ..core.state import Choice, State, Update
from ..core.text import one_line, shorten
from ..core.tree import Edge
from ..core.uncertainty import is_above
from ..core.votes import StepEffect
from ..core.writes.record import Write
from .context import Run

SEVERAL_FIT = "several records fit the task"
MOST_CHOICES, LONGEST_LABEL = 20, 200


async def fitting_records(state: State, run: Run, write: Write) -> list[Choice]:
    """Returns the records among which the selected write's is only one, or none if it is plain which is meant."""
    verdict = run.verdict(write).state
    if verdict != "granted" and not (verdict == "held" and write.needed):  # It is refused, or asked about as a read.
        return []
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
    picks = [(own, fitting[0][1][0]), *((edge, step) for edge, (_, step) in fitting)]
    return [_choice(state, edge, step, [each.words for _, each in picks]) for edge, step in picks]


def _choice(state: State, edge: Edge, step: StepEffect, labels: list[str]) -> Choice:
    """Names a record by the step that picks it. Rows that read alike are told apart by that step's target."""
    label = step.words + (f" [{step.target}]" if labels.count(step.words) > 1 else "")
    return Choice(label=label, key=blocklist.penalty_key(edge.proposed, state.node.place.fingerprint))


def which_one(question: str, choices: list[Choice], run: Run) -> Update:
    """Returns the question for the user or, with nobody to ask, the ending of a run that changes none of them."""
    labels = [shorten(one_line(run.record.scrub(each.label)), LONGEST_LABEL) for each in choices[:MOST_CHOICES]]
    labels = [f"{each} ({at})" if labels.count(each) > 1 else each for at, each in enumerate(labels, 1)]
    run.record.detail(choices=labels)
    update = Update(choices=[Choice(label=label, key=each.key) for label, each in zip(labels, choices, strict=False)])
    if run.can_ask:
        return update | {"question": question}
    reason = f"Several records fit the task and nobody can be asked which, so none was changed: {'; '.join(labels)}"
    return update | {"question": "", "ending": Ending(status="failed", reason=reason)}
