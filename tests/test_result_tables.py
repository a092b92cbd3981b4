"""`assignments.csv`, `clusters.csv`, `changes.csv` and `--write_table`."""

import csv
import datetime
import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from kingdra_tf.data.column import Column
from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.model.cluster_table import cluster_table
from kingdra_tf.outputs import assignments, cluster_tables, user_table, workbook
from kingdra_tf.outputs.delimited import escape_formula
from tests.results_by_hand import assignment_of, level, summary_of

WRITTEN = {
    "id": ["00123", "123", "7"],
    "long": ["1234567890123456789", "5", ""],
    "Name": ["Zoë", "=1+1", "<r><t>x</t></r>"],
    "price": ["1.50", "-0.30000000000000004", ""],
    "day": ["2024-02-29", "", "2025-01-01"],
    "thousands": ["214.224", "950", "1.000"],
}


def rows_of(path, encoding="utf-8", **dialect):
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.reader(file, **dialect))


def written(path, table=None):
    table = pd.DataFrame(WRITTEN, dtype="str") if table is None else table
    samples = Samples("texts", ["a"] * len(table), original=table)
    summary = summary_of(level(["@one", "two"]), schema=[Column("price", "number", "feature")])
    user_table.check(path, samples)
    user_table.write(path, assignment_of(samples, [0, 1, -1][: len(table)]), summary)
    return path


