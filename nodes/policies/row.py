"""A replay for one row of a batch. It ends where a model could only do harm, or is not needed."""

from ...core.replay.recording import beyond_allowance
from ...core.replay.records import is_shown
from ...core.replay.starting import WHY_SHUT_OUT, ShutOut
from ...core.results.result import Ending
from ...core.state import Assessment, State
from ...core.writes.hold import Hold
from ...core.writes.record import TOO_MANY_REQUESTS, Write
from ...core.writes.replies import SIGNED_OUT
from ...tools.browser.session import Effect
from .protocol import Judgement
from .replay import ReplayPolicy


class RowPolicy(ReplayPolicy):
    """Ends the row at a write that the site does not confirm: a model might change its values, or send it again.

    An ended session or a rate limit ends it too, before anything is sent, so that the batch can start it anew.
    """

    def _unsuccessful(self) -> Write | None:
        writes = [] if self._progress.handed_over else self._journal.writes[-1:]
        ended = (each for each in writes if each.outcome in ("failed", "unknown") and not each.is_routine)
        return next((each for each in ended if each.message != SIGNED_OUT), None)

    def _has_arrived(self) -> bool:
        """Returns whether a look at the site has found the row's last write, after which it has nothing to deliver."""
        writes, recording = self._journal.writes, self._recording
        is_last = len(writes) == sum(bool(move.outcome.write) for move in recording.moves)
        return bool(writes and writes[-1].arrived) and is_last and "download" not in recording.delivered

    def _shut_out(self) -> ShutOut | None:
        controls, page = self._recording.sign_in_controls, self._browser.page
        if self._progress.handed_over or self._journal.writes:
            return None
        if page.status == TOO_MANY_REQUESTS:
            return "throttled"
        if controls is not None and (page.status in (401, 403) or any(is_shown(each, page.lines) for each in controls)):
            return "signed_out"
        return None

    async def analyze(self, state: State, notices: list[str]) -> Assessment:
        if write := self._unsuccessful():
            reason = write.failure_and_action if write.outcome == "failed" else "Its outcome is unknown"
            return Assessment(u_plan=0, ending=Ending(status="failed", reason=reason))
        if self._has_arrived():
            self._progress.moves = len(self._recording.moves)
        if why := self._shut_out():
            self._record.detail(shut_out=why)
            return Assessment(u_plan=0, ending=Ending(status="failed", reason=WHY_SHUT_OUT[why]))
        return await super().analyze(state, notices)

    async def evaluate(self, state: State, effect: Effect, happened: list[str], failure: str) -> Judgement:
        if self._unsuccessful():
            return Judgement(0, "The row ends here")
        if not failure and (why := self._shut_out()):
            return Judgement(10, WHY_SHUT_OUT[why], subgoal_done=True, as_expected=True)
        return await super().evaluate(state, effect, happened, failure)

    async def _refuted(self, state: State, effect: Effect, happened: list[str], why: str) -> Judgement:
        return Judgement(0, f"The row ends here: {why}", unconfirmed=why)

    def on_failure(self, reason: str) -> None:
        if not self._unsuccessful():
            super().on_failure(reason)

    def objection(self, state: State, hold: Hold) -> str:
        """Returns what is wrong with the requests. Those that were allowed before they existed have to be as seen."""
        due = self._due()
        confirmed = state.simulation.write is not None and state.simulation.write.confirmed
        if due and due.allowed and (due.action.irreversible or confirmed):
            return beyond_allowance(hold.requests, due)
        return super().objection(state, hold)

    def _hand_over(self, why: str, tell_model: bool = False) -> None:
        if (due := self._due()) and due.allowed:
            # They were given for the recorded write, and not for what the model makes of it.
            for approval in self._journal.approvals:
                self._journal.decide(approval.becomes("dropped"))
        super()._hand_over(why, tell_model)
