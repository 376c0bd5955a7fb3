"""read_table: one table, however it was saved."""

import gzip
import io

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import multiclust as mc
from multiclust._frame import as_frame
from multiclust.tables import delimited, text
from tests.shared import elki_table, shared

TABLE = {
    "id": ["007", "012", "100", "101"],
    "größe": [1234.5, -2.25, None, 4.0],
    "n": [1, 20, 3, 4],
    "city": ["Köln", "New York", "Köln", None],
}
CSV = "id,größe,n,city\n007,1234.5,1,Köln\n012,-2.25,20,New York\n100,,3,Köln\n101,4.0,4,\n"
GERMAN = CSV.replace(",", ";").replace(".", ",")
SPELLINGS = {
    "plain": CSV,
    "tabs": CSV.replace(",", "\t"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\xa0234"),
    "thousands commas": CSV.replace("1234.5", '"$1,234.5"'),
    "minus sign": CSV.replace("-", "−"),
    "brackets": CSV.replace("-2.25", "(2.25)"),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "spaces": CSV.replace(",", ", "),
    "title": "Sales 2024\n\n" + CSV,
    "padded title": "Sales,2024,,\n,,,\n" + CSV,
    "comments": "# Exported: today\n" + CSV + "# end\n",
    "sep line": "sep=;\n" + GERMAN,
    "units": CSV.replace("city\n", "city\n,cm,pieces,\n"),
    "empty rows": CSV.replace("\n100", "\n\n,,,\n \n100") + ",,,\n",
    "empty columns": CSV.replace("\n", ",,\n"),
    "short row": CSV.replace("4,\n", "4"),
    "total": CSV + "Total,1236.25,28,\n",
    "footer": CSV + "\nSource: the census, 2020\nPrinted by the office\n",
    "padded footer under a total": CSV + "Total,1236.25,28,\n,,,\n4 rows selected,,,\n",
    "gaps": CSV.replace(",,", ",#DIV/0!,").replace("4,\n", "4,N/A\n"),
}
SAVED = {name: content.encode() for name, content in SPELLINGS.items()}
SAVED |= {name: CSV.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")}
SAVED["gzip"] = gzip.compress(CSV.encode())


def read_in_blocks(monkeypatch, size):
    monkeypatch.setattr(text, "BLOCK_BYTES", size)
    monkeypatch.setattr(delimited, "FEWEST_ROWS", 1)


def read(content, **options):
    return mc.read_table(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


@pytest.mark.parametrize("name", SAVED)
def test_every_spelling_gives_the_same_table(name):
    assert read(SAVED[name]).to_pydict() == TABLE


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,5;2\n3,5;4\n", {"x0": [1.5, 3.5], "x1": [2, 4]}),
        ("# a b\n1.5  2\n 3.5 4\n", {"a": [1.5, 3.5], "b": [2, 4]}),
        ("land,2019,2020\nA,1.5,2\nB,3.5,4\n", {"land": ["A", "B"], "2019": [1.5, 3.5], "2020": [2, 4]}),
        ('"a" "b"\n"r1" 1 2\n"r2" 3 4\n', {"x0": ["r1", "r2"], "a": [1, 3], "b": [2, 4]}),
        ("a,a\n309_1,TRUE\n309_2,false\n", {"a": ["309_1", "309_2"], "a_2": [True, False]}),
        ("a\n1\n2.5\n", {"a": [1.0, 2.5]}),
        ("a,b\n", {"a": [], "b": []}),
        ("land,2019,2020\nA,1500,1600\n", {"land": ["A"], "2019": [1500], "2020": [1600]}),
        ("# of kids,b\n1,2\n", {"# of kids": [1], "b": [2]}),
        ("a,b\n# 1,2\nx,3\n", {"a": ["# 1", "x"], "b": [2, 3]}),
        ("a,b\n# remark\nkg,m\n1,2\n3,4\n", {"a": [1, 3], "b": [2, 4]}),
    ],
)
def test_headers(content, expected):
    assert read(content).to_pydict() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a;b\n1,234;5\n2,500;6\n", "decimal="),
        ("a\n1,5\n2,5\n", "separator="),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "line 4"),
        ('a,b\n1,2\n3,4\n5,"x\n', "quote"),
        ("", "no table"),
        ("name\nJohn Smith\nAnn Lee\nBo Di\n", "one cell or several"),
        ("my value\n1.5\n2.5\n3\n", "one cell or several"),
        (gzip.compress(CSV.encode(), mtime=0)[:-9], "cut short"),
        (b"PK\x03\x04 and no more", "spreadsheet"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(("first", "later"), [("<5,<3", "1,2"), ("n.v.,k.A.", "n.v.,2")])
def test_a_first_row_of_words_for_values_is_no_row_of_units(first, later):
    assert len(read(f"a,b\n{first}\n1,2\n{later}\n3,4\n5,6\n7,8\n")) == 6


@pytest.mark.parametrize(
    "last", ["United Arab Emirates,,,", "Chad", "(other),1,,", "Isle of Man and others,1,,"]
)
def test_a_last_row_with_gaps_is_no_footer(last):
    assert len(read(f"land,a,b,c\nPeru,1,2,3\nMali,4,5,6\n{last}\n")) == 3


def test_a_last_title_with_a_colon_is_no_footer():
    films = "title,year,a,b\nAlien,1979,2,3\nHeat,1995,3,4\n"
    assert len(read(films + "Dune: Part Two,2024,,\n")) == 3
    assert len(read(films + "Source: the studios, 2024\n")) == len(read(films + "Rows:,2\n")) == 2


def test_the_parts_of_a_wide_file_hold_many_rows(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 10_000)
    table = read((",".join(["1.5"] * 200) + "\n") * 1500)
    assert table.shape == (1500, 200)
    assert table[0].num_chunks <= 2


def test_an_option_settles_it():
    assert read("a;b\n1,234;5\n", decimal=",")["a"].to_pylist() == [1.234]
    assert read("a;b\n1,234;5\n", decimal=".")["a"].to_pylist() == [1234]


def test_blocks_are_cut_between_rows_and_a_late_cell_counts(monkeypatch):
    read_in_blocks(monkeypatch, 301)
    content = ("n,note\n" + '1,"two\nlines"\n2,5" disk\n' * 200 + "2.5,Größe\n").encode("cp1252")
    with pytest.raises(ValueError, match="encoding='cp1252'"):  # it is judged by the first block
        read(content)
    table = read(content, encoding="cp1252")
    assert table.to_pydict() == {
        "n": [1, 2] * 200 + [2.5],
        "note": ["two\nlines", '5" disk'] * 200 + ["Größe"],
    }


def test_spreadsheet_with_a_cover_a_title_and_a_margin(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Cover"])
    sheet = book.create_sheet("data")
    expected = {**TABLE, "n": [1 / 3, 1e-12, 3, 4]}
    for row in [[], ["Sales"], [], list(expected), *zip(*expected.values(), strict=True)]:
        sheet.append([None, *row])
    book.save(tmp_path / "t.xlsx")
    assert mc.read_table(tmp_path / "t.xlsx").to_pydict() == expected


def test_binary_formats(tmp_path):
    pq.write_table(pa.table(TABLE), tmp_path / "t.parquet")
    pyarrow.feather.write_feather(pa.table(TABLE), tmp_path / "t.arrow")
    np.save(tmp_path / "t.npy", [[1.5, 2], [3, 4]])
    assert mc.read_table(tmp_path / "t.parquet").to_pydict() == TABLE
    assert mc.read_table(tmp_path / "t.arrow").to_pydict() == TABLE
    assert mc.read_table(tmp_path / "t.npy").to_pydict() == {"x0": [1.5, 3], "x1": [2, 4]}


def test_arff():
    table = read(
        "% c\n@RELATION r\n@attribute 'a b' real\n@attribute s string\n@attribute class {0,1}\n"
        "@data\n1.5,'it\\'s, é',1 % c\n?,x,0,{2}\n{1 y}\n"
    )
    assert table.to_pydict() == {"a b": [1.5, None, 0], "s": ["it's, é", "x", "y"], "class": ["1", "0", "0"]}
    assert as_frame(table).classes == {"class"}


def test_elki():
    table, (X, labels) = mc.read_table(shared("elki/subspace-simple.csv")), elki_table("subspace-simple.csv")
    np.testing.assert_array_equal(np.column_stack(table.columns[:3]), X)
    assert table["x3"].to_pylist() == labels.tolist()
    assert as_frame(table).classes == {"x3"}


@pytest.mark.parametrize("name", ["(unknown)", "Bank of the Two Old Rivers", "* new"])
def test_a_last_name_with_no_values_is_no_footer(name):
    assert read(f"name,a,b,c\nAnn,1,2,3\nBo,4,5,6\n{name},,,\n")["name"].to_pylist() == ["Ann", "Bo", name]
