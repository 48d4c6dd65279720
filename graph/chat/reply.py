"""A result as a chat reply: the answer, how sure it is, and what was and was not sent."""

import json
from collections.abc import Sequence

from ...core.markdown import code, code_block, plain, quotation
from ...core.results.account import Account
from ...core.results.result import Result
from ...core.results.wording import STATUS_WORDS


def in_markdown(result: Result, account: Account) -> str:
    """Returns the reply to a run that has ended."""
    sure = f", with {result.confidence:.0%} confidence" if result.status in ("done", "impossible") else ""
    files = [
        *(f"- Download: {code(path)}" for path in result.downloads),
        *(f"- Table: {code(path)}" for path in result.tables),
    ]
    return paragraphs(
        quotation(result.answer),
        f"**{STATUS_WORDS[result.status]}{sure}.** {plain(result.reason)}".rstrip(),
        "" if result.data is None else code_block(json.dumps(result.data, ensure_ascii=False, indent=2).split("\n")),
        _with_details(account.look.lines()) if account.look else "",
        _with_details(account.lines()),
        "\n".join(files),
        f"Last page: {code(result.url)}  \nRun folder: {code(result.run_dir)}",
    )


def earlier_changes(lines: Sequence[str]) -> str:
    """Returns the accounts of the runs that ended without a reply, or nothing if there are none."""
    return paragraphs("Before your last message:", code_block(lines)) if lines else ""


def stopped(why: str, account: Account | None = None) -> str:
    """Returns the reply to a task that an error kept from starting, or from going on."""
    return paragraphs(f"**Stopped.** {plain(why)}", _with_details((account or Account()).lines()))


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _with_details(lines: Sequence[str]) -> str:
    headline, *details = lines
    return paragraphs(headline, code_block(details))
