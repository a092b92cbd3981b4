"""Image files and texts of the kinds that decoders and tokenizers treat differently."""

import io

import numpy as np
import tensorflow as tf
from hypothesis import strategies as st
from PIL import Image

from tests.helpers import TOPICS

IMAGE_KINDS = [
    *("grey", "grey with alpha", "rgba", "light on transparent", "jpeg", "grey jpeg", "turned"),
    *("12-bit grey", "12-bit colour", "16-bit with alpha", "hot pixel", "1-bit", "webp", "gif"),
    *("palette", "transparent palette", "4-colour transparent palette", "transparent grey"),
    *("bmp", "palette bmp"),
]
FOOTER = "Sent from the desk of the team that never sleeps at all"
SUBJECTS = {
    "en": ["the weather will be rainy and cold", "I want to order a pizza with cheese"],
    "de": ["das Wetter wird regnerisch und kalt", "ich möchte eine Pizza mit Käse bestellen"],
    "ru": ["погода будет дождливой и холодной", "я хочу заказать пиццу с сыром"],
}
FRAGMENTS = [
    *" ".join(TOPICS).split()[::3],
    *(" ", "\u00a0", "\u2003", "\n", "\x00", "\u200b", "\ufeff", "\u00ad", "n/a", "-", FOOTER),
    *("Café", "Cafe\u0301", "İzmir", "STRAßE", "한국", "\u1112\u1161\u11ab", "中文", "🎉", "[SEP]"),
]
odd_texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=12).map("".join)


def file_bytes(image, form="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, form, **options)
    return buffer.getvalue()


def deep_png(pixels):
    return tf.io.encode_png(np.atleast_3d(pixels)).numpy()


def odd_image(kind, seed):
    """A file's bytes, and the array that it holds, or None if no array is quite the same."""
    rng = np.random.default_rng(seed)
    noise = rng.integers(256, size=(*rng.integers(6, 30, size=2), 4), dtype=np.uint8)
    grey, colour, deep = noise[..., 0], noise[..., :3], noise.astype(np.uint16) * 16
    arrays = {
        "grey": grey,
        "grey with alpha": noise[..., :2],
        "rgba": noise,
        "light on transparent": noise | np.uint8([240, 240, 240, 0]),
        "12-bit grey": deep[..., 0],
        "12-bit colour": deep[..., :3],
        "16-bit with alpha": deep[..., :2] * 16,
        "hot pixel": np.where(grey == grey.max(), 65535, deep[..., 0]).astype(np.uint16),
    }
    if kind in arrays:
        array = arrays[kind]
        is_deep = array.dtype == np.uint16
        return deep_png(array) if is_deep else file_bytes(Image.fromarray(array)), array
    photo, exif = Image.fromarray(colour), Image.Exif()
    exif[0x0112] = seed % 8 + 1
    image, form, options = {
        "jpeg": (photo, "JPEG", {}),
        "grey jpeg": (photo.convert("L"), "JPEG", {"progressive": True}),
        "turned": (photo, "JPEG", {"exif": exif}),
        "1-bit": (photo.convert("1"), "PNG", {}),
        "webp": (Image.fromarray(noise), "WEBP", {"lossless": True}),
        "gif": (photo.quantize(50), "GIF", {}),
        "bmp": (photo, "BMP", {}),
        "palette bmp": (photo.quantize(50), "BMP", {}),
        "palette": (photo.quantize(50), "PNG", {}),
        "transparent palette": (photo.quantize(50), "PNG", {"transparency": 1}),
        "4-colour transparent palette": (photo.quantize(4), "PNG", {"transparency": 1}),
        "transparent grey": (Image.fromarray(grey // 64 * 64), "PNG", {"transparency": 64}),
    }[kind]
    return file_bytes(image, form, **options), None
