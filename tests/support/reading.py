"""Reads a request as a model does: a page that is given by its changes is put together from the earlier messages."""

import re

RUN = re.compile(r'… (\d+) lines as before, (\[\d+\]|"(?:[^"\\]|\\.)*") to .*')
VIEW = re.compile(r"<page>\n(.*?)</page>", re.DOTALL)
MARK = re.compile(r" \((?:new|changed)\)$")
ABOUT_CHANGES = (
    "Shown as changes",
    "A new page, shown as changes",
    "Now covered: ",
    "Now focused: ",
    "No longer shown: ",
)


def text_of(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def said_in(body):
    """The user's messages."""
    return [text_of(each["content"]) for each in body["messages"] if each["role"] == "user"]


def page_in(said):
    """The page as it stands after these messages."""
    lines = []
    for view in (view for text in said for view in VIEW.findall(text)):
        earlier, lines = [MARK.sub("", line) for line in lines], []
        for line in view.splitlines():
            if run := RUN.fullmatch(line):
                start = next(at for at, each in enumerate(earlier) if _has_label(each, run[2]))
                lines += earlier[start : start + int(run[1])]
            elif not line.startswith(ABOUT_CHANGES):
                lines.append(line)
    return "\n".join(["", *lines, ""]) if lines else ""


def _has_label(line, label):
    if label.startswith("["):
        return line.startswith(f"{label} ")
    text = label[1:-1].replace('\\"', '"')
    return line == text or (text.endswith("…") and line.startswith(text[:-1]))


def line_in(said, start):
    """The rest of the last message's line that starts so. The task stands only in the first."""
    lines = said[0 if start == "Task: " else -1].splitlines()
    return next((line.removeprefix(start) for line in lines if line.startswith(start)), "")
