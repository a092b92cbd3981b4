"""Sorts images, texts or vectors into clusters, without labels.

kingdra --input=photos/ --clusters=12
kingdra --input=tickets.csv --text_column=body
kingdra --input=new_photos/ --model=runs/photos/model
kingdra --dataset=mnist --recipe=paper
"""

import dataclasses
import gc
import logging
import os
import sys
from typing import Any, NoReturn

from absl import flags

from kingdra_tf import recipes
from kingdra_tf.errors import InputError

FLAGS = flags.FlagValues()
SETTINGS = dataclasses.fields(recipes.Recipe)
TRAINING_FLAGS = ["clusters", "recipe", "known_labels", *(setting.name for setting in SETTINGS)]
COLUMN_FLAGS = ["text_column", "columns", "id_column", "label_column"]


def _define_flags() -> None:
    texts = {
        "dataset": "mnist, stl10, cifar10, reuters, 20news, digits, or any TFDS image or text set.",
        "input": "Your own file or folder.",
        "clusters": "A number, or auto. Default: the class count with --dataset, else auto.",
        "recipe": f"{', '.join(recipes.RECIPES)}, or paper for the one that suits --dataset.",
        "text_column": "A table's column of text.",
        "id_column": "A table's column of row names.",
        "label_column": "A table's column of true labels, used only for scoring.",
        "known_labels": "A CSV of id,label for a few rows, to steer and name the clusters.",
        "model": "A saved model folder: assign the input with it, without training.",
        "output_dir": "Default: a folder under runs/ named for the data and settings.",
    }
    for name, text in texts.items():
        flags.DEFINE_string(name, None, text, FLAGS)
    flags.DEFINE_list("columns", None, "Use only these columns of a table.", FLAGS)
    flags.DEFINE_integer("seed", 0, "The same seed gives the same clusters.", 0, 2**32 - 1, FLAGS)
    flags.DEFINE_bool("debug", False, "Show TensorFlow's own log, and tracebacks.", FLAGS)
    flags.DEFINE_bool("help", False, "Show this text.", FLAGS, short_name="h")
    definers: dict[type, Any] = {
        int: flags.DEFINE_integer,
        float: flags.DEFINE_float,
        bool: flags.DEFINE_bool,
        str: flags.DEFINE_string,
    }
    for setting in SETTINGS:
        is_list = isinstance(setting.default, tuple)
        define = flags.DEFINE_list if is_list else definers[recipes.value_type(setting)]
        define(setting.name, None, f"Recipe setting. {setting.metadata['help']}", flag_values=FLAGS)


def _recipe() -> recipes.Recipe:
    name = FLAGS.recipe or "default"
    if name == "paper":
        name = f"paper-{FLAGS.dataset}"
        if name not in recipes.RECIPES:
            papers = ", ".join(name for name in recipes.RECIPES if name != "default")
            raise InputError(f"The paper has no recipe for this data. Name one of {papers}.")
    overrides = {setting.name: FLAGS[setting.name].value for setting in SETTINGS}
    for setting in SETTINGS:
        if isinstance(items := overrides[setting.name], list):
            try:
                overrides[setting.name] = tuple(map(recipes.value_type(setting), items))
            except ValueError:
                raise InputError(
                    f"--{setting.name} takes numbers; got {','.join(items)}."
                ) from None
    if overrides["encoder"] == "auto":
        del overrides["encoder"]
    return recipes.resolve(name, overrides)


def _check_flags(loose: list[str]) -> None:
    def refuse(names: list[str], reason: str) -> None:
        if given := [name for name in names if FLAGS[name].present]:
            raise InputError(f"--{given[0]} {reason}.")

    if loose:
        raise InputError(
            f"Unexpected argument {loose[0]!r}. To cluster a file, give --input={loose[0]}."
        )
    if bool(FLAGS.dataset) == bool(FLAGS.input):
        raise InputError("Give one of --input and --dataset. See --help.")
    if FLAGS.model:
        refuse(TRAINING_FLAGS, "has no effect with --model, which does not train")
    if FLAGS.dataset:
        refuse(COLUMN_FLAGS, "goes with --input, not with --dataset")
    if FLAGS.clusters not in (None, "auto") and not (
        FLAGS.clusters.isdecimal() and int(FLAGS.clusters)
    ):
        raise InputError(f"--clusters must be a number from 1, or auto; got {FLAGS.clusters!r}.")


def _silence_libraries() -> None:
    """Sends native code's log, which no setting fully stops, nowhere; Python's still shows."""
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    logging.captureWarnings(True)
    for name in ("tensorflow", "absl", "urllib3.connectionpool", "py.warnings"):
        logging.getLogger(name).disabled = True


def _run() -> None:
    recipe = _recipe()
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # Else one run takes a whole GPU.
    if not FLAGS.debug:
        _silence_libraries()
    # Imported only now, so that help and mistakes in the flags do not wait for TensorFlow.
    # The imports make millions of lasting objects, and searching those for garbage takes a second.
    gc.disable()
    import tensorflow as tf

    from kingdra_tf.cli import command
    from kingdra_tf.data.inputs import Columns

    gc.freeze()
    gc.enable()

    request = command.Request(
        dataset=FLAGS.dataset,
        input=FLAGS.input,
        columns=Columns(
            FLAGS.text_column, tuple(FLAGS.columns or ()), FLAGS.id_column, FLAGS.label_column
        ),
        clusters=FLAGS.clusters if FLAGS.clusters in (None, "auto") else int(FLAGS.clusters),
        recipe=recipe,
        seed=FLAGS.seed,
        known_labels=FLAGS.known_labels,
        model=FLAGS.model,
        output_dir=FLAGS.output_dir,
    )
    try:
        command.run(request)
    except tf.errors.ResourceExhaustedError as error:  # Memory, a GPU's memory, or the disk.
        cause = error.message.rpartition("; ")[2][:300]
        raise OSError(f"The machine ran out of room: {cause}.") from error
    except MemoryError as error:
        raise OSError(f"The machine ran out of memory. {error}".strip()) from error


def exit_status() -> int:
    try:
        loose = FLAGS(sys.argv)[1:]
        if FLAGS.help:
            print(__doc__, FLAGS.get_help(include_special_flags=False).partition("\n\n")[0], sep="")
        else:
            _check_flags(loose)
            _run()
    except (flags.Error, InputError, OSError) as error:
        if FLAGS["debug"].value:
            raise
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(
            "\nStopped. Repeat the command to go on from the last finished round.", file=sys.stderr
        )
        return 130
    return 0


def main() -> NoReturn:
    status = exit_status()
    sys.stdout.flush()
    sys.stderr.flush()
    # Every file is closed. TensorFlow's own shutdown takes a second, or waits for a lost worker.
    os._exit(status)


_define_flags()

if __name__ == "__main__":
    main()
