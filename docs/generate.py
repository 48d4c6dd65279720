"""Rewrites the parts of the manual that come from the source: the tables of settings, and the list of ops."""

from pathlib import Path

from webuncertainty.core.actions import OPS
from webuncertainty.core.config.options import GROUPS

DOCS = Path(__file__).parent
START = "<!-- Written by `python docs/generate.py`. -->"
END = "<!-- End of what it writes. -->"


def pages() -> dict[Path, str]:
    """Returns the text that each page with a generated part should have."""
    parts = {DOCS / "settings.md": _settings(), DOCS / "browser.md": _ops()}
    return {page: _filled(page.read_text("utf-8"), lines) for page, lines in parts.items()}


def _filled(text: str, lines: list[str]) -> str:
    return "\n".join([text.partition(START)[0] + START, *lines, "", END + text.partition(END)[2]])


def _ops() -> list[str]:
    return ["", *(f"- `{name}`: {op.help}." for name, op in OPS.items())]


def _settings() -> list[str]:
    lines = []
    for group in GROUPS:
        lines += ["", f"## {group.__doc__}", "", "| setting | default | meaning |", "|---|---|---|"]
        for name, field in group.model_fields.items():
            default = "" if field.default is None or field.default in ([], {}) else f"`{field.default}`"
            choices = _choices(group.model_json_schema()["properties"][name])
            meaning = str(field.description).replace("*", r"\*")
            lines.append(f"| `{name}` | {default} | {choices}{meaning} |")
    return lines


def _choices(schema: dict) -> str:
    names = schema.get("anyOf", [schema])[0].get("enum")
    return ", ".join(f"`{name}`" for name in names) + ". " if names else ""


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8", newline="\n")
