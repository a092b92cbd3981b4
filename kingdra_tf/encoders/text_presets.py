"""How a pretrained text encoder was meant to be used, as its own files say."""

import importlib.util
import re
from pathlib import Path
from typing import Any

from kingdra_tf.encoders import pretrained
from kingdra_tf.encoders.pretrained import Preset
from kingdra_tf.errors import InputError

# The Transformers types that read a text in both directions and that keras-hub converts.
MODEL_TYPES = ("bert", "distilbert", "albert", "roberta", "xlm-roberta")
# keras-hub's converters assume these, and would give wrong vectors for any other value.
ASSUMED = {"hidden_act": ("gelu", "gelu_new"), "position_embedding_type": ("absolute",)}
MODULES = ("Transformer", "Pooling", "Normalize")
POOLINGS = {"mean_tokens": "mean", "cls_token": "first", "max_tokens": "max"}
DEFAULT_TOKENS = 256  # For a network that names no length of its own. It is MiniLM's too.
# E5 was trained with a prefix that only its model card gives.
E5_NAME, E5_PREFIX = re.compile(r"(?<![a-z0-9])e5-(small|base|large)"), "query: "


def require_tensorflow_text() -> None:
    if importlib.util.find_spec("tensorflow_text") is None:
        raise InputError(
            "Pretrained text encoders need the tensorflow-text package, which is not installed "
            "(it has no build for Windows). Install it, or fit with the encoder lexical."
        )


def load_text_preset(name: str) -> dict[str, Any]:
    """The arguments of `Sentences` for a built-in name, a preset or a local folder."""
    require_tensorflow_text()
    preset = Preset.find(name, "texts", MODEL_TYPES)
    config, own = preset.settings(pretrained.CONFIG), preset.settings(pretrained.SENTENCE_CONFIG)
    for key, assumed in ASSUMED.items():
        if config.get(key, assumed[0]) not in assumed:
            raise preset.refusal(f"its {key} is {config[key]}, which keras-hub does not follow")
    pooling, tokenizer, backbone = _pooling(preset), _tokenizer(preset), preset.load("Backbone")
    if not {"start_token_id", "end_token_id"} <= set(dir(tokenizer)) or not hasattr(
        backbone, "max_sequence_length"
    ):
        raise preset.refusal(f"{type(backbone).__name__} is not a BERT-like text encoder")
    return {
        "source": name,
        "tokenizer": tokenizer,
        "backbone": backbone,
        "max_tokens": min(
            own.get("max_seq_length") or DEFAULT_TOKENS, backbone.max_sequence_length
        ),
        "pooling": pooling,
        "prefix": _prefix(preset),
        "lowercase": bool(own.get("do_lower_case")),
    }


def _tokenizer(preset: Preset) -> Any:
    import keras_hub

    if preset.has(pretrained.SENTENCE_PIECES):  # Its config need not say that it is XLM-R's.
        with preset.loading():
            pieces = Path(preset.place, pretrained.SENTENCE_PIECES).read_bytes()
            return keras_hub.models.XLMRobertaTokenizer(pieces)
    try:
        tokenizer = preset.load("Tokenizer")
    except InputError:
        if not preset.has("merges.txt"):
            raise
        raise preset.refusal(
            "keras-hub cannot build its byte-pair tokenizer with the installed tokenizers package"
        ) from None
    if hasattr(tokenizer, "strip_accents"):
        # Unless it says otherwise, an uncased vocabulary has no accented words.
        stated = preset.settings(pretrained.TOKENIZER_CONFIG).get("strip_accents")
        tokenizer.strip_accents = tokenizer.lowercase if stated is None else stated
    return tokenizer


def _pooling(preset: Preset) -> str:
    for module in preset.settings("modules.json"):
        if (step := module["type"].rpartition(".")[2]) not in MODULES:
            raise preset.refusal(f"it ends in a {step} module, which keras-hub does not load")
    settings = preset.settings("1_Pooling/config.json")
    flags = [key for key, on in settings.items() if key.startswith("pooling_mode_") and on]
    modes = [flag.removeprefix("pooling_mode_") for flag in flags]
    mode = " and ".join(modes) or settings.get("pooling_mode", "mean")
    for long, pooling in POOLINGS.items():
        if mode in (long, long.partition("_")[0]):
            return pooling
    raise preset.refusal(f"it pools by {mode}, and only mean, max and class token are supported")


def _prefix(preset: Preset) -> str:
    settings = preset.settings("config_sentence_transformers.json")
    prompts = {name.lower(): text for name, text in (settings.get("prompts") or {}).items()}
    default = (settings.get("default_prompt_name") or "").lower()
    if stated := prompts.get("clustering") or prompts.get(default):
        return str(stated)
    names = f"{preset.name} {preset.settings(pretrained.CONFIG).get('_name_or_path')}"
    return E5_PREFIX if E5_NAME.search(names.lower()) else ""
