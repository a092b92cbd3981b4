"""The command at large sizes, past its limits, and under random kills. Use a quiet machine.

python -m experiments.scale rows,clusters,table,images,limits,kills
"""

import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from experiments import made_up, oversized, records
from experiments.processes import COMMAND, clusters_in, figures_in, measure
from experiments.studies import run_named
from kingdra_tf.metrics import accuracy

CAP, KILLS = 2 * 10**9, 20


def _cluster_blobs(
    folder: Path, n_samples: int, width: int, n_clusters: int, apart: float, n_groups: int
) -> None:
    source, out = folder / "rows.npy", folder / f"out-{n_samples}-{n_clusters}"
    labels = made_up.blobs(source, n_samples, width, n_groups, apart)
    run = measure(*COMMAND, f"--input={source}", f"--clusters={n_clusters}", f"--output_dir={out}")
    figures = {"seconds": run.seconds, "megabytes": run.megabytes}
    if n_clusters == n_groups:
        figures["accuracy"] = accuracy(labels, clusters_in(out))
        data = np.load(source, mmap_mode="r")
        kmeans = KMeans(n_clusters, random_state=0).fit(data[:100_000]).predict(data)
        figures["kmeans"] = accuracy(labels, kmeans)
    records.store("scale", f"blobs {n_samples:,} x {width}, K = {n_clusters:,}", figures)


def rows(folder: Path) -> None:
    for n_samples in (100_000, 1_000_000):
        _cluster_blobs(folder, n_samples, 384, 20, apart=8, n_groups=20)


def clusters(folder: Path) -> None:
    """The same rows in their thousand true groups, and in 20."""
    for n_clusters in (1_000, 20):
        _cluster_blobs(folder, 100_000, 32, n_clusters, apart=25, n_groups=1_000)


def table(folder: Path) -> None:
    """What reading a CSV adds to the peak memory of a process that has only loaded the reader."""
    made_up.table(500_000).to_csv(source := folder / "table.csv", index=False)
    load = "from pathlib import Path; from kingdra_tf.data.inputs import read_input"
    idle = measure("-c", load).megabytes
    peak = measure("-c", f"{load}; read_input(Path({str(source)!r}))").megabytes
    records.store("scale", "table", {"file": source.stat().st_size / 1e6, "added": peak - idle})


def images(folder: Path) -> None:
    for count in (1_000, 8_000):
        source = made_up.image_folder(folder / str(count), made_up.images(count, 256, 3))
        flags = f"--input={source}", "--encoder=gradients", f"--output_dir={folder}/out-{count}"
        figures = {
            "megabytes": measure(*COMMAND, *flags).megabytes,
            "raw": count * 3 * 256**2 / 1e6,
        }
        records.store("scale", f"images {count:,}", figures)


def limits(folder: Path) -> None:
    for make in oversized.ALL:
        run = measure(*COMMAND, f"--input={make(folder)}", status=2, cap=CAP)
        assert run.errors.startswith("Error: The limit is"), run.errors
        records.store(
            "scale",
            f"refusal {make.__name__}",
            {"seconds": run.seconds, "megabytes": run.megabytes},
        )


def kills(folder: Path) -> None:
    """Kills a text run at random moments until it gets through, then starts on another."""
    (folder / "in.txt").write_text("\n".join(made_up.texts(3_000)))

    def attempt(out: Path, patience: float | None) -> tuple[bool, float]:
        """Whether it finished, and the time that it worked after reading its input."""
        command = [sys.executable, *COMMAND, f"--input={folder}/in.txt", f"--output_dir={out}"]
        environment = os.environ | {"KINGDRA_CACHE_DIR": f"{out}-cache"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, env=environment, **pipes) as run:  # type: ignore[call-overload]
            run.stdout.readline()
            began = time.perf_counter()
            with suppress(subprocess.TimeoutExpired):
                run.wait(patience)
            run.kill()
        assert run.returncode in (0, -9), run.returncode
        return run.returncode == 0, time.perf_counter() - began

    def stage(out: Path) -> str:
        signs = {"writing": "model", "training": ".checkpoint/encoded-0.npz", "encoding": "."}
        return next((name for name, sign in signs.items() if (out / sign).exists()), "encoding")

    unbroken, rng = folder / "unbroken", np.random.default_rng(0)
    length = attempt(unbroken, None)[1]
    assert figures_in(unbroken)["n_clusters"] > 1
    stages, same = Counter[str](), list[bool]()
    while stages.total() < KILLS:
        out = folder / f"run-{len(same)}"
        while not attempt(out, rng.uniform(0, length) if stages.total() < KILLS else None)[0]:
            stages[stage(out)] += 1
        names = "assignments.csv", "embeddings.npy"
        same.append(all((out / n).read_bytes() == (unbroken / n).read_bytes() for n in names))
    records.store("scale", "kills", {**stages, "runs": len(same), "identical": sum(same)})


if __name__ == "__main__":
    run_named(__doc__, rows, clusters, table, images, limits, kills)
