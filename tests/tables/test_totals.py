"""Totals among rows of text, with no browser and no file."""

import os
import random
import time

import pytest
from tables.seeded_sheets import ordinary_sheet

from webuncertainty.tools.tables.totals.search import find_totals


def rows_of(text):
    """Returns the rows of `a 10; Sum 10`, in which `_` is an empty cell and `+` a space."""
    return [["" if cell == "_" else cell.replace("+", " ") for cell in row.split()] for row in text.split(";")]


@pytest.mark.parametrize(
    ("text", "marked", "proven", "doubtful"),
    [
        ("a 10; b 20; Väli 30; c 30; d 40; Väli 70; Kaikki 100", [], [2, 5, 6], []),
        ("総計 100; 東 30; a 10; b 20; 西 70; c 30; d 40", [], [0, 1, 4], []),
        ("All 100; a 10; b 20; S 30; c 25; d 45; S 70", [], [0, 3, 6], []),
        ("All 100; a 20; b 10; N 30; c 60; d 10; S 70", [], [0, 3, 6], []),
        ("a 10.15; b 20.40; c 30; d 40; Razem 100.55", [], [4], []),
        ("a x 4; b y 5; S _ 9; c x 7; S _ 7; T _ 16", [], [2, 4, 5], []),
        ("a 1; b 4; S 5; c 2; d 9", [2], [2], []),
        ("1 a 5; 2 b 7; T _ 12", [], [2], []),
        ("a 33.33; b 33.33; c 33.33; T 100.00", [3], [3], []),
        ("a 2 1.50 3.00; b 1 4.00 4.00; T 3 2.33 7.00", [2], [2], []),
        ("a x -51; b y 123; c z -400; T _ -328", [], [3], []),
        ("a x 50; b y 70; S _ 120; VAT _ 24; T _ 144", [], [2, 4], []),
        # It has the look or the arithmetic, and not both.
        ("a x 5; b y 7; Total _ 6", [], [], [2]),
        ("a x 50; b y 70; Razem _ 900", [], [], [2]),
        ("a x 50; b y 70; c z 90; Średnia _ 70", [], [], [3]),
        ("a 40; b 60; Razem 100", [], [], [2]),
        ("a 10; b 20; c 30; d 40; Razem 100", [], [], [4]),
        ("a x -5; b y 12; c z -40; T _ -33", [], [], [3]),
        ("Schrauben 10; Muttern 25; Yhteensä 35", [], [], [2]),
        ("a x 10; b y 20; Razem _ 30", [], [], [2]),
        ("a 1; b 2; Total 3", [], [], [2]),
        ("a 12.10; b 7.35; c 9.99; S 29.44; d 3.00; e 8.15", [], [], [3]),
        ("1/3 Tea 12.10; 2/3 Jam 7.35; 3/3 Oil 9.99; 4/3 Payment 29.44", [], [], [3]),
        ("a 10; b 40; c 50; d 70; e 30; All 200", [2], [2], [5]),
        ("A+B 11; C+D 5; E+F 7; Alles 98; G+H 9; I+J 2; K+L 6; Alles 87", [], [], [3, 7]),
        ("A+B 2; C+D 3; E+F 2; G+H 5; I+J 1; Suma+częściowa 13; K+L 4; Razem 1; M+N 3", [], [], [5]),
        # Records.
        ("a 10; b 20; c 30", [], [], []),
        ("Hal+Jo 2; Cy+Ida 2; Flo+Ed 9; Pia+Oz 3; Kim+Hal 16", [], [], []),
        ("Hal h@x.test 51; Ida i@x.test 26; Oz o@x.test 77", [], [], []),
        ("Ann 6; Bo 13; Cy 7", [], [], []),
        ("a 100 ok; b 250 _; c 250 _; d 25 ok; e 50 ok", [], [], []),
        ("a 2 15 30; b 2 15 30; c 1 8 8; d 3 7 21", [1], [], []),
        ("1 Ann x; 2 Bo y; 3 Cy _", [], [], []),
        ("Shell 5; Total 7; BP 4", [], [], []),
        ("a 5; b 5; c 5; d 5", [1], [], []),
        ("a 10; b 20; c 30; d 5; T 65", [4], [4], []),
        ("Up 2009 1; Jaws 1975 1; Recall 1990 _", [], [], []),
    ],
)
def test_a_total_is_known_by_its_arithmetic_and_its_look(text, marked, proven, doubtful):
    assert find_totals(rows_of(text), marked) == (proven, doubtful)


