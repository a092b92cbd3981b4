import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from kingdra_tf import InputError
from kingdra_tf.cli import run_folder
from kingdra_tf.outputs.assignments import escape_formula
from tests.helpers import command, python, results, shapes, texts

QUICK = "--members=2", "--rounds=1"


@pytest.fixture(scope="module")
def folder_run(tmp_path_factory):
    root = tmp_path_factory.mktemp("run")
    (root / "in").mkdir()
    for row, pixels in enumerate(shapes(90)[0]):
        Image.fromarray(pixels).save(root / "in" / f"{row:02}.png")
    (root / "in" / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    (root / "in" / "notes.txt").write_text("not an image")
    flags = f"--input={root / 'in'}", *QUICK
    process = command(*flags, f"--output_dir={root / 'out'}")
    assert process.returncode == 0, process.stderr
    return root, flags, process


def test_folder_of_images_with_unknown_k(folder_run):
    root, _, process = folder_run
    table, figures = results(root / "out")
    assert list(table)[:5] == ["row", "id", "cluster", "name", "confidence"]
    assert table["id"].tolist() == [f"{row:02}.png" for row in range(90)] + ["cut.jpg"]
    assert table["cluster"].tolist() == table["cluster"][:3].tolist() * 30 + [-1]
    assert (figures["n_samples"], figures["n_clusters"], figures["settings"]["members"]) == (
        91,
        3,
        2,
    )
    assert len(np.load(root / "out" / "embeddings.npy")) == 91
    assert "Skipped files: 1 .txt" in process.stdout
    assert "cluster -1: cut.jpg" in process.stdout
    assert all(
        line.startswith(("Encoding", "Training")) for line in process.stderr.splitlines() if line
    )


def test_same_seed_in_another_process_gives_the_same_file(folder_run):
    root, flags, _ = folder_run
    command(*flags, f"--output_dir={root / 'again'}")
    assert (root / "again/assignments.csv").read_text() == (
        root / "out/assignments.csv"
    ).read_text()


def test_saved_model_assigns_one_new_file(folder_run):
    root = folder_run[0]
    (root / "new").mkdir()
    shutil.copy(root / "in" / "07.png", root / "new")
    process = command(
        f"--input={root / 'new'}", f"--model={root / 'out/model'}", f"--output_dir={root / 'p'}"
    )
    assert process.returncode == 0, process.stderr
    assert results(root / "p")[0]["cluster"].tolist() == [results(root / "out")[0]["cluster"][7]]


def test_finished_run_is_reused_and_another_is_refused(folder_run):
    root, flags, _ = folder_run
    written = (root / "out/metrics.json").stat().st_mtime_ns
    exports = f"--write_table={root / 'mine.csv'}", f"--write_folders={root / 'sorted'}"
    assert "already finished" in command(*flags, *exports, f"--output_dir={root / 'out'}").stdout
    assert pd.read_csv(root / "mine.csv")["cluster"].equals(results(root / "out")[0]["cluster"])
    assert len(list((root / "sorted").glob("*/*.png"))) == 90
    other = command(*flags, "--seed=1", f"--output_dir={root / 'out'}")
    assert (other.returncode, "other data or settings" in other.stderr) == (2, True)
    assert (root / "out/metrics.json").stat().st_mtime_ns == written


def test_text_table_with_labels_known_labels_and_tensorboard(tmp_path):
    documents, labels = texts(150)
    ids = ["00123", "123", "=1+1", *(f"t{row}" for row in range(147))]
    pd.DataFrame({"key": ids, "body": documents, "truth": labels}).to_csv(
        tmp_path / "t.csv", index=False
    )
    (tmp_path / "known.csv").write_text("id,label\n00123,@mine\n")
    process = command(
        *(f"--input={tmp_path / 't.csv'}", f"--known_labels={tmp_path / 'known.csv'}"),
        *("--text_column=body", "--id_column=key", "--label_column=truth", "--encoder=lexical"),
        *(
            "--clusters=3",
            "--widths=32,32",
            "--loss=dot",
            "--reconstruction_weight=1",
            f"--output_dir={tmp_path / 'out'}",
            *QUICK,
        ),
    )
    assert process.returncode == 0, process.stderr
    table, figures = results(tmp_path / "out")
    assert table["id"][:3].tolist() == ["00123", "123", "'=1+1"]
    assert (table["name"][0], table["label"].tolist()) == ("'@mine", labels.tolist())
    assert (figures["accuracy"], figures["nmi"], figures["ari"]) == pytest.approx((1, 1, 1))
    tags = EventAccumulator(str(tmp_path / "out/tensorboard")).Reload().Tags()["tensors"]
    assert {
        *(
            "loss/reconstruction",
            "loss/dot",
            "loss/consistency",
            "loss/supervised",
            "cluster_sizes",
        ),
        *(
            "rounds/agreement",
            "rounds/pseudo_labels",
            "scores/accuracy",
            "scores/pseudo_label_accuracy",
        ),
    } <= set(tags)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "one of --input and --dataset"),
        (["--dataset=digits", "--cluster=3"], "Did you mean: clusters"),
        (["--dataset=digits", "--clusters=many"], "got 'many'"),
        (["--dataset=digits", "--rounds=-1"], "rounds must be at least 0"),
        (["--dataset=digits", "--recipe=paper"], "no recipe for this data"),
        (["--input=a", "--model=b", "--clusters=2"], "no effect with --model"),
        (["--input=a", "--edits=b"], "needs --previous"),
    ],
)
def test_mistake_gives_one_message_and_status_2(flags, message):
    process = command(*flags)
    assert (process.returncode, len(process.stderr.splitlines())) == (2, 1)
    assert message in process.stderr


def test_help_does_not_load_tensorflow():
    process = python("-X", "importtime", "-m", "kingdra_tf.main", "--help")
    assert "--known_labels" in process.stdout
    assert "tensorflow" not in process.stderr


def test_users_folder_and_a_busy_one_are_refused(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"), run_folder.claim(tmp_path, "a"):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
    busy = tmp_path / "out"
    with (
        run_folder.claim(busy, "a"),
        pytest.raises(InputError, match="Another run"),
        run_folder.claim(busy, "a"),
    ):
        pass


def test_refused_input_leaves_the_folder_free(tmp_path):
    with pytest.raises(InputError), run_folder.claim(tmp_path / "out", "a"):
        raise InputError("too few rows")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "quoted"), [("=A1", True), (" +A1", True), ("-2", False), ("a=b", False)]
)
def test_formulas_are_made_inert(text, quoted):
    assert escape_formula(text) == "'" * quoted + text
