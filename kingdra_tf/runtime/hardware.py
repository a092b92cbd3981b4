"""What the machine can do, for the choices that depend on it."""

import tensorflow as tf
from numpy._core._multiarray_umath import __cpu_features__


def has_gpu() -> bool:
    return bool(tf.config.get_visible_devices("GPU"))


def has_bfloat16() -> bool:
    """Whether bfloat16 products run in hardware. Emulated ones are slower than float32."""
    if gpus := tf.config.get_visible_devices("GPU"):
        details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
        return all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in details)
    return bool(__cpu_features__.get("AVX512BF16"))
