"""One image, from a file, a Pillow image or an array, as upright uint8 [height, width, 1 or 3]."""

import struct
import threading
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from PIL import ExifTags, Image, ImageOps

from kingdra_tf.data.pixels import decode_png, to_eight_bits, without_alpha
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

_PIXEL_GUARD_LOCK = threading.Lock()
# Each of Pillow's formats, and TensorFlow, reports a damaged file in its own way.
UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, TypeError, IndexError, struct.error)
UNREADABLE += (tf.errors.InvalidArgumentError,)  # type: ignore[assignment]
# Encoders look at about 224 px, so a larger file is decoded at no less than four times that.
MIN_DECODED_SIDE = 896


def open_image(path: Path) -> Image.Image:
    """Reads the header under our limit on pixels. Pillow's is below a 200-megapixel phone's."""
    with _PIXEL_GUARD_LOCK:
        before = Image.MAX_IMAGE_PIXELS
        Image.MAX_IMAGE_PIXELS = limits.LIMITS["pixels in an image"] // 2  # It refuses twice this.
        try:
            return Image.open(path)
        finally:
            Image.MAX_IMAGE_PIXELS = before


def is_plain(image: Image.Image) -> bool:
    """Whether an image not yet loaded has 8 bits a channel and no transparency."""
    return not (_is_deep(image) or _is_deep_png(image) or image.has_transparency_data)


def read_file(path: Path, enough: int = MIN_DECODED_SIDE) -> np.ndarray:
    """A JPEG is decoded at a fraction of its size, where that leaves `enough` pixels a side."""
    with open_image(path) as image:
        image.draft(None, (enough, enough))
        if not _is_deep_png(image):
            return from_pillow(image)
        shallow = to_pillow(decode_png(path.read_bytes()).numpy())
        shallow.getexif().update(image.getexif())
        return from_pillow(shallow)


def from_pillow(image: Image.Image) -> np.ndarray:
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:  # Else it would only be copied.
        image = ImageOps.exif_transpose(image)
    if _is_deep(image):
        image = to_pillow(to_eight_bits(np.atleast_3d(np.asarray(image, np.float32))).numpy())
    is_grey = image.mode in ("1", "L", "LA")
    mode = ("L" if is_grey else "RGB") + ("A" if image.has_transparency_data else "")
    image = image if image.mode == mode else image.convert(mode)
    smaller = image.reduce(max(1, min(image.size) // MIN_DECODED_SIDE))
    return _opaque(np.atleast_3d(np.asarray(smaller)))


def from_array(image: Any, index: int) -> np.ndarray:
    """uint16 is stretched like a 16-bit file. Other numbers run to 255, or to 1."""
    pixels = np.asarray(image)
    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    if pixels.ndim != 3 or pixels.shape[-1] > 4 or not pixels.size:
        raise InputError(
            "An image must be [height, width] or [height, width, 1 to 4 channels]; "
            f"image {index} has shape {np.shape(image)}."
        )
    limits.require("pixels in an image", pixels.shape[0] * pixels.shape[1], f"image {index}")
    if pixels.dtype.kind == "u" and pixels.itemsize == 2:
        pixels = to_eight_bits(pixels.astype(np.float32)).numpy()
    elif pixels.dtype != np.uint8:
        low, high = pixels.min(), pixels.max()
        top = 1 if pixels.dtype.kind in "fb" and high <= 1 else 255
        if not 0 <= low <= high <= top:
            raise InputError(
                f"Pixels must run from 0 to 255, or from 0 to 1; image {index} has {low} to {high}."
            )
        pixels = np.round(pixels * (255 / top)).astype(np.uint8)
    return _opaque(pixels)


def to_pillow(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)


def _opaque(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.shape[-1] % 2 else without_alpha(pixels[None])[0].numpy()


def _is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _is_deep_png(image: Any) -> bool:
    return image.format == "PNG" and any(";16" in tile.args for tile in image.tile)
