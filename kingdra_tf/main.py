"""Sorts images, texts or vectors into clusters, without labels.

kingdra --input=photos/ --clusters=12
kingdra --input=tickets.csv --text_column=body
kingdra --input=new_photos/ --model=runs/photos/model
kingdra --dataset=mnist --recipe=paper
"""

import dataclasses
import faulthandler
import gc
import io
import logging
import os
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, NoReturn

from absl import flags

from kingdra_tf import recipes
from kingdra_tf.cli import flag_help, native_log
from kingdra_tf.cli.request import Request
from kingdra_tf.errors import InputError

FLAGS = flags.FlagValues()
SETTINGS = dataclasses.fields(recipes.Recipe)
TRAINING_FLAGS = ["clusters", "recipe", "known_labels", "previous", *(s.name for s in SETTINGS)]
COLUMN_FLAGS = {
    "text_column": "text",
    "columns": "features",
    "id_column": "id",
    "label_column": "label",
    "vector_column": "vector",
    "describe_columns": "describe",
}
# A refit takes its number of clusters from the model and the edits, and writes to new places.
NOT_IN_A_REFIT = {"clusters", "model", "previous", "edits"}
NOT_IN_A_REFIT |= {"output_dir", "write_table", "write_folders"}
PATH_FLAGS = ["input", "known_labels", *sorted(NOT_IN_A_REFIT - {"clusters"})]


def _define_flags() -> None:
    texts = dict(flag_help.TEXTS)
    flags.DEFINE_integer("seed", 0, texts.pop("seed"), 0, 2**32 - 1, FLAGS)
    flags.DEFINE_bool("debug", False, texts.pop("debug"), FLAGS)
    flags.DEFINE_bool("help", False, texts.pop("help"), FLAGS, short_name="h")
    for name in ("columns", "describe_columns"):
        flags.DEFINE_list(name, None, texts.pop(name), FLAGS)
    for name, text in texts.items():
        flags.DEFINE_string(name, None, text, FLAGS)
    definers: dict[type, Any] = {
        int: flags.DEFINE_integer,
        float: flags.DEFINE_float,
        bool: flags.DEFINE_bool,
        str: flags.DEFINE_string,
    }
    for setting in SETTINGS:
        is_list = isinstance(setting.default, tuple)
        define = flags.DEFINE_list if is_list else definers[recipes.value_type(setting)]
        define(setting.name, None, setting.metadata["help"], flag_values=FLAGS)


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
        refuse([*COLUMN_FLAGS, "encoding"], "goes with --input, not with --dataset")
    if not FLAGS.previous:
        refuse(["edits"], "needs --previous, the model folder that the edits correct")
    refuse([name for name in PATH_FLAGS if FLAGS[name].value == ""], "needs a path")
    if FLAGS.clusters not in (None, "auto") and not (
        FLAGS.clusters.isdecimal() and int(FLAGS.clusters)
    ):
        raise InputError(f"--clusters must be a number from 1, or auto; got {FLAGS.clusters!r}.")


def _request() -> Request:
    def path(name: str) -> Any:
        return Path(str(FLAGS[name].value)).expanduser() if FLAGS[name].value else None

    given = [name for name in FLAGS if FLAGS[name].present and name not in NOT_IN_A_REFIT]
    return Request(
        dataset=FLAGS.dataset,
        columns={part: FLAGS[n].value for n, part in COLUMN_FLAGS.items() if FLAGS[n].value},
        encoding=FLAGS.encoding,
        clusters=FLAGS.clusters if FLAGS.clusters in (None, "auto") else int(FLAGS.clusters),
        recipe=_recipe(),
        seed=FLAGS.seed,
        refit_flags=[FLAGS[name].serialize() for name in given],
        **{name: path(name) for name in PATH_FLAGS},
    )


def _silence_libraries() -> None:
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    logging.captureWarnings(True)
    for name in ("tensorflow", "absl", "urllib3.connectionpool", "py.warnings"):
        logging.getLogger(name).disabled = True


def _run(request: Request) -> None:
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # Else one run takes a whole GPU.
    if FLAGS.debug:
        faulthandler.enable()
    else:
        _silence_libraries()
    # Imported only now, so that help and mistakes in the flags do not wait for TensorFlow.
    # The imports make millions of lasting objects, and searching those for garbage takes a second.
    gc.disable()
    import tensorflow as tf

    from kingdra_tf.cli import command

    gc.freeze()
    gc.enable()
    try:
        command.run(request)
    except tf.errors.ResourceExhaustedError as error:  # Memory, a GPU's memory, or the disk.
        cause = error.message.rpartition("; ")[2][:300]
        raise OSError(f"The machine ran out of room: {cause}.") from error
    except MemoryError as error:
        raise OSError(f"The machine ran out of memory. {error}".strip()) from error


def _one_line(error: Exception) -> str:
    text = " ".join(line.strip() for line in str(error).splitlines())
    if isinstance(error, flags.Error | InputError | OSError):
        return text
    return f"Unexpected {type(error).__name__}: {text[:300]} (--debug shows where.)"


def exit_status() -> int:
    try:
        loose = FLAGS(sys.argv)[1:]
        if FLAGS.help:
            settings = {setting.name: setting.metadata["help"] for setting in SETTINGS}
            print(__doc__, flag_help.help_text(settings), sep="")
        else:
            _check_flags(loose)
            request = _request()
            request.require_inputs()
            with nullcontext() if FLAGS.debug else native_log.hidden():
                _run(request)
    except Exception as error:
        if FLAGS["debug"].value:
            raise
        print(f"Error: {_one_line(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(
            "\nStopped. Repeat the command to go on from the last finished round.", file=sys.stderr
        )
        return 130
    return 0


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may be in a script that it cannot show.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Keras loads it if it can, for plots that no run draws.
    sys.modules.setdefault("matplotlib", None)  # type: ignore[arg-type]
    status = exit_status()
    with suppress(BrokenPipeError):
        sys.stderr.flush()
        sys.stdout.flush()
    # Every file is closed. TensorFlow's own shutdown takes a second, or waits for a lost worker.
    os._exit(status)


_define_flags()

if __name__ == "__main__":
    main()
