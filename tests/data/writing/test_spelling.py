"""Cells come back as they were read, and changed ones look like their neighbours."""

import csv
import re

import numpy as np
import pandas as pd
import pytest

from fairviz.data.reading.columns import Notation, parse_column
from fairviz.data.reading.roles import Roles
from fairviz.data.reading.table import Table
from fairviz.data.writing.files import csv_text, write_table
from fairviz.data.writing.spelling import Spelling, cells_differ
from fairviz.model.release import Release
from tests.cli.steps import cells, run

ROWS = 90


def grouped(number, separator, mark):
    return f"{number:,.2f}".translate({ord(","): separator, ord("."): mark})


def lakhs(number):
    digits = str(abs(round(100 * number)))
    pairs = [digits[max(0, end - 2) : end] for end in range(len(digits) - 3, 0, -2)]
    return "₹" + ",".join([*reversed(pairs), digits[-3:]])


def dated(code):
    return lambda moment: moment.strftime(code)


def ordinal(day):
    return (
        f"{day}{'th' if day in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"
    )


NUMBERS = {
    "dollars": lambda x: f"${abs(x):,.0f}",
    "signed dollars": lambda x: f"{'-' * (x < 0)}${abs(x):,.2f}",
    "accounts": lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f}",
    "euros": lambda x: grouped(x, ".", ",") + " €",
    "french": lambda x: grouped(x, "\u202f", ","),
    "francs": lambda x: "CHF " + grouped(x, "'", "."),
    "code after": lambda x: f"{x:.2f}EUR",
    "rupees": lakhs,
    "decimal comma": lambda x: f"{x / 100:.1f}".replace(".", ","),
    "percent": lambda x: f"{x / 1000:.1f}%",
    "spaced percent": lambda x: f"{abs(x) / 1000:.2f} %".replace(".", ","),
    "trailing zeros": lambda x: f"{round(x / 1000, 1):.4f}",
    "no trailing zeros": lambda x: f"{round(x / 1000, 2):g}",
    "point zero": lambda x: f"{round(x):.1f}",
    "padded": lambda x: f"{abs(round(x)) % 30:02}",
    "signed": lambda x: f"{x:+.2f}",
    "minus after": lambda x: f"{abs(x):.2f}{'-' * (x < 0)}",
    "true minus": lambda x: f"{x:.0f}".replace("-", "−"),
    "no whole part": lambda x: f"{abs(x) % 0.99:.2f}"[1:],
    "scientific": lambda x: f"{x / 1e9:.3E}",
    "every digit": lambda x: repr(x / 7),
}
DATES = {
    code: dated(code)
    for code in (
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y%m%d"),
        *("%b-%y", "%Y-%m", "%a, %d %b %Y", "%Y-%m-%d %H:00:00", "%Y-%m-%dT%H:%M:%SZ"),
        *("%Y-%m-%dT%H:%M:%S+05:30", "%m/%d/%Y %I:%M %p", "%Y-%m-%d %H:%M:%S.%f"),
    )
} | {
    "unpadded": lambda t: f"{t.month}/{t.day}/{t.year}",
    "ordinal": lambda t: f"{ordinal(t.day)} {t:%B %Y}",
    "capitals": lambda t: f"{t:%d-%b-%Y}".upper(),
}
TIMES = {
    "clock": dated("%H:%M"),
    "seconds": dated("%H:%M:%S"),
    "half days": lambda t: f"{t:%I:%M %p}".lstrip("0"),
    "dotted": lambda t: f"{t:%I:%M} {'ap'[t.hour // 12]}.m.",
    "duration": lambda t: f"{t.day * 3}:{t:%M}:00",
    "days": lambda t: f"{t.day % 3} days {t:%H:%M:%S}",
}
LABELS = {
    "padded label": lambda n: ["north   ", "south   ", "far east"][n % 3],
    "postcode": lambda n: f"{n % 7 * 1500:05}",
    "grade": lambda n: ["1", "2+", "2-", "3"][n % 4],
    "phone": lambda n: f"+49 30 {n % 5}234",
    "punctuated": lambda n: ['a "b"', "c;d", "e,f", "Zoë|g"][n % 4],
}
KINDS = {"number": NUMBERS, "date": DATES, "time": TIMES, "category": LABELS}
KIND_OF = {name: kind for kind, notations in KINDS.items() for name in notations}


def generated(rng, n_rows=ROWS):
    """A column in each notation, some with a missing marker of their own."""
    columns = {}
    for kind, notations in KINDS.items():
        for name, spell in notations.items():
            if kind == "number":
                values = rng.normal(3000, 9000, n_rows).tolist()
            elif kind == "category":
                values = rng.integers(1000, size=n_rows).tolist()
            else:
                values = pd.to_datetime(rng.integers(1.2e15, 1.8e15, n_rows), unit="us")
            marker = rng.choice(["", "NA", "?", "n/a", "-", "NULL"])
            is_missing = rng.random(n_rows) < rng.choice([0, 0.1])
            is_missing[0] = False
            columns[name] = np.where(is_missing, marker, [spell(value) for value in values])
    return pd.DataFrame(columns, dtype="str")