@pytest.mark.parametrize("text", ["=A1", "+A1", "-1+1", "@x", " =1", "\t1", "-2+cmd|x", "-1\n=2"])
def test_formulas_are_escaped(text):
    assert escape_formula(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1", "-1,234.50", "-1 234,5 €", "-$3", "+5%", "-1e-05", "-", ""])
def test_signed_amounts_stay_as_written(text):
    assert escape_formula(text) == text


def test_assignments_gain_outlier_and_levels_after_the_label(tmp_path):
    samples = Samples("texts", ["a", "b", ""], ["007", "=x", "c"], np.array(["p", None, "q"]))
    assignment = assignment_of(samples, [2, 0, -1], [[1, 2], [0, 0], [-1, -1]])
    assignments.write(tmp_path / "a.csv", assignment, ["=zero", "retired", "two"])
    assert (tmp_path / "a.csv").read_text().splitlines() == [
        "row,id,cluster,name,confidence,label,outlier,level_1,level_2",
        "0,007,2,two,0.900000,p,0,1,2",
        "1,'=x,0,'=zero,0.900000,,1,0,0",
        "2,c,-1,,0.900000,q,0,-1,-1",
    ]


def test_clusters_have_every_coarser_parent_and_no_retired_number(tmp_path):
    levels = level("AB"), level("cde", [1, 0, 1]), level("=ghi", [2, -1, 1, 0]), level("j", [0])
    changes = [{"status": "gone", "cluster": 1, "name": "=g", "size_before": 4, "size": 0}]
    summary = summary_of(*levels, answer_level=2, retired=[1], changes=changes)
    assert cluster_table(summary)["size"].tolist() == [10, 10, 10]
    cluster_tables.write(tmp_path, summary, assignment_of(Samples("texts", "abc"), [2, 2, -1]))
    assert (tmp_path / "clusters.csv").read_text().splitlines() == [
        "cluster,name,size,quality,level_1,level_1_name,level_2,level_2_name,description",
        "0,'=,0,0.5,1,B,2,e,'=; more",
        "2,h,2,0.5,0,A,1,d,h; more",
        "3,i,0,0.5,1,B,0,c,i; more",
    ]
    assert (tmp_path / "changes.csv").read_text().splitlines() == [
        "cluster,name,size_before,size,status",
        "1,'=g,4,0,gone",
    ]


@pytest.mark.parametrize(("name", "delimiter"), [("t.csv", ","), ("t.TSV", "\t")])
def test_delimited_tables_keep_cells_and_the_users_own_columns(tmp_path, name, delimiter):
    path = written(tmp_path / name)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    header, *rows = rows_of(path, "utf-8-sig", delimiter=delimiter)
    assert header == [*WRITTEN, "cluster", "kingdra_name", "confidence", "outlier", "level_1"]
    columns = dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
    assert columns.pop("Name") == ["Zoë", "'=1+1", "<r><t>x</t></r>"]
    assert all(columns[name] == cells for name, cells in WRITTEN.items() if name != "Name")
    assert (columns["kingdra_name"], columns["cluster"]) == (["'@one", "two", ""], ["0", "1", "-1"])


def test_a_workbook_has_numbers_and_dates_where_nothing_is_lost(tmp_path):
    sheet = openpyxl.load_workbook(written(tmp_path / "t.xlsx")).active
    columns = {cells[0].value: [cell.value for cell in cells[1:]] for cells in sheet.columns}
    assert all(cell.data_type != "f" for row in sheet for cell in row)
    assert all(columns[name] == WRITTEN[name] for name in ("id", "Name", "thousands"))
    assert columns["long"] == ["1234567890123456789", "5", None]
    assert columns["price"] == [1.5, -0.30000000000000004, None]
    assert sheet["D2"].number_format == "0.00"
    assert columns["day"][0] == datetime.datetime(2024, 2, 29)
    assert (columns["cluster"], columns["confidence"]) == ([0, 1, -1], [0.9] * 3)


def test_a_workbooks_own_types_come_back(tmp_path):
    cells = {
        "ok": [True, False, None],
        "x": [1.125, 2, None],
        "at": [datetime.datetime(2024, 1, 1, 9)] * 3,
    }
    sheet = openpyxl.load_workbook(
        written(tmp_path / "t.xlsx", pd.DataFrame(cells, dtype=object))
    ).active
    assert [[cell.value for cell in column[1:]] for column in sheet["A:C"]] == [*cells.values()]
    assert [cell.data_type for cell in sheet[2][:3]] == ["b", "n", "d"]


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
@settings(max_examples=25)
@given(st.text(st.characters(exclude_categories=["Cs"], max_codepoint=0x2FFF), max_size=8))
def test_any_text_survives_a_workbook(tmp_path_factory, text):
    path = written(tmp_path_factory.mktemp("x") / "t.xlsx", pd.DataFrame({"t": [f"={text}."]}))
    assert pd.read_excel(path, engine="calamine")["t"][0] == f"={text}."


@pytest.mark.parametrize("name", ["t.parquet", "t.jsonl", "t.json"])
def test_typed_formats_keep_types_and_make_numbers_of_number_columns(tmp_path, name):
    table = pd.DataFrame(WRITTEN, dtype="str").assign(
        exact=pd.array([2**62 + 1, None, 3], pd.ArrowDtype(pa.int64())),
        vector=[np.array([1.0, 2.0])] * 3,
        mixed=[1, "a", None],
    )
    path = written(tmp_path / name, table)
    if name == "t.parquet":
        records = parquet.read_table(path).to_pylist()
    else:
        text = path.read_text()
        records = json.loads(text) if name == "t.json" else [*map(json.loads, text.splitlines())]
    columns = {key: [record[key] for record in records] for key in records[0]}
    assert all(columns[key] == cells for key, cells in WRITTEN.items() if key != "price")
    assert columns["price"] == [1.5, -0.30000000000000004, None]
    assert columns["exact"] == [2**62 + 1, None, 3]
    assert (columns["vector"][0], columns["mixed"][1:]) == ([1.0, 2.0], ["a", None])
    assert columns["kingdra_name"] == ["@one", "two", ""]


@pytest.mark.parametrize(
    ("samples", "start"),
    [
        (Samples("texts", ["hello"], ["1"]), {"id": "1", "text": "hello"}),
        (Samples("texts", ["hello"], ["a/b.txt"], files=["a/b.txt"]), {"file": "a/b.txt"}),
        (Samples("vectors", np.full((1, 1), 0.1, np.float32)), {"id": "0", "column_0": "0.1"}),
    ],
)
def test_inputs_that_are_not_tables(tmp_path, samples, start):
    user_table.write(tmp_path / "t.csv.gz", assignment_of(samples, [0]), summary_of(level("a")))
    first = pd.read_csv(tmp_path / "t.csv.gz", dtype=str).iloc[0]
    assert list(first.items())[: len(start) + 1] == [*start.items(), ("cluster", "0")]


def test_what_cannot_be_written_whole_is_refused_early(tmp_path, monkeypatch):
    samples = Samples("texts", ["a", "b" * 40_000])
    (tmp_path / "mine.csv").write_text("mine")
    refusals = {
        "mine.csv": "exists",
        "mine.csv/t.csv": "not a folder",
        "t.xls": "must end in",
        "t.xlsx.gz": "must end in",
        "t.xlsx": "32,767 characters; column 'text' has one of 40,000",
    }
    for name, message in refusals.items():
        with pytest.raises(InputError, match=message):
            user_table.check(tmp_path / name, samples)
    monkeypatch.setattr(workbook, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="at most 1 rows; got 2"):
        user_table.check(tmp_path / "t.xlsx", samples)
    with pytest.raises(InputError, match="exists"):
        user_table.write(
            tmp_path / "mine.csv", assignment_of(samples, [0, 0]), summary_of(level("a"))
        )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
