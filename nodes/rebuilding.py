"""Describes a write so that it can be recognised in another browser, and brings its page back there."""

import asyncio

from ..core import approvals
from ..core.approvals import Approval
from ..core.errors import Lost
from ..core.page import Observation
from ..core.state import State
from ..core.writes import Hold
from ..tools.files import checksum
from .context import Run


async def approval_needed(state: State, run: Run, hold: Hold) -> Approval:
    """Returns the selected action as a write on the page at hand, with the files that it would send."""
    action, browser = state.edge.action, run.browser
    steps = [*(step for leg in state.node.place.route for step in leg.steps), *action.steps]
    attached = " | ".join(step.value or "" for step in steps if step.op == "upload")
    files = {
        path.name: await asyncio.to_thread(checksum, path) for path in run.settings.upload if path.name in attached
    }
    approval = approvals.describe(state.trial.id, action, browser.acted_on, browser.steps_on_page, hold, files)
    return approval.model_copy(update={"writes_before": len(run.journal.writes)})


async def rebuild(state: State, run: Run, approval: Approval, anew: bool = False) -> None:
    """Looks for a page with the same control and values. One with other values serves too, to be asked about again."""
    action = state.edge.action

    def fits(page: Observation) -> bool:
        same_values = approvals.values_of(action, page) == approval.values
        return same_values and approvals.can_be_repeated(action, page, approval.page)

    try:
        await run.reach(state.node.place, state, fits, anew)
    except Lost:
        if not approvals.can_be_repeated(action, run.browser.page, approval.page):
            raise Lost(f"Its page could not be restored, so this write has not been sent yet: {action}") from None
        assert run.browser.place is not None
        run.browser.place = run.browser.place.model_copy(update={"id": state.node.place.id})
