"""Each column's kind and style: decided once, and the same in any container."""

import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from kingdra_tf import InputError
from kingdra_tf.data.column import Column
from kingdra_tf.data.in_memory import as_samples, known_rows
from kingdra_tf.data.inputs import Columns, read_input
from kingdra_tf.data.schema import apply_schema, explain, infer_schema

NAN, DAY = np.nan, 86_400
ROWS = range(60)
RNG = np.random.default_rng(0)
SCORES, VECTORS = RNG.normal(size=60), RNG.normal(size=(60, 5)).astype(np.float32)
NOTES = [f"it broke again on day {row}" for row in ROWS]
GIVEN, FAMILY = (
    ["Ann", "Raj", "Li", "Omar", "Eva", "Tom"],
    ["Poe", "Kim", "Diaz", "Roy", "Fox", "Ali", "Lee", "Ito", "Day", "Ng"],
)


def fitted(cells, name="x"):
    """The column as a saved model would give it back."""
    column = infer_schema(as_samples(pd.DataFrame({name: cells, "other": range(len(cells))})))[0]
    return Column(**json.loads(json.dumps(asdict(column))))


def typed(samples):
    return apply_schema(samples, infer_schema(samples))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "$12", "n/a", "(3)"], [1234.5, 12, NAN, -3]),
        (["1.234,5", "0,25", "7 %", "1\u00a0000,5"], [1234.5, 0.25, 7, 1000.5]),
        (["1,200", "950"], [1200, 950]),
        (["1.200", "0.5", "1e-3"], [1.2, 0.5, 0.001]),
        (["214.220", "950", "1.682", "700"], [214220, 950, 1682, 700]),
        (["#DIV/0!", "<NA>", "#VALUE!", "2", "3"], [NAN, NAN, NAN, 2, 3]),
        (["70.1 kg", "65kg", "80"], [70.1, 65, 80]),
        (["₹1,50,000", "R$ 3.5", "7 EUR", "CHF 1'200", "$1.5k"], [150000, 3.5, 7, 1200, 1500]),
        (["36:00:10", "0:30", "1 day, 0:00:01"], [129610, 1800, DAY + 1]),
        (["1", "", "1", ""], [1, 0, 1, 0]),
        (["unknown"] * 9 + [f"{n}.5" for n in range(10)], [NAN] * 9 + [n + 0.5 for n in range(10)]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    column = fitted(cells)
    assert column.kind == "number"
    np.testing.assert_array_equal(column.read(pd.Series(cells)), expected)


@pytest.mark.parametrize("cells", [["1,200", "5400"], ["1.200", "950"]])
def test_ambiguous_mark_is_not_guessed(cells):
    with pytest.raises(InputError, match=f"'{cells[0]}' could mark thousands or decimals"):
        fitted(cells)


def test_number_style_comes_from_the_fit_and_not_from_the_batch():
    comma, point = fitted(["0,5", "2,75"]), fitted(["0.5", "2.75"])
    for batch in (["1,250"], ["1,250", "3,5"], ["1,250", "1,000,000", "2.5"]):
        assert (comma.read(pd.Series(batch))[0], point.read(pd.Series(batch))[0]) == (1.25, 1250)
    assert comma.read(pd.Series([1.125, "1.125"])).tolist() == [1.125, 1125]
    assert explain([comma]) == "As number: x (decimal comma)."
    with pytest.raises(InputError, match="must hold numbers; got 'tall'"):
        comma.read(pd.Series(["tall"]))


def test_column_without_a_stored_style_still_reads():
    column = Column("x", "number", "feature")
    assert column.read(pd.Series(["1,5", "1.000,25"])).tolist() == [1.5, 1000.25]
    assert column.read(pd.Series(["True", "False"])).tolist() == [1, 0]


@given(
    st.lists(st.lists(st.sampled_from([*"-$.,%€ e07", "12", "345"]), max_size=6).map("".join)),
    st.sampled_from(".,"),
)
def test_reading_numbers_in_bulk_equals_reading_each_cell(cells, mark):
    column = Column("x", "number", "description", {"decimal": mark})
    alone = [column.read(pd.Series([cell], dtype=object))[0] for cell in cells]
    np.testing.assert_array_equal(column.read(pd.Series(cells, dtype="str")), alone)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y"),
        *("%B %d, %Y", "%a, %d %b %Y %H:%M:%S GMT", "%b %d %Y %I:%M%p", "%Y-%m-%dT01:00:00+01:00"),
    ],
)
def test_dates_are_points_in_time_in_the_order_seen_at_fit(form):
    days = pd.date_range("2024-03-04", periods=20)
    cells = pd.Series(days.strftime(form))
    column, expected = fitted(cells), (19_786 + np.arange(20)) * DAY
    assert (column.kind, column.role) == ("date", "feature")
    for written in (cells, pd.Series(days), pd.Series(days.astype(str))):
        assert column.read(written).tolist() == expected.tolist()
    assert column.read(cells[:1]).tolist() == [expected[0]]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("n", list(ROWS), "id"),
        ("Unnamed: 0", [row**2 for row in ROWS], "id"),
        ("CUSTOMERID", [row**3 for row in ROWS], "id"),
        ("ref", [f"{row**3:07}" for row in ROWS], "id"),
        ("call", [f"555 {100 + row} 01{row:02}" for row in ROWS], "id"),
        ("order", [f"A{row}" for row in ROWS], "id"),
        ("zip", [10001, 94103, 60601] * 20, "category"),
        ("storeId", [1, 2, 30] * 20, "category"),
        ("size", ["S", "m ", "M", "L"] * 15, "category"),
        ("version", ["1.2.10", "1.3.11"] * 30, "category"),
        ("who", [f"{a} J. {b}" for a in GIVEN for b in FAMILY], "name"),
        ("note", NOTES, "text"),
        ("amount_paid", [row**2 for row in ROWS], "number"),
        ("account_balance", [row**2 for row in ROWS], "number"),
        ("uv_index", [1, 4, 9] * 20, "number"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_codes_and_names_are_neither_amounts_nor_prose(name, cells, kind):
    column = infer_schema(as_samples(pd.DataFrame({name: cells, "score": SCORES})))[0]
    assert (column.kind, column.role == "feature") == (kind, kind not in ("id", "name"))


def test_short_texts_are_text_when_there_is_nothing_else():
    titles = ["Web Developer", "Head Chef", "Night Nurse"] * 20
    assert typed(as_samples(pd.DataFrame({"id": ROWS, "job": titles}))).values == titles


def test_every_container_gives_the_same_columns(tmp_path):
    table = pd.DataFrame(
        {
            "score": np.where(np.arange(60) == 7, NAN, SCORES.round(3)),
            "active": [True, False, False] * 20,
            "zip": [2134, 94103, NAN] * 20,
            "day": pd.date_range("2024-01-01", periods=60),
            "note": NOTES,
        }
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    table.to_parquet(tmp_path / "t.parquet")
    table.to_excel(tmp_path / "t.xlsx", index=False)
    table.to_json(tmp_path / "t.jsonl", orient="records", lines=True, date_format="iso")
    containers = [as_samples(table), *map(read_input, tmp_path.iterdir())]
    expected = typed(containers[0]).values
    for schema in map(infer_schema, containers):
        for samples in (*containers, as_samples(table.values)):
            pd.testing.assert_frame_equal(apply_schema(samples, schema).values, expected)


def test_table_of_numbers_keeps_its_columns_and_stands_for_the_array():
    counts = RNG.poisson(0.02, size=(60, 300))
    samples = as_samples(pd.DataFrame(counts).add_prefix("gene"))
    schema = infer_schema(samples)
    for same in (samples, as_samples(counts)):
        np.testing.assert_array_equal(apply_schema(same, schema).values, counts)
    np.testing.assert_array_equal(apply_schema(samples, []).values, counts)
    with pytest.raises(InputError, match=r"takes 300 columns .* got 299"):
        apply_schema(as_samples(counts[:, 1:]), schema)


def test_describing_column_may_be_absent_later():
    table = pd.DataFrame({"score": SCORES, "note": NOTES})
    score, note = infer_schema(as_samples(table))
    schema = [replace(score, role="description"), note]
    assert list(apply_schema(as_samples(table), schema).shown) == ["score", "note"]
    for later in (table[["note"]], NOTES):
        samples = apply_schema(as_samples(later), schema)
        assert (samples.values, samples.schema) == (NOTES, (note,))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
@pytest.mark.parametrize("columns", [Columns(), Columns(vector="emb")], ids=["found", "named"])
def test_vector_column_is_the_array_and_the_text_beside_it_describes(suffix, columns, tmp_path):
    table, path = pd.DataFrame({"pay": SCORES, "emb": list(VECTORS), "note": NOTES}), tmp_path / "t"
    table.to_csv(path.with_suffix(".csv"), index=False)
    table.to_parquet(path.with_suffix(".parquet"))
    table.to_json(path.with_suffix(".jsonl"), orient="records", lines=True)
    samples = typed(read_input(path.with_suffix(f".{suffix}"), columns))
    np.testing.assert_allclose(samples.values, VECTORS, atol=1e-6)
    assert (samples.kind, list(samples.shown), list(samples.original)) == (
        "vectors",
        ["note"],
        list(table),
    )
    assert Column("note", "text", "description") in samples.schema
    assert apply_schema(as_samples(VECTORS), samples.schema).kind == "vectors"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"a": list(VECTORS), "b": list(VECTORS)}, "Pick one with --vector_column"),
        ({"a": [*VECTORS[:59], VECTORS[0, :4]]}, "Row 59 .* has 4 numbers"),
        ({"a": [*VECTORS[:59], None]}, "Row 59 .* must be a list of numbers"),
    ],
)
def test_bad_vectors_are_explained(table, message):
    with pytest.raises(InputError, match=message):
        typed(as_samples(pd.DataFrame(table)))


