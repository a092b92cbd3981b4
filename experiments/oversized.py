"""Files just past each limit. Each function writes one in a folder and returns its path."""

import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np

from kingdra_tf.runtime.limits import LIMITS


def _hollow_array(path: Path, shape: tuple[int, int]) -> Path:
    np.lib.format.open_memmap(path, "w+", np.float32, shape)  # It takes no room on disk.
    return path


def npy_rows(folder: Path) -> Path:
    return _hollow_array(folder / "rows.npy", (LIMITS["rows"] + 1, 384))


def npy_columns(folder: Path) -> Path:
    return _hollow_array(folder / "columns.npy", (5_000, LIMITS["columns"] + 1))


def npz_rows(folder: Path) -> Path:
    header = {"descr": "<f4", "fortran_order": False, "shape": (LIMITS["rows"] + 1, 384)}
    with zipfile.ZipFile(folder / "rows.npz", "w") as archive, archive.open("x.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, header)
    return folder / "rows.npz"


def pixels(folder: Path) -> Path:
    def chunk(content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    side = int(LIMITS["pixels in an image"] ** 0.5) + 1
    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    (folder / "images").mkdir()
    (folder / "images/vast.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    return folder / "images"


def file_bytes(folder: Path) -> Path:
    with (folder / "vast.csv").open("wb") as file:
        file.truncate(LIMITS["bytes in a file of text"] + 1)
    return folder / "vast.csv"


def csv_rows(folder: Path) -> Path:
    (folder / "rows.csv").write_text("a,b\n" + "1,2\n" * (LIMITS["rows"] + 1))
    return folder / "rows.csv"


def csv_columns(folder: Path) -> Path:
    names = [f"c{i}" for i in range(LIMITS["columns in a table"] + 1)]
    (folder / "columns.csv").write_text(",".join(names) + f"\n{','.join('1' * len(names))}" * 500)
    return folder / "columns.csv"


def text_length(folder: Path) -> Path:
    (folder / "long.txt").write_text("short\n" + "word " * (LIMITS["characters in a text"] // 4))
    return folder / "long.txt"


HEADERS_ONLY = (npy_rows, npy_columns, npz_rows, pixels, file_bytes)
ALL = (*HEADERS_ONLY, csv_rows, csv_columns, text_length)
