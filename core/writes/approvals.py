"""What an approval covers: a control, its values and the files that it sends. The rest of the page may differ."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile

from ..actions import FILLING_OPS, TICKED_ROLES, Action, Step, control_key, form_values, values_after
from ..pages.observation import Observation, stable_url
from ..secrets.secrets import PLACEHOLDER
from ..text import digest, quoted, shorten, without_clocks_and_tokens
from .guesses import AMOUNT_NAME, MONEY, SIGN_IN, is_nonce
from .hold import Hold
from .naming import layer_at, position
from .record import Write
from .redacted import ADDRESS, LONGEST_VALUE, RedactedRequest, redacted_step

NEAREST_AMOUNTS = 3
SHOWN = 80
LONGEST_ABOUT = 300
_BUSY = ("…", "...")


def describe(action: Action, page: Observation, earlier: Sequence[Step], hold: Hold) -> Write:
    """Returns an action on this page as a held write. `earlier` are the steps taken since the page loaded."""
    action = action.first(hold.steps_done)
    values = form_values(action, page)
    # A step with a name is an action of its own, so the fields may have been filled just before this one.
    just_filled = [*takewhile(lambda step: step.op in FILLING_OPS, reversed(earlier))][::-1]
    filling = [step.meaning() for step in action.steps[:-1] or just_filled]
    at = position(action.steps[-1].element if action.steps else None, page)
    appeared = at < len(page.lines) and (page.lines[at].front or page.lines[at].mark == "new")
    clicked = [step.element for step in earlier if appeared and step.op == "click" and step.element]
    above = [amount for line in page.lines[: at + 1] if not line.fleeting for amount in MONEY.findall(line.text)]
    return Write(
        **{name: getattr(hold, name) for name in Hold.model_fields},
        action=str(action),
        steps=list(map(redacted_step, action.steps)),
        page=page.url,
        element=digest(stable_url(page.url), action.steps[-1].meaning() if action.steps else None),
        control=control_key(action, page),
        inputs=[digest(values), digest(filling)] if filling else [digest(values)],
        openers=[str(each) for each in clicked if each.role not in TICKED_ROLES],
        about=_dialog_text(page, at) or next((each.context for each in reversed(clicked) if each.context), ""),
        values=values_of(action, page),
        changes=changes_by([*earlier, *action.steps], action, page),
        amounts=above[-NEAREST_AMOUNTS:],
    )


def changes_by(steps: Sequence[Step], action: Action, page: Observation) -> dict[str, str]:
    """Returns by field the values that the steps set. The last of them are the action's, which begins on this page."""
    afterwards, changes = values_after(action, page), {}
    for step in steps:
        if (field := step.element) is None:
            continue
        if step.op == "click" and field.role in TICKED_ROLES:
            # A box that the page no longer shows is as the click has left it.
            was_ticked = field.role != "radio" and changes.get(str(field), step.before) == "checked"
            left = "unchecked" if page.matches(field) or was_ticked else "checked"
            changes[str(field)] = afterwards.get(str(field), left)
        elif step.op in FILLING_OPS:
            changes[str(field)] = redacted_step(step).value or ""
    return changes


def _dialog_text(page: Observation, at: int) -> str:
    """Returns the text of the dialog that holds this line, or ""."""
    texts = (line.identity()[0] for line in layer_at(page, at) if line.id is None and not line.fleeting)
    return shorten(" ".join(str(text).lstrip("# ") for text in texts), LONGEST_ABOUT)


def looks_like_sign_in(write: Write, page: Observation, codes: Collection[str], last: Write | None) -> bool:
    """Returns whether a write sends one password under a login's name, or one of the `codes` right after that."""
    names = [write.last_step, write.requests[0].endpoint if write.requests else write.page]
    named = any(SIGN_IN.search(name) for name in names)
    if set(codes) & set(PLACEHOLDER.findall(" ".join([*write.values.values(), *write.changes.values()]))):
        follows = last is not None and last.sign_in and stable_url(last.landed or "") == stable_url(page.url)
        return named or (follows and len(write.changes) <= 1 and not write.amounts)
    filled = [line for line in page.elements.values() if line.locator.password and str(line.locator) in write.values]
    return named and len(filled) == 1


def values_of(action: Action, page: Observation) -> dict[str, str]:
    """Returns what the page's fields will hold when the action sends them. A long text ends in its digest."""
    return {
        name: value if len(value) <= LONGEST_VALUE else f"{value[:LONGEST_VALUE]}… ({digest(value)})"
        for name, value in form_values(action, page).items()
    }


