"""Clustering without labels, by an ensemble of ladder networks (Gupta et al., ICLR 2020)."""

from typing import TYPE_CHECKING, Any

from kingdra_tf.errors import InputError
from kingdra_tf.recipes import Recipe

if TYPE_CHECKING:
    from kingdra_tf.estimator import Kingdra

__all__ = ["InputError", "Kingdra", "Recipe"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and the graph functions do not load TensorFlow.
    if name == "Kingdra":
        from kingdra_tf.estimator import Kingdra

        return Kingdra
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
