"""Which figures and names of an answer are doubted, and what that and the quotes do to the confidence."""

import random
import time

import pytest

from webuncertainty.core.pages.observation import Line, Observation
from webuncertainty.core.pages.rendering import render
from webuncertainty.core.results.evidence import content_of, discounted
from webuncertainty.core.results.result import Check, Ending
from webuncertainty.core.results.sightings import unseen_terms

SEEN = """URL: https://shop.example/orders/77
Order ORD-4471, placed 2024-03-05 15:30
Total 1,250.00 USD
| Blue Lamp | 12.50 | in stock |
Discount 0.15, balance \u221240
Issue #2 is closed
| Alice Smith | alice@shop.example | +1 415 555 0114 |
Bob Miller, Carol Diaz
| Okafor, Ngozi | Oslo |
Mary J. Watson runs version 3.11.2 at O'Brien & Söhne
Due Apr 9
担当者 田中太郎 合計 ９８０円
المدير محمد علي ٧٣٥
Менеджер Иван Петров
report.pdf at commit 9f13ab3c
What is the order number?"""
RIGHT = [
    *(
        "The total is $1,250.",
        "1250",
        "1.250,00 €",
        "1 250",
        "١٢٥٠",
        "١٬٢٥٠٫٠٠",
        "１２５０円",
        "USD 1'250.00",
        "EUR1250",
    ),
    *("Yes", "No.", "Done", "Ja", "Oui", "Sí", "Да", "はい", "نعم", "N/A", "true", "Yes, it is in stock.", "", "✅"),
    *("Der Preis beträgt 12,50 €", "Die Bestellung wurde am 5. März 2024 aufgegeben.", "Le prix est de 12,5 €."),
    *("El precio es 12,50 €", "Цена составляет 12,50 €", "合計は980円です。", "735", "注文はすでに発送されました。"),
    *("Closed issue #2.", "Closed Issue 2.", "I closed it, and I'm sure that it's OK.", "Unfortunately, it is gone."),
    *("It was placed on March 5, 2024 at 3:30 pm.", "05.03.2024", "3/5/2024", "On 5 March", "In March 2024"),
    *("2024年3月5日", "2024-03-05T15:30", "It is due on April 9, 2025.", "The balance is -40.", "They owe $40."),
    *("Alice Smith", "It is Alice Smith's order.", "Customer Alice Smith has it.", "Ngozi Okafor", "Mary Watson"),
    *("The Blue Lamp costs 12.5.", "Added Blue Lamp to the cart.", "Owner: Alice", "oslo", "Ask O'Brien about it."),
    *("Write to ALICE@shop.example.", "Call +1 (415) 555-0114", "Order ord-4471", "It runs 3.11.2.", "Carol Diaz"),
    *("See https://shop.example/orders/77.", 'It says "in stock".', "Saved as report.pdf, e.g. for the PDF archive."),
    *("1. Alice Smith\n2. Bob Miller\n3. Carol Diaz", "They are 1) Alice, 2) Bob and 3) Carol.", "- Alice\n- Bob"),
    *('{"price": 12.5, "city": "Oslo", "open": true, "day": "5 March 2024"}', "**Total:** $1,250"),
    *("Sure! It is 12.50.", "Order Number: ORD-4471", "## Summary\n| Full Name |\n|---|\n| Bob Miller |"),
    *("田中太郎", "محمد علي", "Это Иван Петров.", "Note: The order is closed. Nothing else was changed."),
]
WRONG = {
    "The total is $1,350.": "1,350",
    "About 13 dollars": "13",
    "The discount is 15%.": "15",
    "125": "125",
    "١٣٥٠": "١٣٥٠",
    "Der Preis beträgt 12,90 €": "12,90",
    "合計は990円です。": "990",
    "Closed issue #3.": "3",
    "It was placed on March 6, 2024.": "March 6, 2024",
    "It was placed on March 5, 2023.": "March 5, 2023",
    "It was at 15:45.": "15:45",
    "It runs 3.11.4.": "3.11.4",
    "Call +1 415 555 0115": "+1 415 555 0115",
    "1. Alice Smith\n2. Dave Jones": "Dave Jones",
    "Alice Miller": "Alice Miller",
    "Alice Miller owns it.": "Alice Miller",
    "The owner is Alice Miller.": "Alice Miller",
    "The owner is Carol Miller.": "Carol Miller",
    "The owner is Zed.": "Zed",
    "It is Zed's.": "Zed",
    "Owner: Zed": "Zed",
    "Bergen": "Bergen",
    "Alice Miller: 12.50": "Alice Miller",
    "Opened by @zed.": "@zed",
    "It's 'sold out', isn't it?": "sold out",
    "pending": "pending",
    "Yes, from IBM.": "IBM",
    "The Green Lamp costs 12.50.": "The Green Lamp",
    "Der Kunde ist Hans Meier.": "Hans Meier",
    "Le client est Jean Dupont.": "Jean Dupont",
    "Это Иван Сидоров.": "Это Иван Сидоров",
    "Write to bob@shop.example.": "bob@shop.example",
    "Order ORD-4417": "ORD-4417",
    "Order INV-4471": "INV-4471",
    "See https://shop.example/orders/78.": "https://shop.example/orders/78",
    'It says "sold out".': "sold out",
    "状態は「発送済み」です。": "発送済み",
    '{"city": "Bergen"}': "Bergen",
    "鈴木一郎": "鈴木一郎",
    "أحمد حسن": "أحمد حسن",
}
# Nothing but the meaning of a word tells these from the ones above.
DOUBTED_THOUGH_RIGHT = ["It was placed on Tuesday.", "Kyllä", "The order went through the API.", "Placed am 5. März"]
DOUBTED_THOUGH_RIGHT += ["Finished.", "Task Completed", "Lieferung per Post.", "It is at Sohne."]
MISSED = ["Zed owns it.", "Der Kunde ist Zed.", "the owner is zed", "担当者は鈴木一郎です。", "There are nine."]
MISSED += ["Opened by jsmith.", "Bergen, Oslo"]


