"""Takes a move on from one action to the next, and an `each` from row to row. No model is asked."""

import asyncio

from ..core import loops, moves, repeats
from ..core.actions import Action, Rest, Row, Step
from ..core.errors import StepError
from ..core.loops import Cells, Loop
from ..core.state import State
from ..core.writes.leaving import leaves_for
from ..tools.tables.columns import as_text
from .context import Run


def prepared(action: Action, state: State, run: Run) -> Action:
    """Returns an action on the page at hand, flagged if it acts outside the browser or takes text to another host."""
    browser = run.browser
    browser.links |= {browser.page.url, *(line.href for line in browser.page.lines if line.href)}
    host = _unnamed_host(action, state.notes, run)
    irreversible = action.irreversible or bool(host) or browser.acts_outside(action)
    return action.model_copy(update={"leaves_for": host, "irreversible": irreversible})


def repeatable(action: Action, state: State, run: Run) -> list[str]:
    return repeats.repeatable(run.journal.writes, action, state.warned)


def _unnamed_host(action: Action, notes: list[str], run: Run) -> str:
    """Returns the unnamed host that the action would take text to, which makes it a write. `--allow` names them all."""
    if run.settings.allow:
        return ""
    auto, told, page = run.settings.writes == "auto", [run.bounds.told], run.browser.page
    if auto:
        told += [each.url.split("/")[2] for write in run.journal.writes if write.leaves_for for each in write.requests]
    seen = [*notes, *(line.text for line in page.lines)]
    return leaves_for(action, page, run.browser.links, " ".join(told), " ".join(seen), typing_counts=not auto)


def steps_after(action: Action, done: int, run: Run) -> list[Step]:
    """Returns the steps of the move, or of its row, that follow the first `done` of the action's own."""
    if (row := action.row) is None:
        return action.steps[done:] + action.later
    loop = run.journal.loops[row.loop]
    return loop.steps_for(loop.rows[row.index])[max(row.step + 1, 0) :]


async def action_after(done: Action, run: Run) -> Action | None:
    """Returns the move's next action on the page at hand, or None at its end. One that does not fit has a `problem`."""
    if done.row:
        return await _after_step(done.row, run)
    if done.rest is None or not done.rest.steps:
        return None
    if done.rest.steps[0].op == moves.LOOK:
        run.browser.looked_at.append(run.browser.page)
        return await action_after(Action(rest=done.rest.model_copy(update={"steps": done.later[1:]})), run)
    if done.rest.steps[0].op != moves.EACH:
        return await _looked_up(done.rest, run)
    try:
        loop = await _new_loop(done.rest, run)
    except StepError as error:
        return Action(steps=done.rest.steps, problem=f"each cannot begin: {run.record.scrub(str(error))}")
    run.journal.begin_loop(loop)
    return await _at(loop, loop.at(0), run)


async def _looked_up(rest: Rest, run: Run, waits: bool = True) -> Action:
    browser, step = run.browser, rest.steps[0]
    action = moves.next_action(rest, browser.page, browser.ops)
    if step.name and moves.may_be_text(step, browser.page) and (places := await browser.places_of(step.name.text)):
        plain = step if step.value else Step(op="click", value=step.name.text, whole=True)
        click = Action(steps=[plain], document=browser.page.document)
        action.problem = f"{step.name} is shown in {places} places"
        return moves.with_rest(click, rest) if places == 1 else action
    return await _looked_up(rest, run, waits=False) if action.problem and waits and await browser.catch_up() else action


async def _new_loop(rest: Rest, run: Run) -> Loop:
    """Raises StepError."""
    (each, *steps), browser, journal = rest.steps, run.browser, run.journal
    rows, caveat = await asyncio.to_thread(rows_of, (each.value or "").strip(), run)
    loop = Loop(
        steps=steps, rows=loops.checked(rows), caveat=caveat, irreversible=rest.irreversible, repeat=rest.repeat
    )
    loop.move, loop.url, loop.way_back = rest.move, browser.page.url, browser.steps_on_page
    loop.document = browser.page.document if browser.page.document == rest.document else ""
    written = (write.row for write in journal.writes if write.row)
    loop = loop.without_repeats({row.key for row in written if row.index in journal.finished[row.loop]})
    if not loop.rows:
        raise StepError("all its rows are done already")
    return loop


def rows_of(source: str, run: Run) -> tuple[list[Cells], str]:
    """Returns the rows of a JSON list or a SELECT, and why some may be missing."""
    if source.startswith("["):
        return loops.rows_in(source), ""
    tables = run.browser.driver.tables
    selection = tables.select(source)
    flaws = (each.incomplete for each in tables.entries() if each.name in selection.read and each.incomplete)
    return [dict(zip(selection.columns, map(as_text, row), strict=True)) for row in selection.rows], next(flaws, "")


async def _after_step(row: Row, run: Run) -> Action | None:
    loop, browser = run.journal.loops[row.loop], run.browser
    if row.step == len(loop.steps) - 1:
        run.journal.finish_row(row)
        return await begin_row(loop, row.index + 1, run)
    # A goto within a single-page application loads nothing, so what had been done on the page still holds.
    is_back = row.step == loop.return_step and browser.before and browser.before.document == browser.page.document
    return await _at(loop, loop.at(row.index, 0 if is_back else row.step + 1), run)


async def begin_row(loop: Loop, index: int, run: Run) -> Action | None:
    """Returns a row's first action, or the first of the way back to the loop's page. None if there is no such row."""
    if index >= len(loop.rows):
        return None
    page = run.browser.page
    is_there = page.url == loop.url and (page.document == loop.document or not loop.way_back)
    if is_there or loop.begins_by_goto:
        first = await _at(loop, loop.at(index), run)
        if first is None or not first.problem:
            return first
    return await _at(loop, loop.at(index, loop.return_step), run)


async def _at(loop: Loop, row: Row, run: Run) -> Action | None:
    """Returns one step of a row as an action, so that each write belongs to one step."""
    if loop.step_at(row).op == moves.LOOK:
        run.browser.looked_at.append(run.browser.page)
        return await _after_step(row, run)
    is_last = row.step >= 0 and not moves.acts(loop.steps[row.step + 1 :])
    flagged, steps = loop.irreversible and is_last, [loop.step_at(row)]
    action = await _looked_up(Rest(steps=steps, irreversible=flagged, repeat=loop.repeat, document=loop.document), run)
    return action.model_copy(update={"row": row, "rest": None})
