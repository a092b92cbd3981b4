"""Two real processes. Workers listen on every interface, so they get a network of their own."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import keras
import keras_hub
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import kernels

from kingdra_tf import Recipe
from kingdra_tf.metrics import accuracy
from kingdra_tf.runtime.workers import Workers
from kingdra_tf.training.batches import TrainingSet
from kingdra_tf.training.trainer import Trainer
from tests.helpers import ROOT, blobs, command, results, texts

UNSHARE = ["unshare", "--map-root-user", "--net"]
isolated = pytest.mark.skipif(
    not (shutil.which("unshare") and shutil.which("ip"))
    or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode != 0,
    reason="needs Linux network namespaces and iproute2",
)
WORKER = """
worker() {
  TF_CONFIG='{"cluster": {"chief": ["localhost:2001"], "worker": ["localhost:2002"]},
    "task": {"type": "'$1'", "index": 0}}' KINGDRA_CACHE_DIR=cache-$1 \
  exec "$PYTHON" $program --output_dir=out-$1 "${@:2}" > $1.log 2>&1
}
"""


def shell(script, folder):
    """Runs the script with only a loopback interface, and returns its last line."""
    preamble = 'ip link set lo up; kingdra() { "$PYTHON" -m kingdra_tf.main "$@"; }'
    process = subprocess.run(
        [*UNSHARE, "--pid", "--kill-child", "bash", "-c", f"{preamble}\n{WORKER}\n{script}"],
        env=os.environ | {"PYTHON": sys.executable, "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        cwd=folder,
        timeout=300,
    )
    return process.stdout.splitlines()[-1]


def pair(flags, folder, meanwhile="", worker_flags="", program="-m kingdra_tf.main"):
    """The chief's and the worker's exit status."""
    script = f"""
    program="{program}"
    worker chief {flags} & chief=$!
    worker worker {flags} {worker_flags} & other=$!
    {meanwhile}
    wait $chief; first=$?; wait $other; echo $first $?
    """
    return tuple(map(int, shell(script, folder).split()))


def kill(victim, sign):
    return f"until [ -e {sign} ] || ! kill -0 $chief; do sleep 0.02; done; kill -9 ${victim}"


@isolated
def test_two_workers_match_one_though_one_is_killed(tmp_path):
    documents, labels = texts(240)
    (tmp_path / "in.txt").write_text("\n".join(documents))
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted(set(" ".join(documents).split())),
    ]
    keras.utils.set_random_seed(0)
    keras_hub.models.BertTokenizer(words).save_to_preset(tmp_path / "bert")
    keras_hub.models.BertBackbone(len(words), 1, 1, 32, 8, max_sequence_length=256).save_to_preset(
        tmp_path / "bert"
    )
    flags = f"--input={tmp_path}/in.txt --encoder={tmp_path}/bert --clusters=3 --members=2"
    flags += " --rounds=2 --precision=float32"

    assert pair(flags, tmp_path, kill("other", "out-chief/.checkpoint/rounds.npz")) == (2, 137)
    assert "Error: Another worker stopped" in (tmp_path / "chief.log").read_text()
    assert pair(flags, tmp_path) == (0, 0)
    assert "Resuming after round" in (tmp_path / "worker.log").read_text()
    assert not (tmp_path / "out-worker").exists()
    for name in ("chief", "worker"):
        with closing(sqlite3.connect(*(tmp_path / f"cache-{name}").iterdir())) as store:
            # Half of the texts each, and the 30 words that the clusters may be named by.
            assert store.execute("SELECT COUNT(*) FROM vectors").fetchone() == (120 + 30,)

    assert command(*flags.split(), f"--output_dir={tmp_path / 'one'}").returncode == 0
    (one, _), (two, _) = results(tmp_path / "one"), results(tmp_path / "out-chief")
    assert accuracy(labels, two["cluster"]) > 0.95
    assert one["cluster"].tolist() == two["cluster"].tolist()
    np.testing.assert_allclose(one["confidence"], two["confidence"], atol=0.02)
    served = tf.saved_model.load(str(tmp_path / "out-chief/saved_model"))
    answer = served.signatures["serving_default"](inputs=tf.constant(documents))
    assert answer["cluster"].numpy().tolist() == two["cluster"].tolist()


@isolated
def test_estimator_under_the_users_own_strategy(tmp_path):
    (tmp_path / "fit.py").write_text(
        "import tensorflow as tf\n"
        "strategy = tf.distribute.MultiWorkerMirroredStrategy()\n"
        "from tests.helpers import quick, shapes\n"
        "images, _ = shapes(60)\n"
        "with strategy.scope():\n"
        "    model = quick(3, n_epochs=20).fit(images)\n"
        "    edits = {'move': {0: model.labels_[1]}}\n"
        "    refit = quick(3).fit(images, previous=model, edits=edits)\n"
        "print(*model.predict(images))\n"
        "print('moved', *(refit.predict(images) != model.labels_).nonzero()[0])\n"
    )
    assert pair("", tmp_path, program="fit.py") == (0, 0)
    chief, other = ((tmp_path / f"{n}.log").read_text().splitlines() for n in ("chief", "worker"))
    found = [line for line in chief + other if re.fullmatch(r"[0-2 ]{119}", line)]
    assert len(found) == 2 and found[0] == found[1]
    assert accuracy(np.arange(60) % 3, found[0].split()) == 1
    assert "moved 0" in chief and "moved 0" in other


@isolated
def test_workers_with_different_settings_are_refused(tmp_path):
    assert pair("--dataset=digits", tmp_path, worker_flags="--seed=1") == (2, 2)
    assert "different data or settings" in (tmp_path / "chief.log").read_text()


@isolated
def test_the_manuals_example(tmp_path):
    np.save(tmp_path / "rows.npy", blobs([60, 40], width=4)[0])
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/scale.md").read_text(), re.DOTALL)
    shell(next(block for block in blocks if "TF_CONFIG" in block), tmp_path)
    assert results(tmp_path / "runs/rows")[1]["sizes"] == [60, 40]


def test_bad_tf_config_is_named(monkeypatch):
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": {"ps": ["localhost:1"]}}))
    process = command("--dataset=digits")
    assert process.returncode == 2
    assert "TF_CONFIG: the only jobs are chief and worker; got 'ps'" in process.stderr


@pytest.mark.skipif(not tf.test.is_built_with_cuda(), reason="this TensorFlow has no GPU kernels")
@pytest.mark.parametrize("loss", ["im", "dot"])
def test_every_op_of_the_step_has_a_gpu_kernel(loss):
    """One that lacked it would send every step's activations to the host and back."""
    rows, labels = blobs([10, 10])
    data = TrainingSet(rows[None], np.zeros((20, 1), int), prior=np.full((1, 2), 0.5))
    recipe = Recipe(members=1, loss=loss, precision="bfloat16")
    trainer = Trainer(data, 2, recipe, 0, Workers())
    trainer.train(0, 1, labels[None])
    graph = trainer.step.run._list_all_concrete_functions()[0].graph.as_graph_def()
    nodes = [node for function in graph.library.function for node in function.node_def]

    def runs_on_gpu(node):
        return any(
            kernel.device_type in ("GPU", "DEFAULT")
            and all(
                node.attr[rule.name].type in rule.allowed_values.list.type
                for rule in kernel.constraint
            )
            for kernel in kernels.get_registered_kernels_for_op(node.op).kernel
        )

    assert {"BatchMatMulV2", "ResourceApplyAdam"} <= {node.op for node in nodes}
    assert {node.op for node in nodes if not runs_on_gpu(node)} == set()
