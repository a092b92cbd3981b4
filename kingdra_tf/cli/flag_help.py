"""The everyday flags, in the order and the groups that `--help` shows them in."""

import textwrap

GROUPS = {
    "What to cluster": {
        "input": "Your own file or folder: images, texts, a table or an array.",
        "dataset": "A public data set, in place of --input: digits, mnist, stl10, cifar10, "
        "reuters, 20news, or any TFDS image or text set.",
        "clusters": "How many clusters to make: a number, or auto. Default: the class count with "
        "--dataset, else auto.",
        "output_dir": "The folder for the results. Default: one under runs/, named for the data "
        "and settings.",
    },
    "Tables": {
        "text_column": "Cluster by this column of text.",
        "vector_column": "Cluster by this column of number lists, such as embeddings.",
        "columns": "Cluster by these columns only, as in a,b,c.",
        "describe_columns": "Columns to show and to name the clusters by, which never shape them.",
        "id_column": "The column that names the rows.",
        "label_column": "The column of true labels, used only for scoring.",
        "encoding": "The encoding of a text file, such as cp1252, in place of the detected one.",
    },
    "More outputs": {
        "write_table": "Write your table with the clusters added to this path, in the format of "
        "its suffix.",
        "write_folders": "Write a folder for each cluster under this path, with copies of the "
        "input files.",
    },
    "Steering and reusing": {
        "known_labels": "A CSV of id,label for a few rows, to steer and name the clusters.",
        "model": "Assign the input with this saved model folder, without training.",
        "previous": "Fit again, keeping the cluster numbers and names of this saved model folder.",
        "edits": "A JSON file of corrections to the --previous model: rename, merge, split, move.",
    },
    "Other": {
        "recipe": "The set of training settings: default, one of the paper's such as paper-mnist, "
        "or paper for the one that suits --dataset.",
        "seed": "The random seed. The same seed gives the same clusters. Default: 0.",
        "debug": "Show TensorFlow's own log, and tracebacks.",
        "help": "Show this text.",
    },
}
TEXTS = {name: text for group in GROUPS.values() for name, text in group.items()}
INDENT, WIDTH = 22, 100


def help_text(settings: dict[str, str]) -> str:
    """`settings` has the help of each recipe setting."""
    lines = []
    for heading, group in (
        GROUPS | {"Recipe settings, each overriding one value": settings}
    ).items():
        lines.append(f"\n{heading}:")
        for name, text in group.items():
            start = f"  --{name} ".ljust(INDENT)
            lines += textwrap.wrap(
                text, WIDTH, initial_indent=start, subsequent_indent=" " * INDENT
            )
    return "\n".join(lines)
