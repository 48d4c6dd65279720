"""Brings back the page of a write that was decided on in another browser."""

from ..core import approvals
from ..core.approvals import Approval
from ..core.errors import Lost
from ..core.page import Observation
from ..core.state import State
from .context import Run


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
