"""Picks out the figures and names that an answer states. What is a name is a guess, which only raises a doubt."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..text import words
from ..values.amounts import PLAIN_FORMS, is_currency
from ..values.formats import readings
from ..values.mentions import UNSPACED, literals

SHORTEST_NAME = 3  # letters of a lone word in a sentence, where "I" and "OK" are none
LONGEST_UNSPACED, MOST_CASELESS = 5, 2  # characters or words of a name without capitals; more may be a sentence
_BREAK = "\ufffc"  # takes the place of a term that has been picked out
_LETTER = rf"(?:(?!{UNSPACED.pattern})[^\W_])"
_NUMBERING = re.compile(r"(?<!\S)\(?(\d{1,3})[.)](?= +\S)")
_QUOTED = re.compile(r'(?<![^\W\u2e80-\u9fff])["“„«「『`]([^"“”„«»「」『』`\n]+)["”“»」』`](:?)')
_SINGLY_QUOTED = re.compile(r"(?<!\w)['\u2018](\w[^'\u2019\n]*)['\u2019](?!\w)(:?)")
_HEADING = re.compile(r"^#+ .*|^\|.*(?=\n\|[ :]*--)", re.MULTILINE)  # Markdown's, of a section or a table
_COMPOUND = re.compile(rf"https?://[!#-&*-;=?-Z_a-z~]*[A-Za-z\d/]|@?{_LETTER}+(?:[-_@.+]{_LETTER}+)*")
_CODE = re.compile(r"@|://|[^\W\d_]-?\d|[^\W\d_]\.[a-z]{2}")
_CLAUSE = re.compile(r"(?:[^.!?:|\n。]|[.:](?=\w))+(:?)")
_GOES_ON = re.compile(r"[.!]+ +\S")  # as after "Sure!"
_WORD = re.compile(rf"{_LETTER}+(?:[-'\u2019]{_LETTER}+)*|\S")
_CLITIC = re.compile(r"['\u2019][a-z]{1,2}$|^[^\W\d]['\u2019](?=[a-z])|^[a-z]+['\u2019]")
# German gives every noun a capital. No other language has these words.
_GERMAN = re.compile(r"\b(?:der|das|dem|eine[mnrs]?|ist|sind|und|nicht|wurden?|ich|für|gibt|kostet|beträgt)\b", re.I)
# A reply to the question itself is on no page. One that is missing here is merely doubted.
_REPLY = re.compile(
    "yes|no|true|false|none|done|ok|okay|n a|ja|nein|nee|nej|nei|oui|non|s[ií]|sì|sim|não|tak|nie|ano|ne"
    "|evet|hay\u0131r|да|нет|так|ні|نعم|لا|כן|לא|は い|い い え|是|是 的|否|不 是|有|没 有|네|예|아니요"
)


class Term(NamedTuple):
    text: str
    kind: Literal["figure", "name"]
    opens: bool = False  # It starts a sentence, so its first word may be an ordinary one.
    labels: bool = False  # It stands before a colon, where all its words may be ordinary ones.


def plain(text: str) -> str:
    """Returns the text with one form of each letter, and of the marks within a number."""
    return unicodedata.normalize("NFC", text).translate(PLAIN_FORMS)


def terms_in(answer: str, reports: bool = False) -> list[Term]:
    """Returns each figure and name once. If the answer `reports` a write, a first word like "Saved." is no name."""
    text, terms = _without_numbering(plain(answer)), []

    def take_quoted(found: re.Match[str]) -> str:
        if found[2]:  # a key of JSON
            return f"{_BREAK}:"
        if _is_figure(found[1]) or _REPLY.fullmatch(words(found[1])):
            return f" {found[1]} "
        terms.append(Term(found[1].strip(), "name"))
        return _BREAK

    def take_code(found: re.Match[str]) -> str:
        if not _CODE.search(found[0]) or _is_figure(found[0]):
            return found[0]
        terms.append(Term(found[0], "name"))
        return _BREAK

    text = re.sub(r"(?<=\d-\d\d)T(?=\d\d:)", " ", text)
    text = _COMPOUND.sub(take_code, _SINGLY_QUOTED.sub(take_quoted, _QUOTED.sub(take_quoted, text)))
    pieces = []
    for figure in literals(text):
        before, _, text = text.partition(figure)
        pieces.append(before)
        terms.append(Term(figure, "figure"))
    return list(dict.fromkeys([*terms, *_names(_BREAK.join([*pieces, text]), reports)]))


def _is_figure(text: str) -> bool:
    """Returns whether the text has no letters beside its figures, but for a currency."""
    for figure in literals(text):
        text = text.replace(figure, " ")
    return all(map(is_currency, re.findall(r"[^\W\d_]+", text)))


def _without_numbering(text: str) -> str:
    """Returns the text with a line break for each number that counts a list's items from 1."""
    markers: list[re.Match[str]] = []
    for found in _NUMBERING.finditer(text):
        starts_line = not text[text.rfind("\n", 0, found.start()) + 1 : found.start()].strip(" \t#*")
        if int(found[1]) == (int(markers[-1][1]) + 1 if markers else 1) or (starts_line and int(found[1]) == 1):
            markers.append(found)
    if len(markers) == 1 and text[: markers[0].start()].rpartition("\n")[2].strip():
        return text  # as in "There is 1. It is open."
    for found in reversed(markers):
        text = f"{text[: found.start()]}\n{text[found.end() :]}"
    return text


def _names(text: str, reports: bool) -> Iterator[Term]:
    capitalises_nouns = bool(_GERMAN.search(text))
    for clause in _CLAUSE.finditer(_HEADING.sub("", text)):
        body = clause[0].strip(" \t:*_#>-•()[]{}\"'")
        is_label = bool(clause[1])
        if _is_bare(body):
            is_remark = not clause.start() and (reports or bool(_GOES_ON.match(text, clause.end())))
            if not (is_label or is_remark or _REPLY.fullmatch(words(body))):
                yield Term(body, "name")
            continue
        for run, opens in _runs(body):
            sure = run[1:] if opens else run
            if len(sure) > 1 or (sure and not capitalises_nouns and _may_be_name(sure[0])):
                yield Term(" ".join(run), "name", opens, is_label)


def _is_bare(clause: str) -> bool:
    """Returns whether a clause is one word, or in a script without case too short for a sentence."""
    if not clause or not all(unicodedata.category(each)[0] in "LM" or each in " -" for each in clause):
        return False
    if UNSPACED.search(clause):
        return len(clause) <= LONGEST_UNSPACED
    return len(clause.split()) <= (MOST_CASELESS if clause.lower() == clause.upper() else 1)


def _runs(clause: str) -> Iterator[tuple[list[str], bool]]:
    """Yields each run of capitalised words, and whether it opens the clause."""
    run: list[str] = []
    for at, token in enumerate([*_WORD.findall(clause), ""]):
        word = _CLITIC.sub("", token)
        if word[:1].isupper() and len(word) > 1 and not is_currency(word):
            run.append(word)
            if token.endswith(word):
                continue
            at += 1  # A possessive ends the name.
        if run:
            yield run, at == len(run)
        run = []


def _may_be_name(word: str) -> bool:
    return len(word) >= SHORTEST_NAME and not readings(f"1 {word} 2000")  # A month is spelt in many ways.