def report(pick, depth, above, look):
    """Returns nested groups as pairs of a row and whether it is a total, and their sum in cents."""
    if not depth:
        cents = pick.randint(100, 900_000)
        return [(["item", "shop", f"{cents / 100:,.2f}"], False)], cents
    groups = [report(pick, depth - 1, above, look) for _ in range(pick.randint(3 if depth == 1 else 2, 4))]
    rows, cents = [row for group, _ in groups for row in group], sum(cents for _, cents in groups)
    total = (["item", "" if look == "gap" else "shop", f"{cents / 100:,.2f}"], True)
    return [total, *rows] if above else [*rows, total], cents


@pytest.mark.parametrize("look", ["gap", "marked", "plain"])
def test_nested_totals_are_all_found(look):
    for seed in range(60):
        pick = random.Random(seed)
        lines, _ = report(pick, pick.randint(1, 4), pick.random() < 0.5, look)
        totals = [at for at, (_, is_total) in enumerate(lines) if is_total]
        assert find_totals([row for row, _ in lines], totals if look == "marked" else []) == (totals, []), seed


@pytest.mark.parametrize(
    "text",
    [
        "a 5; b 10; c 15; d 15; e 30; f 10; g 5; h 100; i 5; j 50; k 50; l 250",
        "a 50; b 25; c 25; d 10; e 15; f 5; g 5; h 5",
        "a 25 ok; b 25 ok; c 30 _; d 50 _; e 10 ok; f 20 ok",
        "a 55 x; b 250 _; c 50 x; d 250 _; e 50 x; f 10 _; g 45 x; h 250 _; i 50 x; j 5 _",
    ],
)
def test_sums_that_do_not_stand_as_subtotals_do_prove_nothing(text):
    assert not find_totals(rows_of(text)).proven


@pytest.mark.parametrize("most", [3, 12, 100_000])
def test_no_record_is_taken_for_a_total(most):
    """Small numbers add up by chance all the time, also in rows that are bold or have an empty cell."""
    doubted = 0
    for seed in range(150):
        pick = random.Random(seed)
        notes = pick.choices(["note", ""], [9, 1], k=pick.randint(6, 40))
        rows = [[str(at), "item", note, str(pick.randint(1, most))] for at, note in enumerate(notes, 1)]
        proven, doubtful = find_totals(rows, [at for at in range(len(rows)) if pick.random() < 0.05])
        assert not proven, seed
        doubted += bool(doubtful)
    assert doubted < 15


def test_ordinary_sheets_lose_no_record_and_are_rarely_doubted():
    """`SHEET_SEEDS=0:5000` scores other seeds, and `-s` prints the counts."""
    seeds = range(*map(int, os.environ.get("SHEET_SEEDS", "0:1000").split(":")))
    found = {seed: find_totals(ordinary_sheet(seed)[1]) for seed in seeds}
    dropped, doubted = ([seed for seed in seeds if found[seed][at]] for at in (0, 1))
    print(f"Of {len(seeds)} sheets, {len(dropped)} lose a record and {len(doubted)} are doubted")
    assert not dropped
    assert len(doubted) <= 0.005 * len(seeds)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["ones", "small", "groups"])
def test_100_000_rows_take_seconds(kind):
    pick = random.Random(0)
    amounts = {"ones": [1] * 100_000, "small": pick.choices([-2, -1, 1, 1, 2, 3], k=100_000), "groups": []}[kind]
    while len(amounts) < 100_000:
        amounts += [*(group := pick.sample(range(1, 90_000), 4)), sum(group)]
    start = time.process_time()
    proven, _ = find_totals([["item", str(amount)] for amount in amounts])
    assert proven == (list(range(4, 100_000, 5)) if kind == "groups" else [])
    assert time.process_time() - start < 10
