"""`--write_folders`."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kingdra_tf.data.samples import Samples
from kingdra_tf.errors import InputError
from kingdra_tf.outputs import cluster_folders
from tests.results_by_hand import assignment_of, level, summary_of

IDS = ["all/a/x.txt", "all/b/X.txt", "all/b/a/x.txt", "all/a_x.txt", "all/y.txt", "all/z.txt"]


@pytest.fixture
def samples(tmp_path):
    files = [tmp_path / "in" / name for name in IDS]
    for file, name in zip(files, IDS, strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(name)
    return Samples("texts", IDS, IDS, files=files)


def write(path, samples):
    summary = summary_of(level(["../../CON.", "retired", "2"]), retired=[1])
    return cluster_folders.write(path, assignment_of(samples, [0, 0, 0, 0, 2, -1]), summary)


def test_every_file_is_copied_to_its_clusters_folder(tmp_path, samples):
    out = tmp_path / "out"
    assert write(out, samples).endswith("3 folders, with copies of 6 files.")
    assert {p.relative_to(out).as_posix(): p.read_text() for p in out.glob("*/*")} == {
        "0 CON/a_x_2.txt": IDS[0],
        "0 CON/b_X.txt": IDS[1],
        "0 CON/a_x_3.txt": IDS[2],
        "0 CON/a_x.txt": IDS[3],
        "2/y.txt": IDS[4],
        "unreadable or blank/z.txt": IDS[5],
    }
    (out / "2/y.txt").write_text("changed")
    assert [file.read_text() for file in samples.files] == IDS


def test_links_on_a_full_disk_and_a_file_that_is_gone(tmp_path, samples, monkeypatch):
    monkeypatch.setattr(cluster_folders, "MAX_SHARE_OF_FREE_SPACE", 0)
    samples.files[-1].unlink()
    assert re.search("links .* 5 files. 1 could not be opened", write(tmp_path / "out", samples))
    assert (tmp_path / "out/2/y.txt").readlink() == samples.files[4].resolve()


def test_refusals(tmp_path, samples):
    (tmp_path / "alias").symlink_to(tmp_path / "in")
    (tmp_path / "file").touch()
    refusals = {"in/sorted": "outside", "alias/sorted": "outside", ".": "in use", "file": "in use"}
    for name, message in refusals.items():
        with pytest.raises(InputError, match=message):
            cluster_folders.check(tmp_path / name, samples)
    with pytest.raises(InputError, match="needs a folder of files"):
        cluster_folders.check(tmp_path / "out", Samples("texts", IDS))


@given(st.text() | st.text("./\\ :\0字", min_size=1, max_size=300))
def test_any_name_makes_one_harmless_folder(name):
    folder = cluster_folders.folder_name(0, [name])
    assert re.fullmatch(r'0( [^<>:"/\\|?*\x00-\x1f]*[^. ])?', folder)
    assert len(folder.encode()) <= 100


@given(st.lists(st.tuples(st.sampled_from("aA"), st.sampled_from(["x", "X", "a_x", "a_x_2"]))))
def test_file_names_never_clash(parts):
    names = cluster_folders.file_names([Path(folder, f"{stem}.jpg") for folder, stem in parts])
    assert len({name.casefold() for name in names}) == len(parts)
