"""From bytes to rows: encodings, headers, quoting, nested fields, folders and mail."""

import csv
import json
import tracemalloc
from email.message import EmailMessage

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from kingdra_tf import InputError
from kingdra_tf.data import compact_columns
from kingdra_tf.data.cells import as_strings
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.data.inputs import Columns, read_input

BODY = "".join(f"{20 + row * 7 % 31},{row * 37 % 101}.5,{'ab'[row % 2]}\n" for row in range(30))
WAVES = "".join(f"s{row},0.{row * 7 % 9},0.{row * 5 % 7},0.{row % 4}\n" for row in range(30))
TEXTS = "".join(f"card {row} has not come{', sadly' * (row % 3 == 1)}\n" for row in range(30))


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **arguments):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_input(tmp_path / name, **arguments)

    return read


@pytest.mark.parametrize(
    ("cell", "encoding"),
    [
        ("£9.99", "utf-8"),
        ("ok 👍", "utf-8"),
        ("£9.99", "cp1252"),
        ("It’s €5", "cp1252"),
        ("Señor Ibáñez de Logroño", "cp1252"),
        ("Hôtel de la Forêt à Genève", "cp1252"),
        ("Grüße aus Köln", "cp1252"),
        ("Świętokrzyska Łąka", "cp1250"),
        ("Нижний Новгород", "cp1251"),
        ("我想修改收货地址", "gb18030"),
        ("住所を変更したいです", "cp932"),
        ("Київ 東京", "utf-16"),
    ],
)
def test_one_foreign_cell_among_plain_ones_is_as_written(cell, encoding, read):
    samples = read(f"age,score,note\n{BODY * 20}1,2,{cell}\n".encode(encoding))
    assert samples.values["note"].iloc[-1] == cell
    assert [encoding in note for note in samples.notes] == [True] * (encoding != "utf-8")


def test_encoding_can_be_named(read):
    greek = "city\nΑθήνα\nΠάτρα\n".encode("cp1253")
    assert read(greek, encoding="cp1253").values["city"].tolist() == ["Αθήνα", "Πάτρα"]
    with pytest.raises(InputError, match=r"not utf-8 text.*--encoding"):
        read(greek, encoding="utf-8")
    with pytest.raises(InputError, match="no encoding called 'greek9'"):
        read(greek, encoding="greek9")


@pytest.mark.parametrize(
    "top",
    [
        "age,score,plan\n",
        "Report,2024-03-01\nage,score,plan\n",
        "Survey\nExported by,Ann\nRows,30\n\nage,score,plan\n",
        "Person,Person,Account\nage,score,plan\n",
        "age,score,plan\nyears,points,\n",
        "age,score,plan\n(y),[%],(name)\n",
        "age,score,plan\n-,-,\n",
        "age, score, plan\n",
    ],
)
def test_every_data_row_is_read_and_only_those(top, read):
    table = read(top + BODY).values
    assert table.to_csv(index=False, lineterminator="\n") == "age,score,plan\n" + BODY


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        (BODY + BODY, ["column_1", "column_2", "column_3"], 60),
        ("sample,500,525,550\n" + WAVES, ["sample", "500", "525", "550"], 30),
        ("land,1999,2004,2020\n" + WAVES, ["land", "1999", "2004", "2020"], 30),
        (",0,1,2\n" + WAVES, ["column_1", "0", "1", "2"], 30),
        (WAVES, ["column_1", "column_2", "column_3", "column_4"], 30),
        ("age,score,plan\nn/a,n/a,a\n" + BODY, ["age", "score", "plan"], 31),
        ("age,score,plan\nunknown,3,a\n" + BODY, ["age", "score", "plan"], 31),
        ("age,score,plan\n" + BODY + "\nSource: a survey\n", ["age", "score", "plan"], 30),
        ("Made,2024-01-02\nname,x\n" + "ann,1\nbob,3\n" * 9, ["name", "x"], 18),
        ("text\n" + "yes\nno, not yet\nwell, no\n" * 9, ["text"], 27),
        ("price\n" + "0,5\n12,25\n" * 9, ["price"], 18),
        (
            "".join(f"{'ab'[n % 2]},see you at {n} then\n" for n in range(9)),
            ["column_1", "column_2"],
            9,
        ),
        (TEXTS, ["column_1"], 30),
        ("Hello, my card is lost\n" + TEXTS, ["column_1"], 31),
        ("我的银行卡丢了\n无法登录账户\n请给我退款吧\n", ["column_1"], 3),
        ("Customer feedback text\n" + TEXTS, ["Customer feedback text"], 30),
        ("What went wrong with your card?\n" + TEXTS, ["What went wrong with your card?"], 30),
        ("a,b,c\n" + WAVES, ["column_1", "a", "b", "c"], 30),
        ("a,b,c,d\n" + WAVES.replace("\n", ",\n"), ["a", "b", "c", "d"], 30),
        ("a,b,a\n" + BODY, ["a", "b", "a.1"], 30),
        ('text\none thing\n""\nanother thing\n', ["text"], 3),
    ],
    ids=lambda value: str(value)[:14],
)
def test_header_is_told_from_data(content, names, n_rows, read):
    table = read(content).values
    assert (list(table), len(table)) == (names, n_rows)


