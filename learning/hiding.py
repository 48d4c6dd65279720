"""Keeps credentials that nobody named out of the data: cookies, tokens in URLs, and keys that a page shows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote

from ..core.pages.observation import Line, Observation
from ..core.secrets.secrets import HIDDEN
from ..core.writes.hold import Hold
from ..core.writes.redacted import RedactedRequest

SHORTEST = 8
LONGEST_WORD = 11
SHORTEST_LISTED, SHORTEST_LIST, LONGEST_GAP = 6, 3, 40
_LABEL = (
    r"token|secret|passw(?:or)?d|passphrase|credential|bearer|authorization|session[ _-]?id|recovery code|backup code"
    r"|(?:api|access|private|license|licence|auth|app|client|signing|encryption|setup|your)[ _-]?key"
)
_SECRET_NAME = re.compile(
    rf"{_LABEL}|auth(?!or)|sess|csrf|xsrf|nonce|jwt|signature|(?<![a-z])(?:key|sig|sid|otp|pwd)$", re.I
)
_PARAMETER = re.compile(r"[?&#;]([\w.%-]{1,40})=([^\s&#\"<>…]+)")
_RUN = re.compile(r"[A-Za-z0-9_+=-]{20,}")
_KNOWN = re.compile(
    r"\beyJ[\w-]{8,}(?:\.[\w-]*){0,4}|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}"
    r"|\b(?:[spr]k[_-](?:live|test|proj|ant)|gh[pousr]|github_pat|glpat|xox[a-z]|whsec|shpat)[_-][\w-]{8,}"
    r"|\b(?:sk-|hf_|npm_|pypi-)[\w-]{20,}|(?<=://)[^\s/:@\"]{1,100}:[^\s/@\"]{1,200}(?=@)"
)
_PRIVATE_KEY = re.compile(r"BEGIN [A-Z ]*PRIVATE KEY-+(.*?)(?:-+END|$)", re.DOTALL)
# A value right after its label, as in "Token: x", a table's row or a definition list.
_LABELLED = re.compile(rf"(?:{_LABEL})(?: is)?(?: ?[:=|] ?\n?|\n)[\"']?([^\s\"'|,;…]{{8,}})", re.IGNORECASE)
_FIELD_VALUE = re.compile(
    rf'^\[\d+\] textbox "[^"\n]{{0,60}}?(?:{_LABEL})[^"\n]{{0,12}}"[^"\n]* value="([^"\s]+)"', re.I | re.M
)
# A code is known by its shape, since its label may be in any language. Parts of an address and "#123" are no codes.
_START, _END, _DASH = r"(?<![\w/@%#-])", r"(?![\w/@#]|[.-]\w)", "[-\u2010-\u2013]"
_IN_GROUPS = "|".join(rf"(?=[a-z]*\d)[a-z\d]{{{size}}}(?: (?=[a-z]*\d)[a-z\d]{{{size}}})+" for size in (4, 5, 6))
_WORD = re.compile(rf"{_START}[\w+]+(?:{_DASH}+[\w+]+)*{_END}", re.ASCII)
_SPACED = re.compile(rf"{_START}(?:{_IN_GROUPS}|[a-z\d]{{4}}(?: [a-z\d]{{4}}){{3,}}){_END}", re.ASCII | re.I)
_YEAR = r"(?:19|20)\d\d"
_DATE_OR_SIZE = re.compile(
    rf"{_YEAR}(?:\W{_YEAR})+|{_YEAR}-?[01]\d-?[0-3]\d(?:T\w+)?|[0-3]?\d-\w{{1,3}}-(?:{_YEAR}|\d\d)|\d+(?:x\d+)+[a-z]*"
)
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{4}", re.IGNORECASE)
_NO_SECRET = re.compile(r"[\d.:/TZ+-]+|https?:.*|.*@.*\..*|/.*")


class Hider:
    """Remembers each secret that it has recognised, so that it is also hidden where nothing marks it as one."""

    def __init__(self) -> None:
        self._secrets: dict[str, None] = {}

    def add_session(self, state: dict[str, Any]) -> None:
        """Adds the cookies and stored tokens of a Playwright storage state."""
        for cookie in state["cookies"]:
            value = cookie["value"]
            # A cookie may also hold a user's name or a language, which the pages are full of.
            if _SECRET_NAME.search(cookie["name"]) or len(value) > LONGEST_WORD or _is_mixed(value):
                self._add(value)
        for origin in state.get("origins", []):
            for item in (*origin.get("localStorage", []), *origin.get("sessionStorage", [])):
                if _SECRET_NAME.search(item["name"]):
                    self._add(item["value"].strip('"'))

    def learn(self, text: str) -> None:
        """Adds the secrets that the text shows."""
        found = (
            _KNOWN.findall(text) + _FIELD_VALUE.findall(text) + [run for run in _RUN.findall(text) if _is_random(run)]
        )
        for name, value in _PARAMETER.findall(text):
            if _SECRET_NAME.search(name) or (name == "code" and _is_mixed(value)):
                found.append(value if len(value) >= SHORTEST else f"{name}={value}")  # Alone it may be a word.
        found += [row for key in _PRIVATE_KEY.findall(text) for row in re.findall(r"[\w+/=]{16,}", key)]
        words = [word for word in _LABELLED.findall(text) if _is_mixed(word)]
        found += [word.rstrip(".") for word in words if not _NO_SECRET.fullmatch(word)]
        for secret in found:
            self._add(secret)
        self._secrets |= dict.fromkeys(_codes(text))

    def _add(self, secret: str) -> None:
        if len(secret) >= SHORTEST and HIDDEN not in secret and "{{" not in secret:
            self._secrets |= dict.fromkeys((secret, unquote(secret), quote(secret, safe="")))

    def text(self, text: str) -> str:
        """Returns the text without the secrets that it shows or that are known."""
        self.learn(text)
        return self._without(text, self._in(text))

    def _in(self, text: str) -> list[str]:
        return sorted((each for each in self._secrets if each[:SHORTEST] in text), key=len, reverse=True)

    @staticmethod
    def _without(text: str, secrets: list[str]) -> str:
        for secret in secrets:
            text = text.replace(secret, HIDDEN)
            if "…" in text:  # A long name or value is cut, and may end in the start of one.
                cut = re.compile(rf"{re.escape(secret[:SHORTEST])}[^\s…]*(?=…)")
                text = cut.sub(lambda found, whole=secret: HIDDEN if whole.startswith(found[0]) else found[0], text)
        return text

    def page(self, page: Observation) -> Observation:
        """Returns a copy of the page without secrets. A line that has none is the same object."""
        whole = "\n".join([page.url, page.title, page.cover, *page.tabs, *map(str, page.lines)])
        self.learn(whole)
        if not (secrets := self._in(whole)):
            return page

        def clean(text: str) -> str:
            return self._without(text, secrets)

        def cleaned(line: Line) -> Line:
            texts = {name: clean(text) for name in ("text", "value", "context") if (text := getattr(line, name))}
            copy = replace(line, options=[*map(clean, line.options)], states=[*map(clean, line.states)], **texts)
            return line if copy == line else copy

        texts = {name: clean(getattr(page, name)) for name in ("url", "title", "cover")}
        return replace(page, lines=[*map(cleaned, page.lines)], tabs=[*map(clean, page.tabs)], **texts)

    def hold(self, hold: Hold) -> Hold:
        """Returns what the world prompt shows of a hold, without secrets."""
        requests = [
            RedactedRequest(
                method=each.method,
                url=self.text(each.url),
                fields={name: self.text(value) for name, value in each.fields.items()},
            )
            for each in hold.requests
        ]
        mismatches = {self.text(name): self.text(how) for name, how in hold.mismatches.items()}
        return hold.model_copy(
            update={"requests": requests, "dialog": self.text(hold.dialog), "mismatches": mismatches, "other_forms": []}
        )


def _codes(text: str) -> Iterator[str]:
    """Yields the words that have the shape of a code, alone or as a list."""
    lists: dict[tuple[int, ...], list[list[re.Match[str]]]] = defaultdict(list)  # by the lengths of a word's groups
    for found in (*_WORD.finditer(text), *_SPACED.finditer(text)):
        if len(word := found[0]) < SHORTEST_LISTED or _DATE_OR_SIZE.fullmatch(word):
            continue
        if len(word) >= SHORTEST and _is_code(word):
            yield word
        alike = lists[tuple(map(len, _groups(word)))]
        if not (alike and _only_separates(text, alike[-1][-1].end(), found.start())):
            alike.append([])
        alike[-1].append(found)
    for listed in (each for alike in lists.values() for each in alike):
        counts = Counter(found[0] for found in listed)  # A button beside each code may be of their length.
        if _are_codes(words := [word for word, count in counts.items() if count < SHORTEST_LIST]):
            yield from words


def _groups(word: str) -> list[str]:
    return re.split(f" |{_DASH}", word)


def _is_code(word: str) -> bool:
    """Returns whether letters and digits are jumbled, or come in groups of one length that are no words."""
    groups = _groups(word)
    if any(_switches(group) and len(group) >= 16 for group in groups) or _switches(word) > 2:
        return True
    if len(groups) < 2 or len(set(map(len, groups))) > 1:
        return False
    lettered = [group for group in groups if not group.isdigit()]
    return not lettered or any(map(_is_no_word, lettered))


def _are_codes(words: list[str]) -> bool:
    """Returns whether words of one shape were drawn at random. Ids and order numbers start alike."""
    starts = {word[:2] for word in words}
    return len(starts) >= max(SHORTEST_LIST, len(words) * 0.6) and sum(map(_is_no_word, words)) * 2 >= len(words)


def _is_no_word(word: str) -> bool:
    return any(map(str.isdigit, word)) or bool(_CONSONANTS.search(word))


def _only_separates(text: str, start: int, end: int) -> bool:
    """Returns whether the gap between two words can be a list's numbering or a button, and not a table's data."""
    return end - start <= LONGEST_GAP and len(re.findall(r"\d+", text[start:end])) <= 2


def _is_mixed(word: str) -> bool:
    """Returns whether a word has letters and digits, or capitals in several places, as no word of a language has."""
    has_letters = any(map(str.isalpha, word))
    return word.isascii() and has_letters and (any(map(str.isdigit, word)) or _case_changes(word) > 2)


def _switches(word: str) -> int:
    """Returns how often letters and digits take turns."""
    return len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", word))


def _case_changes(word: str) -> int:
    return len(re.findall(r"[a-z][A-Z]", word))


def _is_random(run: str) -> bool:
    """Returns whether a long run of characters looks generated. Words with a number, as in a slug, do not."""
    return _switches(run) >= 3 or _case_changes(run) * 5 > len(run) or bool(re.fullmatch(r"[A-Z2-7]{26,}=*", run))
