"""Finding a pretrained encoder's files, and loading its parts through keras-hub."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kingdra_tf.errors import InputError

CONFIG, WEIGHTS = "config.json", "model.safetensors"
TOKENIZER_CONFIG, SENTENCE_CONFIG = "tokenizer_config.json", "sentence_bert_config.json"
PREPROCESSOR_CONFIG = "preprocessor_config.json"
WORD_PIECES, SENTENCE_PIECES = "vocab.txt", "sentencepiece.bpe.model"
# A name's repository, its pinned commit, and the files that are read beside the network's own.
BUILT_IN: dict[str, tuple[str, str, tuple[str, ...]]] = {
    "dinov2-small": ("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", ()),
    "dinov2-base": ("facebook/dinov2-base", "f9e44c814b77203eaa57a6bdbbd535f21ede1415", ()),
    "resnet50": ("timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef", ()),
    "vit-base": (
        "google/vit-base-patch16-224",
        "3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3",
        (PREPROCESSOR_CONFIG,),
    ),
    "minilm": (
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        (TOKENIZER_CONFIG, WORD_PIECES),
    ),
    "minilm-l12": (
        "sentence-transformers/all-MiniLM-L12-v2",
        "a50ef00143b4d5391434df20ae11632588ac25be",
        (TOKENIZER_CONFIG, WORD_PIECES, SENTENCE_CONFIG),
    ),
    "multilingual": (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        (SENTENCE_PIECES, SENTENCE_CONFIG),
    ),
}
PRESETS = {name: f"hf://{repository}" for name, (repository, *_) in BUILT_IN.items()}
# Of any other repository, the settings come first, so that a refusal costs no long download.
SETTINGS_FILES = ["*config*.json", "modules.json"]
OTHER_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors", "*.weights.h5", "assets/*"]


@dataclass(frozen=True)
class Preset:
    """
    Attributes:
        name: As the user gave it.
        place: A local folder, or a handle that only keras-hub can resolve.
    """

    name: str
    place: str

    @classmethod
    def find(cls, name: str, kind: str, model_types: Collection[str]) -> "Preset":
        """Downloads what is lacking. `model_types` are the Transformers types usable for `kind`."""
        import keras_hub  # Takes a second, which runs without a pretrained encoder should not pay.

        if name in BUILT_IN:
            repository, commit, extra = BUILT_IN[name]
            place = _pinned_folder(repository, commit, (CONFIG, *extra, WEIGHTS))
        elif name.startswith("hf://"):
            place = _latest_folder(name, SETTINGS_FILES)
        elif "://" in name or Path(name).is_dir() or name in keras_hub.models.Backbone.presets:
            place = name
        else:
            raise InputError(
                f"There is no encoder called {name!r}. Give auto, none, gradients, pixels, "
                f"lexical, tfidf, {', '.join(BUILT_IN)}, a keras-hub preset, or a folder of one."
            )
        preset = cls(name, place)
        model_type = preset.settings(CONFIG).get("model_type")
        if model_type and model_type not in model_types:
            raise preset.refusal(
                f"its type is {model_type}, and {kind} need one of {', '.join(model_types)}"
            )
        return cls(name, _latest_folder(name, OTHER_FILES)) if name.startswith("hf://") else preset

    def has(self, file: str) -> bool:
        """A built-in encoder has only its listed files, whatever else the shared cache holds."""
        if self.name in BUILT_IN:
            return file in (CONFIG, *BUILT_IN[self.name][2])
        return Path(self.place, file).is_file()

    def settings(self, file: str) -> Any:
        """The contents of a JSON file, or {} if the preset has no such file."""
        with self.loading():
            return json.loads(Path(self.place, file).read_bytes()) if self.has(file) else {}

    def load(self, part: str, **arguments: Any) -> Any:
        """The preset's `Backbone`, `Tokenizer` or `ImageConverter`."""
        import keras_hub

        module = keras_hub.layers if part == "ImageConverter" else keras_hub.models
        with self.loading():
            return getattr(module, part).from_preset(self.place, **arguments)

    def refusal(self, reason: str) -> InputError:
        return InputError(f"The encoder {self.name} cannot be used: {reason}.")

    @contextmanager
    def loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Hubs and converters each fail in their own way.
            raise self.refusal(f"loading it failed with: {_one_line(error)}") from None


def _pinned_folder(repository: str, commit: str, files: tuple[str, ...]) -> str:
    """A commit never changes, so a file that is in the cache needs no request."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for file in files:
        path = try_to_load_from_cache(repository, file, revision=commit)
        if not isinstance(path, str):
            with _downloading(f"hf://{repository}"):
                path = hf_hub_download(repository, file, revision=commit)
    return str(Path(str(path)).parent)


def _latest_folder(handle: str, patterns: list[str]) -> str:
    from huggingface_hub import snapshot_download

    with _downloading(handle):
        return str(snapshot_download(handle.removeprefix("hf://"), allow_patterns=patterns))


@contextmanager
def _downloading(handle: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The network, the hub and the disk each fail in their own way.
        raise InputError(
            f"Could not download the encoder {handle}. Its first use needs a connection; with "
            f"none, name a local folder, or gradients or lexical. The cause: {_one_line(error)}"
        ) from None


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:300].rstrip(".")