def test_a_first_text_that_the_flags_name_is_the_header(read):
    prompt = "Tell us what went wrong with your card"
    assert len(read(f"{prompt}\n{TEXTS}")) == 31
    assert read(f"{prompt}\n{TEXTS}", columns=Columns(text=prompt)).values == TEXTS.splitlines()


def test_a_separator_in_every_text_is_not_taken_for_row_names(read):
    with pytest.raises(InputError, match="has 3 cells, but the header has 2"):
        read("n,text\n" + "".join(f"{row},yes, card {row}\n" for row in range(30)))


def test_quotes_are_understood_wherever_they_first_appear(read):
    texts = [f"plain text number {row}" for row in range(1500)] + ['a "b"\nc\td']
    tabbed = pd.DataFrame({"n": range(1501), "text": texts}).to_csv(sep="\t", index=False)
    assert read(tabbed, "t.tsv").values["text"].tolist() == texts
    bare = read('n\ttext\n1\t"So" he said\n2\t5" nail\n', "t.tsv")
    assert bare.values["text"].tolist() == ['"So" he said', '5" nail']
    padded = read('n, text\n1, "one, two"\n2, "three, four"\n')
    assert padded.values["text"].tolist() == ["one, two", "three, four"]
    escaped = read('n,text\n1,"say \\"hi\\", C:\\temp"\n2,"x"\n')
    assert escaped.values["text"].tolist() == ['say "hi", C:\\temp', "x"]


@settings(max_examples=60)
@given(
    st.lists(st.text("ab ,;|\t\"\\\n'é£", max_size=8), min_size=3, max_size=8),
    st.sampled_from(",;\t"),
)
def test_what_pandas_writes_is_read_back(tmp_path_factory, cells, separator):
    path, texts = tmp_path_factory.getbasetemp() / "round.csv", [f"x{cell}" for cell in cells]
    table = pd.DataFrame({"n": range(len(texts)), "text": texts, "score": 0.5})
    table.to_csv(path, sep=separator, index=False)
    assert read_input(path).values["text"].tolist() == texts


def test_wide_table_of_counts_keeps_every_cell(read, monkeypatch):
    monkeypatch.setattr(compact_columns, "STRIP_CELLS", 120)
    cells = np.random.default_rng(0).integers(12, size=(70, 120)).astype(str)
    cells[65, 3], cells[2, 5], cells[30, 7] = "007", "", "70000"
    table = read(pd.DataFrame(cells).add_prefix("g").to_csv(index=False)).values
    assert [as_strings(table[name]) for name in table] == cells.T.tolist()


def test_csv_takes_a_few_times_its_size_and_leaves_the_field_limit(tmp_path):
    rows = np.random.default_rng(0).normal(size=(8000, 20))
    np.savetxt(path := tmp_path / "t.csv", rows, "%.5f", ",")
    limit, before = csv.field_size_limit(), pa.total_allocated_bytes()
    tracemalloc.start()
    samples = read_input(path)
    peak = tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes() - before
    tracemalloc.stop()
    assert (len(samples), csv.field_size_limit()) == (8000, limit)
    assert peak < 4 * path.stat().st_size


def test_nested_fields_are_columns_and_long_ids_stay_exact(read, tmp_path):
    records = [{"id": 2**62 + 1, "user": {"age": 30}}, {"id": None, "user": {"age": 41}}]
    parquet.write_table(pa.Table.from_pylist(records), tmp_path / "t.parquet")
    for samples in (
        read("\n".join(map(json.dumps, records)), "t.jsonl", columns=Columns(id="id")),
        read_input(tmp_path / "t.parquet", Columns(id="id")),
    ):
        assert samples.ids == ["4611686018427387905", ""]
        assert samples.values.to_dict("list") == {"user.age": [30, 41]}


def test_links_are_followed_once_and_unreadable_files_are_named(tmp_path):
    top, outside = tmp_path / "top", tmp_path / "outside"
    for folder in (top / "real", outside):
        folder.mkdir(parents=True)
        (folder / "a.txt").write_text(folder.name)
    links = {"linked": outside, "again": top / "real", "up": tmp_path, "gone.txt": tmp_path / "no"}
    for name, target in links.items():
        (top / name).symlink_to(target)
    (outside / "loop").symlink_to(outside)
    (top / "binary.txt").write_bytes(bytes(range(256)))
    samples = read_input(top)
    assert dict(zip(samples.ids, samples.values, strict=True)) == {
        "binary.txt": "",
        "gone.txt": "",
        "linked/a.txt": "outside",
        "real/a.txt": "real",
    }
    assert samples.notes == ["2 file(s) could not be read as text: binary.txt, gone.txt."]
    assert (samples.source, samples.files[0]) == ("top", top / "binary.txt")
    assert as_samples(samples.files).values == samples.values


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("Où est mon colis ?", {"cte": "base64"}),
        ("Où est mon colis ?", {"cte": "quoted-printable", "charset": "latin-1"}),
        ("<style>p {}</style><p>O&ugrave; est <b>mon</b> colis ?</p>", {"subtype": "html"}),
    ],
)
def test_mail_is_its_subject_and_decoded_body(body, options, read):
    message = EmailMessage()
    message["From"], message["Subject"] = "ann@shop.example", "Commande égarée"
    message.set_content(body, **options)
    message.add_attachment(b"\x89PNG", maintype="image", subtype="png")
    assert read(bytes(message), "m.eml").values == ["Commande égarée\n\nOù est mon colis ?"]
