"""Checking a path that the user gave for an output, before any work is done."""

import os
from pathlib import Path

from kingdra_tf.errors import InputError


def require_writable_parent(path: Path) -> Path:
    """The nearest folder above `path` that exists. It must take new files."""
    parent = next(folder for folder in path.absolute().parents if os.path.lexists(folder))
    if not parent.is_dir():
        raise InputError(f"Cannot write {path}: {parent} is not a folder.")
    if not os.access(parent, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {path}: {parent} is read-only.")
    return parent
