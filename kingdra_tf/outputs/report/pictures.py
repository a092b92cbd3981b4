"""Thumbnails that fit the page, and links to the samples' own files."""

import base64
import io
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import numpy as np

from kingdra_tf.arrays import chunks
from kingdra_tf.data.images import Images

MAX_THUMBNAILS = 15_000
MIN_SIDE, MAX_SIDE, JPEG_QUALITY = 48, 224, 70
TRIAL_IMAGES = 16
IMAGES_PER_TASK = 32


def thumbnails(images: Images, rows: np.ndarray, readable: np.ndarray, max_bytes: int) -> list[str]:
    """Base64 JPEGs, as large as there is room for, of as many of the first `rows` as then fit.

    Args:
        readable: For each of `rows`. One that is not gets "".
    """
    wanted = np.where(readable, rows, -1)[:MAX_THUMBNAILS].tolist()
    side = _side_within(images, [row for row in wanted if row >= 0], max_bytes)

    def encode(part: list[int]) -> list[str]:
        return [_jpeg(images, row, side) if row >= 0 else "" for row in part]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        made = [jpeg for part in pool.map(encode, chunks(wanted, IMAGES_PER_TASK)) for jpeg in part]
    return made[: np.searchsorted(np.cumsum([len(jpeg) for jpeg in made]), max_bytes, "right")]


def are_tiny(images: Images, rows: np.ndarray) -> bool:
    """Whether these readable images are so small that the usual tiles would blur them."""
    return all(max(images.preview(row, MAX_SIDE).size) <= MIN_SIDE for row in rows[:TRIAL_IMAGES])


def _side_within(images: Images, rows: list[int], max_bytes: int) -> int:
    trial = rows[:: max(1, len(rows) // TRIAL_IMAGES)]
    side = MAX_SIDE
    # No JPEG takes more than a byte a pixel at this quality, so a few images need no trial.
    while side > MIN_SIDE and len(rows) * side**2 > max_bytes:
        expected = len(rows) * np.mean([len(_jpeg(images, row, side)) for row in trial])
        if expected <= 0.9 * max_bytes:
            break
        side = max(MIN_SIDE, int(side * (0.8 * max_bytes / expected) ** 0.5))
    return side


def _jpeg(images: Images, row: int, side: int) -> str:
    buffer = io.BytesIO()
    images.preview(row, side).save(buffer, "JPEG", quality=JPEG_QUALITY)
    return base64.b64encode(buffer.getvalue()).decode()


def links(files: Sequence[Path], page: Path) -> tuple[str, list[str]]:
    """The address that all the files' start with, and the rest of each.

    They are relative to the page, so they name no folder above both, and the two can move together.
    """
    paths = [os.path.abspath(file) for file in files]
    try:
        root = os.path.commonpath(list({os.path.dirname(path) for path in paths}))
        start = "./" + _quoted(os.path.relpath(root, page.parent))
    except ValueError:  # On Windows, the files are on another drive.
        return "", [Path(path).as_uri() for path in paths]
    return start + "/", [_quoted(path[len(root) :].lstrip(os.sep)) for path in paths]


def _quoted(path: str) -> str:
    return quote(os.fsencode(path.replace(os.sep, "/")))
