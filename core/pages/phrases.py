"""Finding a phrase in a field's text, and the least that has to change to replace it."""

import re

from ..errors import StepError

# How the observation shows formatting, indents and line breaks, which a model may copy along with a phrase.
INDENT = "␣"
MARKDOWN = re.compile(r"\*\*(?=\S)|(?<=\S)\*\*|\[(?=[^\]]*\]\()|\]\([^)]*\)|^#{1,6} ", re.MULTILINE)
_LESSER_MARKS = re.compile(r"\*|~~|\^|^(?:[->]|\d+\.) ", re.MULTILINE)


def occurrences(text: str, phrase: str) -> list[tuple[int, int]]:
    """Returns the phrase's spans, by the strictest reading that finds it. Any white space matches any other."""
    unescaped = phrase.replace("\\n", "\n").replace(INDENT, " ")
    for wording in (phrase, unescaped, _LESSER_MARKS.sub("", MARKDOWN.sub("", unescaped)), phrase.strip()):
        if not (words := wording.split()):
            continue
        lead, trail = len(wording) - len(wording.lstrip()), len(wording) - len(wording.rstrip())
        pattern = r"\s" * lead + r"\s+".join(map(re.escape, words)) + r"\s" * trail
        whole = (r"(?<!\w)" if wording[0].isalnum() else "") + pattern + (r"(?!\w)" if wording[-1].isalnum() else "")
        for each, flags in ((whole, 0), (whole, re.IGNORECASE), (pattern, 0)):
            if found := [match.span(1) for match in re.finditer(f"(?=({each}))", text, flags)]:
                return found
    return []


def only_occurrence(text: str, phrase: str) -> tuple[int, int]:
    found = occurrences(text, phrase)
    if not found:
        raise StepError("its text does not hold that phrase")
    if len(found) > 1:
        raise StepError(
            f"its text holds that phrase {len(found)} times: add the words before or after the one you mean"
        )
    return found[0]


def with_insertion(shown: str, phrase: str, text: str) -> str:
    """Returns a field's value as it will be shown once the text has replaced the phrase, or else been added."""
    text = text.replace("\n", "\\n")
    if not phrase:
        return shown + text
    lines = shown.replace("\\n", "\n\n")  # of the same length, and no longer a letter that joins the next word
    found = [span for span in occurrences(lines, phrase) if not re.search(r"\]\([^)\s]*$", lines[: span[0]])]
    if len(found) != 1:
        return f"{shown} ({text} in place of {phrase})"
    return shown[: found[0][0]] + text + shown[found[0][1] :]


def shared_ends(old: str, new: str) -> tuple[int, int]:
    """Returns the lengths of the whole words that both texts share at their ends. Something of each is left."""
    olds, news = (re.findall(r"\s+|\S+", text) for text in (old, new))
    most = min(len(olds), len(news)) - 1
    head = next((count for count in range(most) if olds[count] != news[count]), max(most, 0))
    tail = next((count for count in range(most - head) if olds[-1 - count] != news[-1 - count]), max(most - head, 0))
    return len("".join(olds[:head])), len("".join(olds[len(olds) - tail :]))


def filled_lines(text: str) -> str:
    """Returns the text without the spacing and the empty lines that rich editors fold or add."""
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