def can_be_repeated(action: Action, page: Observation, urls: Collection[str]) -> bool:
    """Returns whether the page is at one of the URLs, and has each element of the action just once."""
    elements = [step.element for step in action.steps if step.element]
    here, *allowed = (without_clocks_and_tokens(stable_url(url)) for url in (page.url, *urls))
    return here in allowed and all(len(page.matches(element)) == 1 for element in elements)


def differences(then: Write, now: Write, nonces: Collection[str] = ()) -> list[str]:
    """Returns the reasons why an approval does not cover a write. Requests are compared if held, else field values."""
    found = [f"The content of {name} has changed" for name in now.files if then.files.get(name, "") != now.files[name]]
    if gone := [amount for amount in then.amounts if amount not in now.amounts]:
        found.append(f"The page showed {', '.join(gone)}, and now shows {', '.join(now.amounts) or 'no amount'}")
    if not then.same_record(now) and then.about != now.about:
        found.append(f"It was about {quoted(then.about, SHOWN)}, and is now about {quoted(now.about, SHOWN)}")
    elif not then.same_record(now) and not then.requests:
        found.append(f"It was opened by {', '.join(then.openers)}, and now by {', '.join(now.openers)}")
    if then.dialog != now.dialog:
        found.append(f"The page now asks {quoted(now.dialog)}" if now.dialog else "The page no longer asks")
    if not then.requests:
        names = [name for name in changed_values(then, now.values) if name not in now.elsewhere]
        found += [_change(name, then.values, now.values) for name in names]
        return found + [each for each in now.mismatches.values() if each not in then.mismatches.values()]
    if (pairs := _paired(then, now)) is None:
        before, after = ("; ".join(each.line for each in one.requests[:4]) for one in (then, now))
        return [*found, f"It was {before}, and is now {after or 'no request'}"]
    for old, new in pairs:
        names = [name for name in _differing(old, new) if name not in nonces]
        found += [_change(name, _shown(old), _shown(new)) for name in names]
    return list(dict.fromkeys(found))


def changed_values(approval: Write, values: Mapping[str, str]) -> list[str]:
    """Returns the names of the approval's fields that hold something else."""
    names = (name for name in {**approval.values, **values} if name not in approval.elsewhere)
    return [name for name in names if approval.values.get(name) != values.get(name)]


def _change(name: str, old: Mapping[str, str], new: Mapping[str, str]) -> str:
    then, now = (quoted(values.get(name, ""), SHOWN) for values in (old, new))
    return f"{name} has changed" if then == now else f"{name} was {then}, and is now {now}"


def _shown(request: RedactedRequest) -> dict[str, str]:
    return request.fields | {ADDRESS: request.endpoint}


def _paired(then: Write, now: Write) -> list[tuple[RedactedRequest, RedactedRequest]] | None:
    """Returns the old and new requests that differ, in pairs, or None if the writes go to different endpoints."""

    def kind(request: RedactedRequest) -> tuple[str, str]:
        return request.method, without_clocks_and_tokens(request.endpoint)

    old, new = (each.main_requests for each in (then, now))
    same = {one.key for one in old for other in new if one.key == other.key and not _differing(one, other)}
    old, new = (sorted((each for each in side if each.key not in same), key=kind) for side in (old, new))
    return list(zip(old, new, strict=True)) if list(map(kind, old)) == list(map(kind, new)) else None


def _differing(old: RedactedRequest, new: RedactedRequest) -> list[str]:
    if not old.checksums:  # A difference in a hidden field can then be found, and not named.
        names = [name for name in _shown(old) | _shown(new) if _shown(old).get(name) != _shown(new).get(name)]
        return [] if old.key == new.key else names or ["a value that is not shown"]
    one, other = old.checksums, new.checksums
    # A nonce has a checksum only if it is not random.
    names = (name for name in one | other if (name in one and name in other) or not is_nonce(name.lstrip("?"), "0"))
    return [name for name in names if one.get(name) != other.get(name)]


def possible_nonces(then: Write, now: Write, page: Observation) -> set[str]:
    """Returns the fields in which the requests differ, if each could be a nonce: not an amount, and not on the page."""
    shown = {text for line in page.lines for text in (line.value, line.field_name, *line.text.split()) if text}
    names = set()
    for old, new in _paired(then, now) or []:
        for name in _differing(old, new):
            value = new.fields.get(name, "")
            if AMOUNT_NAME.search(name) or re.fullmatch(r"-?\d{1,9}[.,]\d{1,2}", value) or {name, value} & shown:
                return set()
            names.add(name)
    return names


def same_subject(one: Observation, other: Observation) -> bool:
    """Returns whether two loads of a page show the same thing. One may have more text, but no different text."""
    first, second = (
        {line.identity()[0] for line in page.lasting_lines if line.id is None and not line.text.endswith(_BUSY)}
        for page in (one, other)
    )
    return first <= second or second <= first
