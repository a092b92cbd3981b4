"""Collections of images that are read one at a time, so that none has to fit in memory."""

import hashlib
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
from PIL import Image

from kingdra_tf.data import decoding
from kingdra_tf.errors import InputError
from kingdra_tf.runtime import limits

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".heic", ".heif", ".avif", ".bmp", ".gif"}
SUFFIXES |= {".tif", ".tiff", ".pgm", ".ppm"}
# Ends the cache key of a deep or transparent file. Change it when such files' pixels change.
CONVERSION = b"2"
# A camera's file is slow to decode twice, so a preview of about 15 kB is kept from the first time.
PREVIEW_SIDE, MAX_PREVIEWS = 224, 15_000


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

    def notes(self) -> list[str]:
        """What the user should know about how the images are read."""
        return []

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
        return (
            decoding.from_pillow(image)
            if isinstance(image, Image.Image)
            else decoding.from_array(image, index)
        )


class ImageFiles(Images):
    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        pillow_heif.register_heif_opener()
        self._converted: set[int] = set()
        self._previews: dict[int, bytes] = {}
        self._n_paged = 0
        for index, path in enumerate(paths):
            try:
                with suppress(*decoding.UNREADABLE), decoding.open_image(path) as header:
                    if not decoding.is_plain(header):
                        self._converted.add(index)
                    # A phone's JPEG often carries a depth map as a second frame.
                    self._n_paged += header.format != "MPO" and getattr(
                        header, "is_animated", False
                    )
            except Image.DecompressionBombError:
                most = limits.LIMITS["pixels in an image"]
                raise InputError(
                    f"The limit is {most:,} pixels in an image; {path} has more. "
                    "Shrink it, or move it away."
                ) from None

    def __len__(self) -> int:
        return len(self.paths)

    def notes(self) -> list[str]:
        note = f"{self._n_paged:,} file(s) have several pages or frames; only the first is used."
        return [note] if self._n_paged else []

    def preview(self, index: int, side: int) -> Image.Image:
        if index in self._previews and side <= PREVIEW_SIDE:
            return _thumbnail(
                decoding.from_pillow(Image.open(BytesIO(self._previews[index]))), side
            )
        return _thumbnail(self._read(index, side), side)

    def load(self, index: int) -> np.ndarray | None:
        pixels = self._read(index, decoding.MIN_DECODED_SIDE)
        is_large = pixels is not None and min(pixels.shape[:2]) >= decoding.MIN_DECODED_SIDE
        if is_large and len(self._previews) < MAX_PREVIEWS:
            jpeg = BytesIO()
            _thumbnail(pixels, PREVIEW_SIDE).save(jpeg, "JPEG", quality=90)
            self._previews[index] = jpeg.getvalue()
        return pixels

    def _read(self, index: int, enough: int) -> np.ndarray | None:
        try:
            return decoding.read_file(self.paths[index], enough)
        except decoding.UNREADABLE:
            return None

    def digest(self, index: int) -> bytes:
        try:
            with self.paths[index].open("rb") as file:
                content = hashlib.file_digest(file, "sha256").digest()
        except OSError:
            return b""
        return content + CONVERSION if index in self._converted else content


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
            pixels = decoding.from_array(image, index)
            self._places.append((self._file.tell(), pixels.size, pixels.shape))
            self._file.write(pixels.tobytes())

    def __len__(self) -> int:
        return len(self._places)

    def load(self, index: int) -> np.ndarray:
        start, size, shape = self._places[index]
        with self._lock:
            self._file.seek(start)
            return np.frombuffer(self._file.read(size), np.uint8).reshape(shape)


def _thumbnail(pixels: np.ndarray | None, side: int) -> Image.Image:
    assert pixels is not None
    image = decoding.to_pillow(pixels)
    image.thumbnail((side, side))
    return image
