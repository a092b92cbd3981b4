import gzip
import io

import numpy as np
import pandas as pd
import pillow_heif
import pytest
from PIL import Image
from scipy import sparse

from kingdra_tf import InputError
from kingdra_tf.data.cells import as_strings
from kingdra_tf.data.inputs import Columns, read_input, read_known_labels
from kingdra_tf.data.schema import apply_schema, infer_schema

TABLE = pd.DataFrame(
    {
        "id": ["00123", "123", "x"],
        "body": ["None", 'Say "olá", then go', "two\nlines; très bien"],
        "price": [1.5, 2000.25, 3.0],
    }
)
CSV = TABLE.to_csv(index=False)
RECORDS = TABLE.to_json(orient="records")
WRITERS = {
    "plain.csv": lambda path: path.write_text(CSV),
    "excel.CSV": lambda path: path.write_bytes(CSV.encode("utf-8-sig")),
    "wide.csv": lambda path: path.write_bytes(CSV.encode("utf-16")),
    "title.csv": lambda path: path.write_text(
        "Sales report,,\n\n" + CSV + "Total,,2004.75\n,,\n\n"
    ),
    "capitals.csv": lambda path: path.write_text(CSV.replace("id,body", "ID, Body ")),
    "european.csv": lambda path: TABLE.to_csv(path, sep=";", decimal=",", index=False),
    "packed.csv.gz": lambda path: TABLE.to_csv(path, index=False),
    "tabs.tsv": lambda path: TABLE.to_csv(path, sep="\t", index=False),
    "book.xlsx": lambda path: TABLE.to_excel(path, index=False, startrow=2, startcol=1),
    "table.parquet": lambda path: TABLE.to_parquet(path),
    "array.json": lambda path: TABLE.to_json(path, orient="records", indent=1),
    "columns.json": lambda path: TABLE.to_json(path),
    "split.json": lambda path: TABLE.to_json(path, orient="split"),
    "wrapped.json": lambda path: path.write_text(f'{{"n": 3, "rows": {RECORDS}}}'),
    "fenced.csv": lambda path: path.write_text(f"```csv\n{CSV}```\n"),
    "declared.csv": lambda path: path.write_text("sep=;\n" + TABLE.to_csv(sep=";", index=False)),
    "backslashes.csv": lambda path: path.write_text(CSV.replace('""olá""', '\\"olá\\"')),
    "lines.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_way_of_saving_a_table_reads_the_same(name, tmp_path):
    WRITERS[name](tmp_path / name)
    samples = read_input(tmp_path / name, Columns(id="id"))
    assert samples.ids == ["00123", "123", "x"]
    assert as_strings(samples.values.iloc[:, 0]) == TABLE["body"].tolist()
    assert (
        apply_schema(samples, infer_schema(samples)).values["price"].tolist()
        == TABLE["price"].tolist()
    )


def test_label_column_is_never_an_input(tmp_path):
    (tmp_path / "t.csv").write_text(CSV)
    samples = read_input(tmp_path / "t.csv", Columns(label="price"))
    assert (list(samples.values), samples.labels.tolist()) == (
        ["id", "body"],
        ["1.5", "2000.25", "3.0"],
    )
    with pytest.raises(InputError, match="cannot be an input"):
        read_input(tmp_path / "t.csv", Columns(features=["price"], label="price"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "has 0"),
        ("t.csv", b"a,b\n", "has 0"),
        ("t.csv", b"a,b\n1,2\n3,4\n5,6,7\n", "Row 4 .* has 3 cells"),
        ("t.csv", b'a,b\n1,"open\n3,4\n', "unbalanced quote"),
        ("t.csv.gz", gzip.compress(b"a,b\n" * 99)[:12] + b"junk" * 9, "cannot be read"),
        ("t.csv", bytes(range(256)), "binary data"),
        ("t.json", b'[{"a": 1},\n{"a"]', "Line 2 .* not valid JSON"),
        ("t.json", b"[" * 100_000, "cannot be read"),
        ("t.jsonl", b'{"a": 1}\n[1]\n', "Line 2"),
        ("t.npy", b"junk", "cannot be read"),
        ("t.xlsx", b"junk", "cannot be read"),
        ("t.parquet", b"junk", "cannot be read"),
        ("t.pdf", b"junk", "must be a folder"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_file_is_explained(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_input(tmp_path / name)


def test_numbers_without_a_header_keep_their_first_row(tmp_path):
    np.savetxt(tmp_path / "t.csv", [[0.5, 2], [3, 4]], delimiter=",")
    assert len(read_input(tmp_path / "t.csv")) == 2


def test_arrays(tmp_path):
    rows = np.arange(6.0).reshape(3, 2)
    np.save(tmp_path / "a.npy", rows)
    np.savez(tmp_path / "b.npz", x=rows, y=[5, 5, 7])
    sparse.save_npz(tmp_path / "c.npz", sparse.csc_matrix(rows))
    np.testing.assert_array_equal(read_input(tmp_path / "a.npy").values, rows)
    assert read_input(tmp_path / "b.npz", Columns(label="y")).labels.tolist() == ["5", "5", "7"]
    np.testing.assert_array_equal(read_input(tmp_path / "c.npz").values.toarray(), rows)


def test_texts_by_line_and_by_file(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.txt").write_bytes(b"one\r\n\r\ntwo\r\n")
    (tmp_path / "sub" / "b.MD").write_text("three")
    lines, files = read_input(tmp_path / "a.txt"), read_input(tmp_path)
    assert (lines.ids, lines.values) == (["1", "3"], ["one", "two"])
    assert (files.ids, files.values[1]) == (["a.txt", "sub/b.MD"], "three")


def test_images_of_every_sort_load_upright(tmp_path):
    grey = np.zeros((40, 60), np.uint8)
    grey[:20, :30] = 255
    image, turned = Image.fromarray(grey), Image.Exif()
    turned[0x0112] = 6
    image.save(tmp_path / "grey.JPG")
    image.convert("CMYK").save(tmp_path / "cmyk.jpeg")
    image.convert("RGB").save(tmp_path / "web.webp")
    pillow_heif.from_pillow(image.convert("RGB")).save(tmp_path / "phone.heic")
    image.rotate(90, expand=True).save(tmp_path / "turned.jpg", exif=turned)
    Image.fromarray(grey.astype(np.uint16) * 200).save(tmp_path / "deep.png")
    Image.fromarray(np.dstack([0 * grey] * 3 + [255 - grey])).save(tmp_path / "alpha.png")
    for name in (".DS_Store", "._grey.JPG", "notes.txt"):
        (tmp_path / name).write_text("junk")
    samples = read_input(tmp_path)
    assert (len(samples), samples.notes) == (7, ["Skipped files: 1 .txt, 2 hidden."])
    for row in range(7):
        assert np.abs(samples.values.load(row).mean(axis=2) - grey).mean() < 5, samples.ids[row]


def test_truncated_image_is_unreadable(tmp_path):
    buffer = io.BytesIO()
    Image.effect_noise((64, 64), 50).save(buffer, "JPEG")
    (tmp_path / "cut.jpg").write_bytes(buffer.getvalue()[:900])
    assert read_input(tmp_path).values.load(0) is None


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("0123,a", "'0123' matches 0 rows"),
        ("123,a\n123,a", "'123' is given twice"),
        ("123,a\n123,b", "as 'a' and 'b'"),
        ("x,a\n123,", "empty label"),
    ],
)
def test_known_labels_are_checked(lines, message, tmp_path):
    (tmp_path / "t.csv").write_text(CSV)
    samples, path = read_input(tmp_path / "t.csv", Columns(id="id")), tmp_path / "known.csv"
    path.write_text("id,label\n123,b\n00123,a\n")
    assert read_known_labels(path, samples) == {0: "a", 1: "b"}
    path.write_text(f"id,label\n{lines}\n")
    with pytest.raises(InputError, match=message):
        read_known_labels(path, samples)