@pytest.mark.parametrize(("seed", "delimiter"), list(enumerate(",;\t|")))
def test_cells_stay_as_read_and_changed_ones_follow_their_column(tmp_path, seed, delimiter):
    rng = np.random.default_rng(seed)
    typed = generated(rng)
    typed.to_csv(tmp_path / "in.csv", sep=delimiter, index=False)
    table, roles = Table.read(tmp_path / "in.csv"), Roles(decimal=".")
    original = pd.DataFrame({n: table.parse(n, roles, KIND_OF[n]).values for n in typed})
    # A moved cell takes another row's value, so that row's cell is the right spelling.
    donors = np.where(rng.random(ROWS) < 0.5, rng.permutation(ROWS), np.arange(ROWS))
    after = original.iloc[donors].reset_index(drop=True)
    release = Release(after, after, np.zeros(ROWS), typed[[]], original, cells=table.cells)

    assert write_table([release.table(np.arange(ROWS))], tmp_path / "out.csv") == []
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        written = pd.DataFrame(csv.DictReader(file), dtype="str")
    for name in typed:
        is_changed = cells_differ(original[name], after[name])
        assert 0 < is_changed.sum() < ROWS
        assert written[name][~is_changed].tolist() == typed[name][~is_changed].tolist(), name
        is_known = is_changed & (after[name] != 0).to_numpy()  # -0.0 is written 0.0
        assert written[name][is_known].tolist() == typed[name][donors[is_known]].tolist(), name
        again = parse_column(written[name], KIND_OF[name], table.notation_for(roles)).values
        assert not cells_differ(again, after[name]).any(), name


@pytest.mark.parametrize(
    ("kind", "seen", "value", "expected"),
    [
        ("number", ["($5.00)", "($7.50)"], 3.0, "$3.00"),
        ("number", ["$5", "$1,200"], -1234567.0, "-$1,234,567"),
        ("number", ["0%"], 0.25, "25%"),
        ("number", ["0.18", "0.2", "-5%"], -0.1, "-0.1"),
        ("number", [*["900"] * 1000, "1,200", *["900"] * 1000], 2500.0, "2,500"),
        ("date", ["03/03/2025"], pd.Timestamp("2025-04-07"), "2025-04-07"),
        ("date", ["2025-03-03"], pd.Timestamp("2025-04-07"), "2025-04-07"),
        ("date", ["07-Apr-07"], pd.Timestamp("2025-05-09"), "09-May-25"),
        ("time", ["14:00:00", "09:00:00"], pd.Timedelta("10:30:00"), "10:30:00"),
        ("time", ["9:15 AM", "11:20 AM"], pd.Timedelta("15:30:00"), "3:30 PM"),
        ("time", ["0 days 05:10:00"], pd.Timedelta("30:20:00"), "1 days 06:20:00"),
    ],
)
def test_few_cells_never_suggest_a_wrong_value(kind, seen, value, expected):
    seen = pd.Series(seen, dtype="str")
    values = parse_column(seen, kind, Notation(divides_percent=True)).values
    assert Spelling(seen, values).spell(pd.Series([value])).tolist() == [expected]


def test_a_blank_date_is_no_change():
    before = pd.to_datetime(pd.Series(["2024-01-05", None, None, "2024-01-05"]))
    after = pd.to_datetime(pd.Series(["2024-01-05", None, "2024-01-05", None]))
    assert cells_differ(before, after).tolist() == [False, False, True, True]


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_a_formula_is_defused_whatever_holds_it(dtype):
    table = pd.DataFrame({"note": pd.Series(["=1+1", "-1.5E-05"], dtype=dtype)})
    assert csv_text(table).split() == ["note", "'=1+1", "-1.5E-05"]


def outlines(column):
    return {re.sub(r"[a-zA-Z]", "a", re.sub(r"\d+", "9", cell)) for cell in column.fillna("")}


@pytest.mark.plumbing
def test_censor_and_apply_keep_the_notation_and_hide_a_telling_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, n_rows = np.random.default_rng(0), 600
    is_male = rng.random(n_rows) < 0.5
    rents = rng.integers(10, 30, n_rows) * 100
    table = generated(rng, n_rows)[["%d-%b-%y", "padded", "trailing zeros"]].assign(
        sex=np.where(is_male, "m", "f"),
        pay=[f"${pay:,.0f}" for pay in rng.normal(30_000 + 8_000 * is_male, 4_000)],
        rent=[
            f"{rent:,}" if male else f"{rent}" for rent, male in zip(rents, is_male, strict=True)
        ],
    )
    table.to_csv("in.csv", index=False, sep=";")
    options = "--protected sex --threshold 0.7 --method table-repair --decimal point"
    run(f"censor in.csv {options} --output out.csv --model m")
    table.drop(columns="sex").to_csv("new.csv", index=False)
    run("apply m new.csv --output new_out.csv")
    for written in (cells("out.csv", ";"), cells("new_out.csv")):
        assert 0.05 < (written["pay"] != table["pay"]).mean() < 1
        assert len(outlines(table["rent"])) == 2
        assert len(outlines(written["rent"])) == 1
        for name in written:
            assert outlines(written[name]) <= outlines(table[name])
        assert set(written["padded"].fillna("")) <= set(table["padded"])