def test_described_columns_are_shown_and_left_out_ones_are_not(tmp_path):
    table = pd.DataFrame({"a": SCORES, "b": SCORES**2, "note": NOTES, "secret": SCORES + 1})
    table.to_csv(path := tmp_path / "t.csv", index=False)
    samples = typed(read_input(path, Columns(features=["a", "b"], describe=["note"])))
    assert (list(samples.values), list(samples.shown)) == (["a", "b"], ["a", "b", "note"])
    assert "secret" not in repr(samples.schema)
    with pytest.raises(InputError, match="cannot both"):
        read_input(path, Columns(features=["a"], describe=["a"]))
    with pytest.raises(InputError, match="must have 60 rows"):
        as_samples(VECTORS, NOTES[:5])


def test_digest_covers_descriptions_and_every_number_in_a_list():
    long = np.zeros((2, 2000))
    changed = long + (np.arange(2000) == 1000) * 1e-12
    inputs = [
        *(as_samples(pd.DataFrame({"v": list(rows)})) for rows in (long, changed)),
        *(as_samples(long, describe) for describe in (None, ["a", "b"], ["a", "c"])),
    ]
    assert len({samples.digest() for samples in inputs + inputs}) == 5


@pytest.mark.parametrize("drop_remainder", [True, False])
def test_batched_vectors_are_rows_and_unbatched_images_stay_images(drop_remainder):
    batches = tf.data.Dataset.from_tensor_slices(VECTORS).batch(20, drop_remainder).prefetch(1)
    np.testing.assert_array_equal(as_samples(batches).values, VECTORS)
    images = tf.data.Dataset.from_tensor_slices(np.zeros((4, 20, 5), np.uint8))
    for same in (images, images.batch(2, drop_remainder), images.batch(2).unbatch()):
        assert as_samples(same).describe() == "4 images"


def test_arrays_with_three_axes():
    np.testing.assert_array_equal(as_samples(VECTORS[:, None]).values, VECTORS)
    with pytest.raises(InputError, match=r"X\.reshape\(len\(X\), -1\)"):
        as_samples(VECTORS.reshape(10, 6, 5))


def test_series_of_known_labels_is_aligned_by_index():
    table = pd.DataFrame({"label": ["a", None, "b"]}, index=[2, 0, 1])
    for data in (table, table.values):
        assert known_rows(table["label"], data) == {0: "a", 2: "b"}
    assert known_rows(pd.Series({1: "b", 2: "a"}), table) == {0: "a", 2: "b"}
    with pytest.raises(InputError, match="7 matches 0"):
        known_rows(pd.Series({7: "a"}), table)
