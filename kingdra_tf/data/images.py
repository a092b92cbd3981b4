"""Collections of images that are read one at a time, so that none has to fit in memory."""

import hashlib
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps

from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

_PIXEL_GUARD_LOCK = threading.Lock()
UNREADABLE = (OSError, ValueError, SyntaxError, EOFError)

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".heic", ".heif", ".avif", ".bmp", ".gif"}
SUFFIXES |= {".tif", ".tiff", ".pgm", ".ppm"}
# No encoder looks at more than 224 px, so a larger file is decoded at no less than four times that.
MIN_DECODED_SIDE = 896


class Images(ABC):
    """uint8 images, [height, width, 1 or 3]."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def load(self, index: int) -> np.ndarray | None:
        """The image, or None if it cannot be decoded."""

    def preview(self, index: int, side: int) -> Image.Image:
        """A readable image, shrunk to fit `side` x `side`."""
        return _thumbnail(self.load(index), side)

    def digest(self, index: int) -> bytes:
        """Identifies the image by its content."""
        pixels = self.load(index)
        assert pixels is not None
        return hashlib.sha256(str(pixels.shape).encode() + pixels.tobytes()).digest()


class ImagesInMemory(Images):
    """An array of images, or a list of arrays or PIL images of any sizes."""

    def __init__(self, images: Sequence[Any] | np.ndarray) -> None:
        self.images = images

    def __len__(self) -> int:
        return len(self.images)

    def load(self, index: int) -> np.ndarray:
        image = self.images[index]
        return _oriented_pixels(image) if isinstance(image, Image.Image) else as_uint8(image, index)


class ImageFiles(Images):
    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        pillow_heif.register_heif_opener()
        for path in paths:
            try:
                with suppress(*UNREADABLE):
                    _open(path).close()  # Reads the header alone.
            except Image.DecompressionBombError:
                most = limits.LIMITS["pixels in an image"]
                raise InputError(
                    f"The limit is {most:,} pixels in an image; {path} has more. "
                    "Shrink it, or move it away."
                ) from None

    def __len__(self) -> int:
        return len(self.paths)

    def preview(self, index: int, side: int) -> Image.Image:
        return _thumbnail(self.load(index, enough=side), side)

    def load(self, index: int, enough: int = MIN_DECODED_SIDE) -> np.ndarray | None:
        try:
            with _open(self.paths[index]) as image:
                image.draft(None, (enough, enough))
                return _oriented_pixels(image)
        except UNREADABLE:
            return None

    def digest(self, index: int) -> bytes:
        try:
            with self.paths[index].open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
        except OSError:
            return b""


class ImageSubset(Images):
    """Some of another collection's images."""

    def __init__(self, images: Images, rows: range | np.ndarray) -> None:
        self.images, self.rows = images, rows

    def __len__(self) -> int:
        return len(self.rows)

    def load(self, index: int) -> np.ndarray | None:
        return self.images.load(self.rows[index])

    def digest(self, index: int) -> bytes:
        return self.images.digest(self.rows[index])


class SpooledImages(Images):
    """Images that can only be streamed, copied to a temporary file."""

    def __init__(self, images: Iterable[np.ndarray]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as this object
        self._lock = threading.Lock()
        self._places: list[tuple[int, int, tuple[int, ...]]] = []
        for index, image in enumerate(images):
            pixels = as_uint8(image, index)
            self._places.append((self._file.tell(), pixels.size, pixels.shape))
            self._file.write(pixels.tobytes())

    def __len__(self) -> int:
        return len(self._places)

    def load(self, index: int) -> np.ndarray:
        start, size, shape = self._places[index]
        with self._lock:
            self._file.seek(start)
            return np.frombuffer(self._file.read(size), np.uint8).reshape(shape)


def _open(path: Path) -> Image.Image:
    """Reads the header under our limit on pixels. Pillow's is below a 200-megapixel phone's."""
    with _PIXEL_GUARD_LOCK:
        before = Image.MAX_IMAGE_PIXELS
        Image.MAX_IMAGE_PIXELS = limits.LIMITS["pixels in an image"] // 2  # It refuses twice this.
        try:
            return Image.open(path)
        finally:
            Image.MAX_IMAGE_PIXELS = before


def as_uint8(image: Any, index: int) -> np.ndarray:
    """An array's pixels on the 0 to 255 scale, with any alpha laid over white."""
    pixels = np.asarray(image)
    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    if pixels.ndim != 3 or pixels.shape[-1] not in (1, 3, 4) or not pixels.size:
        raise InputError(
            "An image must be [height, width] or [height, width, 1, 3 or 4 channels]; "
            f"image {index} has shape {np.shape(image)}."
        )
    limits.require("pixels in an image", pixels.shape[0] * pixels.shape[1], f"image {index}")
    if pixels.dtype != np.uint8:
        low, high = pixels.min(), pixels.max()
        fractions = pixels.dtype.kind in "fb" and high <= 1
        top = 1 if fractions else 65535 if pixels.dtype == np.uint16 else 255
        if not 0 <= low <= high <= top:
            raise InputError(
                f"Pixels must run from 0 to 255, or from 0 to 1; image {index} has {low} to {high}."
            )
        pixels = np.round(pixels * (255 / top)).astype(np.uint8)
    return _oriented_pixels(Image.fromarray(pixels)) if pixels.shape[-1] == 4 else pixels


def _thumbnail(pixels: np.ndarray | None, side: int) -> Image.Image:
    assert pixels is not None
    image = Image.fromarray(pixels if pixels.shape[-1] == 3 else pixels[..., 0])
    image.thumbnail((side, side))
    return image


def _oriented_pixels(image: Image.Image) -> np.ndarray:
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:  # Else it would only be copied.
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        # Deep images seldom fill their range, and a plain conversion would clip them to white.
        values = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        image = Image.fromarray(np.round(values * (255 / max(values.max(), 1e-9))).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode not in ("L", "RGB"):
        image = image.convert("L" if image.mode == "1" else "RGB")
    return np.atleast_3d(np.asarray(image.reduce(max(1, min(image.size) // MIN_DECODED_SIDE))))
