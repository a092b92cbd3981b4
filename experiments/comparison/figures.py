"""Draws the figures from stored cells.

python -m experiments.comparison.figures [--cells=FILE] [--folder=FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image, ImageOps

from experiments import records
from experiments.comparison import cells
from experiments.comparison.cells import Cell
from experiments.comparison.columns import COLUMNS
from experiments.comparison.table import Runs, longest
from kingdra_tf.data.images import Images

LOSSES = {"kingdra-im": "IM", "kingdra-dot": "Dot"}
CURVES = {
    "accuracy": "Accuracy of the vote, %",
    "pseudo_labels": "Pseudo-labelled rows",
    "pseudo_label_accuracy": "Their accuracy, %",
}


def _grid(runs: Runs, n_rows: int) -> tuple[Figure, dict[str, np.ndarray]]:
    """A figure, and a column of its axes for each data set."""
    sets = [name for name in COLUMNS if any((method, name) in runs for method in LOSSES)]
    figure = Figure((2.5 * len(sets) + 0.5, 1.9 * n_rows + 0.6), layout="constrained")
    columns = dict(zip(sets, figure.subplots(n_rows, len(sets), squeeze=False).T, strict=True))
    for name, column in columns.items():
        column[0].set_title(COLUMNS[name].title, fontsize=10)
        for axes in column:
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
            axes.spines[["top", "right"]].set_visible(False)
    return figure, columns


def _draw(runs: Runs, name: str, axes: Axes, key: str, first: int) -> None:
    """A line for each seed. A round without pseudo-labels leaves a gap."""
    for colour, (method, title) in enumerate(LOSSES.items()):
        for number, cell in enumerate(runs.get((method, name), [])):
            curve = np.array((cell | cell["rounds"]).get(key, []), float)
            curve *= 1 if key == "pseudo_labels" else 100
            label = None if number else title
            axes.plot(first + np.arange(len(curve)), curve, f"C{colour}.-", lw=1, label=label)


def by_round(runs: Runs) -> Figure:
    figure, columns = _grid(runs, len(CURVES))
    for name, column in columns.items():
        for axes, key in zip(column, CURVES, strict=True):
            _draw(runs, name, axes, key, first=0)
        column[-1].set_xlabel("Round")
    for axes, title in zip(next(iter(columns.values())), CURVES.values(), strict=True):
        axes.set_ylabel(title)
    figure.axes[0].legend(frameon=False)
    return figure


def _at_each_size(shown: Cell, stored: list[Cell]) -> list[tuple[int, float]]:
    """Members and final accuracy of the runs that differ from `shown` in size or seed alone."""

    def key(cell: Cell) -> tuple:
        return cell["data"], cell["method"], cell["settings"] | {"members": None}

    alike = (cell for cell in stored if key(cell) == key(shown))
    return [(cell["settings"]["members"], 100 * cell["accuracy"][0]) for cell in alike]


def by_size(runs: Runs, stored: list[Cell]) -> Figure:
    figure, columns = _grid(runs, 1)
    for name, (axes,) in columns.items():
        _draw(runs, name, axes, "first_vote_by_size", first=1)
        if group := runs.get(("kingdra-im", name)):
            axes.plot(*np.transpose(_at_each_size(group[0], stored)), "kx", label="IM, whole run")
        axes.set_xlabel("Members")
    figure.axes[0].set_ylabel("Accuracy, %")
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=3, frameon=False)
    return figure


def cluster_grid(images: Images, examples: list[list[int]]) -> Image.Image:
    """A row of images for each cluster."""
    side = 66
    sheet = Image.new("RGB", (side * max(map(len, examples)), side * len(examples)), "white")
    for y, rows in enumerate(examples):
        for x, row in enumerate(rows):
            sheet.paste(
                ImageOps.fit(images.preview(row, side), (side - 2,) * 2), (x * side, y * side)
            )
    return sheet


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=Path, default=records.CELLS)
    parser.add_argument("--folder", type=Path, default=records.DOCS)
    parser.add_argument("--grid", default="cifar10", help="The image set to show clusters of.")
    flags = parser.parse_args(arguments)
    stored = cells.read(flags.cells)
    runs = longest(stored)
    by_round(runs).savefig(flags.folder / "by-round.png", dpi=90)
    by_size(runs, stored).savefig(flags.folder / "by-size.png", dpi=90)
    if group := runs.get(("kingdra-im", flags.grid)):
        images = COLUMNS[flags.grid].samples(Path("data")).values
        cluster_grid(images, group[0]["examples"]).save(
            flags.folder / f"{flags.grid}-clusters.jpg", quality=88
        )


if __name__ == "__main__":
    main()