def doubts(answer, texts=(SEEN,), reports=False):
    return [check.claim for check in unseen_terms(answer, texts, reports)]


def test_right_answers_are_not_doubted():
    assert {answer: found for answer in RIGHT if (found := doubts(answer))} == {}


def test_what_is_on_no_page_is_named():
    assert {answer: doubts(answer) for answer in WRONG} == {answer: [term] for answer, term in WRONG.items()}


def test_the_known_limits():
    assert [answer for answer in [*DOUBTED_THOUGH_RIGHT, *MISSED] if doubts(answer)] == DOUBTED_THOUGH_RIGHT


def test_a_lists_numbering_is_no_figure_but_a_sentence_may_end_on_one():
    assert doubts("1. open\n2. open", ["open"]) == []
    assert doubts("There is 1. It is open.", ["open"]) == ["1"]


def test_one_word_that_reports_a_write_is_no_name():
    assert doubts("Gespeichert.", reports=True) == doubts("已保存", reports=True) == []
    assert doubts("Saved. Owner: Zed", reports=True) == ["Zed"]


def test_our_numbers_and_notes_and_what_was_typed_are_not_the_pages():
    lines = [
        Line("Save", 12, "button", ["at=31,47"]),
        Line("Quantity", 13, "textbox", value="640"),
        Line("Price", 14, "textbox", value="55"),
        Line("Size", 15, "combobox", options=["38", "39"]),
        *(Line(f"Far below {number} " + "word " * 60, away=900) for number in range(700, 723)),
    ]
    shown = render(Observation("http://shop/items/8?q=640", "Item 81", lines), 150)
    assert "23 lines left out" in shown
    content = content_of(shown, lines, {"640"})
    assert doubts("12; 31; 23; 640; 722; 55; 39; 8; 81", [content]) == ["12", "31", "23", "640", "722"]


def test_a_number_is_found_in_any_spelling_and_its_neighbour_is_not():
    rng = random.Random(1)

    def spelt(cents):
        group, mark = rng.choice([",.", ".,", " ,", "'.", "\u202f,", ("", "."), "٬٫"])
        text = f"{cents // 100:,}".replace(",", group) + f"{mark}{cents % 100:02}"
        zero = ord("٠" if mark == "٫" else rng.choice("00०０"))
        return text.translate({ord("0") + digit: zero + digit for digit in range(10)})

    for _ in range(300):
        cents = rng.randrange(100, 10 ** rng.randint(3, 10))
        page = [f"Sum: {spelt(cents)} in all"]
        assert not doubts(f"It is {spelt(cents)}.", page), page
        assert doubts(f"It is {spelt(cents + 1)}.", page), page


def test_a_long_answer_is_checked_against_hundreds_of_pages_in_seconds():
    rng = random.Random(2)
    row = "| Item{} Maker{} | {:,}.{:02} | 2024-03-{:02} | some more words in a cell |".format
    rows = [row(*rng.sample(range(10**6), 3), rng.randrange(100), rng.randint(1, 28)) for _ in range(30_000)]
    pages = ["\n".join(rows[start : start + 100]) for start in range(0, len(rows), 100)]
    began = time.process_time()
    assert doubts("\n".join([*rng.sample(rows, 100), "It is 9.001,5 by Zed Quux"]), pages) == ["9.001,5", "Zed Quux"]
    assert time.process_time() - began < 10


def confidence(quotes, needs_quotes=True, terms=()):
    checks = [Check(claim=claim, kind="quote", found=found) for claim, found in quotes.items()]
    return discounted(Ending(status="done", reason="Done", confidence=1), [*checks, *terms], needs_quotes)


@pytest.mark.parametrize("needs_quotes", [True, False])
def test_quoting_nothing_never_scores_above_quoting(needs_quotes):
    nothing = [confidence(quotes, needs_quotes).confidence for quotes in ({}, {"": True}, {" ... ": True})]
    quoting = [confidence(q, needs_quotes).confidence for q in ({"a": False}, {"a": True, "b": False}, {"a": True})]
    assert (nothing, quoting) == (([0.4] * 3, [0.4, 0.7, 1]) if needs_quotes else ([1] * 3, [1] * 3))


@pytest.mark.parametrize("needs_quotes", [True, False])
def test_an_unseen_term_lowers_the_confidence_whatever_the_quotes(needs_quotes):
    ending = confidence({"Total": True}, needs_quotes, unseen_terms("It is 1,350", [SEEN]))
    assert ending.confidence == 0.5 and '"1,350"' in ending.reason
    assert [(check.kind, check.found) for check in ending.checks] == [("quote", True), ("figure", False)]
