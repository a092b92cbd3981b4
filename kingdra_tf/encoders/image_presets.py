"""How a pretrained image encoder was meant to be used, as its own files say."""

from contextlib import suppress
from typing import Any

import numpy as np

from kingdra_tf.encoders import pretrained
from kingdra_tf.encoders.pretrained import Preset
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import hardware

# The Transformers types that keras-hub converts. Convolutional networks come from timm instead.
MODEL_TYPES = ("dinov2", "dinov2_with_registers", "dinov3_vit", "vit", "deit", "swin")
WITH_CLASS_TOKEN = ("DINOV2Backbone", "DINOV3Backbone", "ViTBackbone", "DeiTBackbone")
DEFAULT_SIDE = 224
PILLOW_BILINEAR = 2


def load_image_preset(name: str) -> dict[str, Any]:
    """The arguments of `PhotoEncoder` for a built-in name, a preset or a local folder."""
    preset = Preset.find(name, "images", MODEL_TYPES)
    config = preset.settings(pretrained.CONFIG)
    if "model_type" in config:
        settings = preset.settings(pretrained.PREPROCESSOR_CONFIG)
        if settings and config["model_type"] == "vit":  # Its processor's default is its own.
            settings.setdefault("resample", PILLOW_BILINEAR)
        own = _from_transformers(settings)
    elif "architecture" in config:
        own = _from_timm(config.get("pretrained_cfg", {}))
    else:
        own = _from_keras_hub(preset)
    if name in pretrained.BUILT_IN:  # These see the whole image, since its edges may matter.
        own.pop("crop", None)
    side = own.get("side", DEFAULT_SIDE)
    dtype = "mixed_bfloat16" if hardware.has_bfloat16() else "float32"
    backbone = preset.load("Backbone", image_shape=(side, side, 3), dtype=dtype)
    network = type(backbone).__name__
    has_one_output = len(backbone.inputs) == len(backbone.outputs) == 1
    if not has_one_output or len(backbone.outputs[0].shape) not in (3, 4):
        raise preset.refusal(f"{network} does not turn an image into one map of features")
    return own | {"source": name, "backbone": backbone, "class_token": network in WITH_CLASS_TOKEN}


def _from_transformers(settings: dict[str, Any]) -> dict[str, Any]:
    if not settings:
        return {}
    size = settings.get("size", DEFAULT_SIDE)
    own = {
        "side": _side(size),
        "mean": settings.get("image_mean"),
        "deviation": settings.get("image_std"),
        "interpolation": "bilinear" if settings.get("resample") == PILLOW_BILINEAR else "bicubic",
    }
    if not settings.get("do_normalize", True):
        own |= {"mean": [0.0] * 3, "deviation": [1.0] * 3}
    if settings.get("do_center_crop") and "crop_size" in settings:
        side = _side(settings["crop_size"])
        own |= {"side": side, "crop": min(side / _side(size), 1.0)}
    return own


def _side(size: int | dict[str, int]) -> int:
    return size if isinstance(size, int) else size.get("shortest_edge") or size["height"]


def _from_timm(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        "side": settings.get("input_size", [DEFAULT_SIDE])[-1],
        "mean": settings.get("mean"),
        "deviation": settings.get("std"),
        "interpolation": settings.get("interpolation", "bicubic"),
        "crop": settings.get("crop_pct"),
    }


def _from_keras_hub(preset: Preset) -> dict[str, Any]:
    with suppress(InputError):  # A preset of a bare network has no converter.
        converter = preset.load("ImageConverter")
        scale = np.broadcast_to(1.0 if converter.scale is None else converter.scale, 3) * 255
        offset = np.broadcast_to(0.0 if converter.offset is None else converter.offset, 3)
        return {
            "side": (converter.image_size or [DEFAULT_SIDE])[0],
            "mean": (-offset / scale).tolist(),
            "deviation": (1 / scale).tolist(),
            "interpolation": converter.interpolation,
            "crop": 1.0 if converter.crop_to_aspect_ratio else None,
        }
    return {}
