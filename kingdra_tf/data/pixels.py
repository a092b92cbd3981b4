"""Deep and transparent images as plain 8-bit ones, for files, arrays and the SavedModel alike."""

import tensorflow as tf

# Up to this many pixels, and this share more, may be faults of the sensor.
HOT_PIXELS, HOT_SHARE = 3, 0.001
HOT_RATIO = 1.25  # One that is this much brighter than all the others does not set the scale.
LIGHT = 0.75  # A figure brighter than this would all but vanish on white.


@tf.function(input_signature=[tf.TensorSpec((None, None, None), tf.float32)], autograph=False)
def to_eight_bits(deep: tf.Tensor) -> tf.Tensor:
    """[height, width, 1 to 4 channels], stretched: deep images seldom fill their range."""
    deep = tf.where(tf.math.is_finite(deep) & (deep > 0), deep, 0.0)
    channels = tf.shape(deep)[-1]
    colours = channels - 1 + channels % 2
    brightness = tf.reshape(tf.reduce_max(deep[..., :colours], axis=-1), [-1])
    count = tf.size(brightness)
    most_hot = HOT_PIXELS + tf.cast(HOT_SHARE * tf.cast(count, tf.float32), tf.int32)
    brightest = tf.math.top_k(brightness, tf.minimum(most_hot + 1, count)).values
    is_sound = (brightest <= HOT_RATIO * brightest[-1]) | (brightest[-1] == 0)
    white = tf.reduce_max(tf.where(is_sound, brightest, 0.0))
    tops = tf.where(tf.range(channels) < colours, white, tf.reduce_max(deep[..., -1]))
    return tf.cast(tf.round(255 * tf.minimum(tf.math.divide_no_nan(deep, tops), 1)), tf.uint8)


@tf.function(input_signature=[tf.TensorSpec((None,) * 4, tf.uint8)], autograph=False)
def without_alpha(images: tf.Tensor) -> tf.Tensor:
    """[batch, height, width, 1 to 4 channels] laid over white, or black if the figure is light."""

    def over_ground() -> tf.Tensor:
        pixels = tf.cast(images, tf.float32)
        colour, alpha = pixels[..., :-1], pixels[..., -1:] / 255
        seen = tf.reduce_mean(colour * alpha, axis=(1, 2, 3), keepdims=True)
        is_light = seen > 255 * LIGHT * tf.reduce_mean(alpha, axis=(1, 2, 3), keepdims=True)
        ground = tf.where(is_light, 0.0, 255.0)
        return tf.cast(tf.round(colour * alpha + ground * (1 - alpha)), tf.uint8)

    return tf.cond(tf.shape(images)[-1] % 2 == 0, over_ground, lambda: images)


@tf.function(input_signature=[tf.TensorSpec((), tf.string)], autograph=False)
def decode_png(data: tf.Tensor) -> tf.Tensor:
    """uint8 [height, width, 1 to 4 channels]. Pillow would cut deep colour to its top 8 bits."""
    bit_depth = tf.io.decode_raw(tf.strings.substr(data, 24, 1), tf.uint8)[0]
    header = tf.strings.split(data, b"IDAT", maxsplit=1)[0]
    # A colour that stands for transparent becomes an alpha channel only on request.
    has_key = tf.size(tf.strings.split(header, b"tRNS", maxsplit=1)) > 1

    def decode(dtype: tf.DType) -> tf.Tensor:
        return tf.cond(
            has_key,
            lambda: tf.io.decode_png(data, 4, dtype),
            lambda: tf.io.decode_png(data, 0, dtype),
        )

    return tf.cond(
        bit_depth == 16,
        lambda: to_eight_bits(tf.cast(decode(tf.uint16), tf.float32)),
        lambda: decode(tf.uint8),
    )
