"""Killed runs, full disks, and damaged or shared files."""

import resource
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from kingdra_tf import InputError, Kingdra, Recipe
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.encoders import blocks, cache
from kingdra_tf.encoders.images import PixelEncoder
from kingdra_tf.runtime.checkpoints import CheckpointStore
from kingdra_tf.runtime.context import RunContext
from kingdra_tf.runtime.files import atomic_write
from tests.helpers import ROOT, blobs, command, shapes

KEYS = [str(row).encode() for row in range(600)]
EXPECTED = np.arange(600, dtype=np.float32)[:, None] * [1, 2]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    root = tmp_path_factory.mktemp("unbroken")
    np.save(root / "in.npy", shapes(150)[0])
    flags = f"--input={root / 'in.npy'}", "--members=2", "--rounds=2"
    assert command(*flags, f"--output_dir={root / 'out'}").returncode == 0
    return flags, root / "out"


def assert_same_outputs(folder, expected):
    for name in ("assignments.csv", "embeddings.npy"):
        assert (folder / name).read_bytes() == (expected / name).read_bytes()
    assert sorted(p.name for p in folder.iterdir()) == sorted(p.name for p in expected.iterdir())


def test_killed_in_the_start_in_training_and_in_writing(unbroken, tmp_path):
    flags = *unbroken[0], f"--output_dir={tmp_path}"
    for sign in (".checkpoint/encoded-0.npz", ".checkpoint/rounds.npz", "model"):
        with subprocess.Popen([sys.executable, "-m", "kingdra_tf.main", *flags], cwd=ROOT) as run:
            while not (tmp_path / sign).exists() and run.poll() is None:
                time.sleep(0.002)
            run.kill()
        assert run.returncode == -9
    assert "Resuming after round 2" in command(*flags).stdout
    assert_same_outputs(tmp_path, unbroken[1])


def test_full_disk_gives_one_message_and_the_run_goes_on_later(unbroken, tmp_path):
    flags = *unbroken[0], f"--output_dir={tmp_path}"
    process = subprocess.run(
        [sys.executable, "-m", "kingdra_tf.main", *flags],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)),
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    assert (process.returncode, "Traceback" in process.stderr) == (2, False)
    assert process.stderr.splitlines()[-1].startswith(f"Error: Could not write {tmp_path}")
    assert not (tmp_path / "metrics.json").exists()
    assert command(*flags).returncode == 0
    assert_same_outputs(tmp_path, unbroken[1])


def test_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "a") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_only_missing_or_damaged_blocks_are_encoded_again(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", 4)
    samples, encoder, sizes = as_samples(shapes(14)[0]), PixelEncoder((28, 28, 1)), []
    expected = encoder.encode(samples.values)
    blocks.encode(encoder, samples, RunContext(checkpoints=CheckpointStore(tmp_path)))
    (tmp_path / "encoded-12.npz").unlink()
    data = bytearray((tmp_path / "encoded-4.npz").read_bytes())
    data[5000] ^= 1
    (tmp_path / "encoded-4.npz").write_bytes(data)
    encode = PixelEncoder.encode
    monkeypatch.setattr(
        PixelEncoder, "encode", lambda e, v, _: sizes.append(len(v)) or encode(e, v)
    )
    np.testing.assert_array_equal(
        blocks.encode(encoder, samples, RunContext(checkpoints=CheckpointStore(tmp_path))), expected
    )
    assert sizes == [4, 2]


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Encodes `KEYS` through an empty cache, and returns the rows that had to be computed."""
    monkeypatch.setenv("KINGDRA_CACHE_DIR", str(tmp_path))

    def encode(most=None):
        computed = []

        def compute(rows):
            if most and len(computed) >= most:
                raise KeyboardInterrupt
            computed.extend(rows)
            return EXPECTED[rows]

        np.testing.assert_array_equal(cache.cached_vectors("test", KEYS, 2, compute), EXPECTED)
        return computed

    return encode


def test_interrupted_encoding_loses_one_chunk(cached):
    with pytest.raises(KeyboardInterrupt):
        cached(most=2 * cache.CHUNK)
    assert cached() == list(range(2 * cache.CHUNK, 600))


def test_damaged_entry_is_computed_again_and_a_damaged_file_is_named(cached, tmp_path, caplog):
    cached()
    with closing(sqlite3.connect(tmp_path / "test.sqlite")) as store, store:
        store.execute("UPDATE vectors SET vector=? WHERE key=?", [b"12345678", b"7"])
    assert (cached(), cached()) == ([7], [])
    (tmp_path / "test.sqlite").write_bytes(b"not a database" * 100)
    assert cached() == list(range(600))
    assert "test.sqlite" in caplog.text


def test_runs_share_a_cache(cached):
    with ThreadPoolExecutor(4) as pool:
        computed = [run.result() for run in [pool.submit(cached) for _ in range(4)]]
    assert set().union(*computed) == set(range(600))
    assert cached() == []


@pytest.mark.parametrize(("learning_rate", "decoder"), [(30.0, 1), (1e30, 0)])
def test_diverged_training_is_neither_kept_nor_returned(tmp_path, learning_rate, decoder):
    recipe = Recipe(members=1, learning_rate=learning_rate, reconstruction_weight=decoder)
    model = Kingdra(3, recipe=recipe)
    with pytest.raises(InputError, match=r"diverged.*Lower learning_rate"):
        model.fit_assign(blobs([30] * 3)[0], checkpoint=tmp_path)
    assert not (tmp_path / "rounds.npz").exists()
    assert not hasattr(model, "labels_")
