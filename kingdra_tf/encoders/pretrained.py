"""Loading keras-hub presets."""

from pathlib import Path
from typing import Any

from kingdra_tf.errors import InputError

PRESETS = {
    "dinov2-small": "hf://facebook/dinov2-small",
    "dinov2-base": "hf://facebook/dinov2-base",
    "resnet50": "hf://timm/resnet50.a1_in1k",
    "vit-base": "hf://google/vit-base-patch16-224",
    "minilm": "hf://sentence-transformers/all-MiniLM-L6-v2",
    "minilm-l12": "hf://sentence-transformers/all-MiniLM-L12-v2",
}


def load(name: str, part: str, **arguments: Any) -> Any:
    """The `Backbone` or `Tokenizer` of a built-in name, a preset or a local folder."""
    import keras_hub  # Takes a second, which runs without a pretrained encoder should not pay.

    preset = PRESETS.get(name, name)
    if not (
        "://" in preset or Path(preset).is_dir() or preset in keras_hub.models.Backbone.presets
    ):
        raise InputError(
            f"There is no encoder called {name!r}. Give auto, none, gradients, pixels, lexical, "
            f"tfidf, {', '.join(PRESETS)}, a keras-hub preset, or a folder that holds one."
        )
    try:
        return getattr(keras_hub.models, part).from_preset(preset, **arguments)
    except Exception as error:  # Hubs, converters and the network each fail in their own way.
        raise InputError(
            f"Could not load the encoder {preset} for this kind of data. Its first use needs a "
            "connection; with none, name a local folder, or gradients or lexical. "
            f"The cause: {str(error).strip()[:300]}"
        ) from None
