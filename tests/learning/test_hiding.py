"""Codes are hidden by their shape, whatever their label."""

import pytest

from webuncertainty.learning.hiding import Hider

NUMBERS = ["48219377", "90315526", "17764082", "65502918", "33870164"]
LETTERS = ["qhzmrtea", "bolukane", "xwvptoza", "mdkrsiwe", "tazopeli"]


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Recovery codes: {}", ["4f7a-91bc"]),
        ("Wiederherstellungscodes: {}, {}.", ["4f7a-91bc", "ab12-3456"]),
        ("Palautuskoodit\n{}", ["K7QX2M9P"]),
        ("復旧コード{}です", ["4f7a\u201191bc"]),
        ("Codes de secours : {}", ["4821-9377"]),
        ("Коды {}", ["4821 9377"]),
        ("Códigos: {}", ["xkqp-wzrt"]),
        ("App-Passwort {}", ["qhzm rtea bolu kane"]),
        ('[4] textbox "Kod" value="{}"', ["48213-93770-11582"]),
        ("# Koodit\n{}\n{}\n{}\n{}\n{}", NUMBERS),
        ("1. {} 2. {} 3. {} 4. {} 5. {}", [number[:6] for number in NUMBERS]),
        ("".join(f'{{}}\n[{number}] button "Kopieren"\n' for number in range(5)), LETTERS),
        ("| {} | {} |\n| {} | {} |", ["1234 5678", "9031 5526", "1776 4082", "6550 2918"]),
    ],
)
def test_a_code_is_hidden(text, codes):
    assert Hider().text(text.format(*codes)) == text.format(*["(hidden)"] * len(codes))


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-14T09:30:00Z 14-03-2025 01-04-2025 27-11-2024 14-Mar-2025 2024-2025 2023 2024 2025 14.03.2025",
        "$1,250.00 1 250 000 kr 12345.67 98765.43 55512.10 ¥128000",
        "Order 100002341, ORD-2024-0012, INV-10023, ITEM-1234, #4821-9377, AB12345678, 112-1234567-7654321",
        "10002341\n10002342\n10002377\n10002410",
        "\n".join(f"| {number} | 2025-03-14 | $12.50 |" for number in NUMBERS),
        "Orders\nBasket\nSearch\nLogout\nread-only left-hand 1920x1080 555-123-4567",
        "They sold more than 1200 fine blue mugs last year",
    ],
)
def test_dates_prices_and_ids_stay(text):
    assert Hider().text(text) == text


@pytest.mark.slow
async def test_no_file_of_a_walk_holds_a_code(walks, site):
    codes = ["4f7a-91bc", "7731-0482", *NUMBERS]
    site["/"] = f"<title>Account</title>Recovery codes: {codes[0]} <a href=/codes>Show</a>"
    site["/codes"] = (
        f"<title>復旧コード {codes[1]}</title><ol>{''.join(f'<li>{number}' for number in NUMBERS)}</ol>"
        f"<a href=/>Back from {codes[0]}</a> <a href=/delete/{codes[0]}>Delete {codes[0]}</a>"
        f"<form method=post action=/use/{codes[1]}><button>Use {codes[1]}</button></form>"
    )
    await walks(8)
    written = {path.name: path.read_text() for path in walks.out.iterdir()}
    assert "復旧コード (hidden)" in written["transitions.jsonl"]
    assert [(name, code) for name, text in written.items() for code in codes if code in text] == []
