"""What the command reuses, refuses and reports, without a fit."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pytest

from kingdra_tf import InputError, main
from kingdra_tf.cli import exports, run_folder
from kingdra_tf.cli.edits_file import read_edits
from kingdra_tf.data.inputs import Columns, read_input
from kingdra_tf.data.samples import Samples
from kingdra_tf.runtime import checkpoints
from kingdra_tf.runtime.checkpoints import CheckpointStore
from tests.helpers import ROOT, python

SAMPLES = Samples("texts", list("abcd"), ["T-1", "=2", "twin", "twin"])


@pytest.fixture
def request_for():
    def parse(*flags):
        main.FLAGS.unparse_flags()
        main.FLAGS(["kingdra", *flags])
        return main._request()

    yield parse
    main.FLAGS.unparse_flags()


def finish(folder):
    with run_folder.claim(folder, "a") as is_finished:
        if not is_finished:
            (folder / "model").mkdir(exist_ok=True)
            for name in ("assignments.csv", "model/weights"):
                (folder / name).write_text("made")
            run_folder.mark_finished(folder, "a")
    return is_finished


def test_run_is_reused_only_with_its_outputs_intact(tmp_path):
    assert (finish(tmp_path), finish(tmp_path)) == (False, True)
    (tmp_path / "mine.txt").write_text("mine")
    (tmp_path / "model/weights").unlink()
    assert (finish(tmp_path), finish(tmp_path)) == (False, True)
    (tmp_path / "assignments.csv").write_text("edited")
    with pytest.raises(InputError, match=r"assignments\.csv is not as the run left it"):
        finish(tmp_path)
    assert (tmp_path / "assignments.csv").read_text() == "edited"


def test_identity_covers_the_choice_of_columns_and_the_release(tmp_path, monkeypatch):
    (path := tmp_path / "t.csv").write_text("rank,x\n1,0.5\n2,0.7\n")
    assert read_input(path).digest() != read_input(path, Columns(features=["rank", "x"])).digest()
    before = run_folder.identity({})
    monkeypatch.setattr(run_folder, "release", lambda: "99")
    assert run_folder.identity({}) != before


def test_checkpoint_of_other_work_is_refused(tmp_path, monkeypatch):
    store = CheckpointStore(tmp_path)
    store.claim("unused")
    store.claim("a")
    store.write("start", {"rows": np.ones(2)})
    store.claim("a")
    with pytest.raises(InputError, match="other data or settings"):
        store.claim("b")
    monkeypatch.setattr(checkpoints, "release", lambda: "99")
    with pytest.raises(InputError, match="another release"):
        store.claim("a")
    assert store.read("start")["rows"].tolist() == [1, 1]


def test_moved_ids_become_rows(tmp_path):
    edits = {"rename": {"3": "Refunds"}, "move": {"'=2": 3, "T-1": 0}}
    (path := tmp_path / "edits.json").write_text(json.dumps(edits))
    assert read_edits(path, SAMPLES) == edits | {"move": {1: 3, 0: 0}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"move": {"T-9": 1}}', "'T-9' matches 0 rows"),
        ('{"move": {"twin": 1}}', "'twin' matches 2 rows"),
        ('{"move": {"T-1": 1, "T-1": 2}}', "'T-1' 2 times"),
        ('{"move": [1]}', "must be a JSON object"),
        ("{", "not valid JSON"),
    ],
)
def test_bad_edits_are_refused(content, message, tmp_path):
    (path := tmp_path / "edits.json").write_text(content)
    with pytest.raises(InputError, match=message):
        read_edits(path, SAMPLES)


def test_earlier_run_and_own_outputs_are_not_written_over(tmp_path, request_for):
    finish(old := tmp_path / "old")
    request = request_for("--input=a", f"--previous={old / 'model'}")
    exports.check(request, tmp_path / "new", SAMPLES)
    for folder in (old, old / "next"):
        with pytest.raises(InputError, match="outside the earlier run"):
            exports.check(request, folder, SAMPLES)
    request = request_for("--input=a", f"--write_table={tmp_path / 'assignments.csv'}")
    with pytest.raises(InputError, match="own outputs"):
        exports.check(request, tmp_path, SAMPLES)


def test_edit_command_refits_the_same_input_into_a_new_folder(tmp_path, request_for):
    (tmp_path / "out-edited").mkdir()
    same = ["--input=Ann's $file.csv", "--columns=a b,c", "--noshuffle"]
    request = request_for(*same, "--clusters=4", "--write_table=t.csv")
    words = shlex.split(request.edit_command(tmp_path / "out"))
    assert {word for word in words if word.startswith("--")} == {
        *same,
        f"--previous={tmp_path / 'out/model'}",
        "--edits=edits.json",
        f"--output_dir={tmp_path / 'out-edited-2'}",
    }


def test_missing_file_is_reported_before_tensorflow_loads():
    process = python("-X", "importtime", "-m", "kingdra_tf.main", "--input=nowhere.csv")
    assert (process.returncode, "tensorflow" in process.stderr) == (2, False)
    assert "Error: nowhere.csv does not exist." in process.stderr


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("os.abort()", "Error: A native library crashed (Aborted)"),
        ("os.kill(os.getpid(), 9)", "Error: The run was killed"),
        ("{}['key']", "Error: Unexpected KeyError: 'key'"),
    ],
)
def test_any_failure_leaves_one_line(failure, message):
    code = (
        "import os, resource; from kingdra_tf import main;"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        f"main._run = lambda request: (os.write(2, b'native noise\\n'), {failure}); main.main()"
    )
    process = python("-c", code, "--dataset=digits")
    assert (process.returncode != 0, len(process.stderr.splitlines())) == (True, 1)
    assert process.stderr.startswith(message)


@pytest.mark.parametrize(
    ("machine", "version", "message"),
    [
        ("Linux x86_64", "3.14", "Python 3.11 to 3.13 is needed"),
        ("Darwin x86_64", "3.12", "Intel Macs"),
        ("MINGW64_NT x86_64", "3.12", "Use WSL"),
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="It is a shell script.")
def test_run_script_names_what_is_unsupported(machine, version, message, tmp_path):
    system, processor = machine.split()
    programs = {
        "uname": f'[ "$1" = -s ] && echo {system} || echo {processor}',
        "python3": f"echo {version}",
    }
    for name, line in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    for name in ("run.sh", "requirements.txt", "pyproject.toml"):
        (tmp_path / name).write_bytes((ROOT / name).read_bytes())
    process = subprocess.run(
        ["bash", tmp_path / "run.sh"],
        env={"PATH": f"{tmp_path}:/usr/bin:/bin"},
        capture_output=True,
        text=True,
    )
    assert (process.returncode, message in process.stderr) == (2, True)
