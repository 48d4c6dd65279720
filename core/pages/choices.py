"""Which option a `select` step means."""

import re
from collections.abc import Mapping

from ..errors import StepError
from ..text import one_line, quoted

MOST_NAMED = 8
_REMARK = re.compile(r"\s+[(\[][^()\[\]]*[)\]]$")


def fitting(options: Mapping[int, tuple[str, str]], wanted: str) -> list[int]:
    """Returns the keys of the options, each a label and a value, that `wanted` names.

    A part of a label names nothing: "50" is not "500", nor "Active" "Not active". Only a remark in brackets at its
    end may be left out, and the rest of a label that the page's view has cut off.
    """
    wanted = one_line(wanted)
    folded = wanted.casefold()
    tests = (
        lambda label, raw: label == wanted,
        lambda label, raw: label.casefold() == folded,
        lambda label, raw: raw == wanted and not wanted.isdecimal(),  # A number there is a key in a database.
        lambda label, raw: _REMARK.sub("", label).casefold() == folded,
        lambda label, raw: len(folded) > 1 and folded[-1] == "…" and label.casefold().startswith(folded[:-1]),
    )
    found = [[key for key, (label, raw) in options.items() if test(one_line(label), raw)] for test in tests]
    # A label that several groups have names them all, whatever their values are.
    grouped = [key for key, (label, _) in options.items() if one_line(label).casefold().endswith(f" > {folded}")]
    return next(filter(None, [*found[:2], grouped if len(grouped) > 1 else [], *found[2:]]), [])


def choose(options: Mapping[int, tuple[str, str]], wanted: str) -> int:
    """Returns the key of the one option that `wanted` names. Otherwise the error lists those that come near."""
    found = fitting(options, wanted)
    if len({options[key] for key in found}) == 1:
        return found[0]
    near = found or [key for key, (label, _) in options.items() if wanted and wanted.casefold() in label.casefold()]
    labels = ", ".join(quoted(options[key][0]) for key in near[:MOST_NAMED])
    if len(near) > 1:
        raise StepError(f"several options fit in part, so give a whole label: {labels}")
    raise StepError(f"there is no option {quoted(wanted)}" + (f"; the nearest is {labels}" if near else ""))
