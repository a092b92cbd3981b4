"""Image files decoded in TensorFlow's ops, for the SavedModel's `from_bytes`."""

import tensorflow as tf

from kingdra_tf.data.pixels import decode_png
from kingdra_tf.encoders.images import ImageEncoder

EXIF_BYTES = 8192
# The start of the EXIF orientation entry in each byte order, and where its value follows.
ORIENTATION_TAGS = (
    (b"\x01\x12\x00\x03\x00\x00\x00\x01", 9),
    (b"\x12\x01\x03\x00\x01\x00\x00\x00", 8),
)
JPEG_SCAN, JPEG_END = b"\xff\xda", b"\xff\xd9"
BMP_HEADER, BMP_DEPTH = 14, 28  # Where the second header starts, and where the bits a pixel stand.
SIMPLE_BMP = r"[\x08\x18\x20]\x00[\x00\x03]"


def encode_files(files: tf.Tensor, encoder: ImageEncoder) -> tf.Tensor:
    """[batch, features], with NaN for a file that is cut short or is of no known format."""
    readable = tf.map_fn(_is_whole, files, fn_output_signature=tf.bool)
    images = tf.map_fn(
        lambda pair: tf.cond(
            pair[1],
            lambda: encoder.resize(_decode(pair[0])[None])[0],
            lambda: tf.zeros(encoder.shape, tf.uint8),
        ),
        (files, readable),
        fn_output_signature=tf.TensorSpec(encoder.shape, tf.uint8),
    )
    return tf.where(readable[:, None], encoder.embed(images), float("nan"))


def _decode(data: tf.Tensor) -> tf.Tensor:
    """Upright pixels, [height, width, 1 to 4 channels]."""
    decoders = [
        (tf.io.is_jpeg(data), lambda: tf.io.decode_jpeg(data, 3, dct_method="INTEGER_ACCURATE")),
        (_has_at(data, 0, b"\x89PNG"), lambda: decode_png(data)),
        (_has_at(data, 0, b"BM") & _has_at(data, BMP_DEPTH, b"\x08"), lambda: _palette_bmp(data)),
    ]
    pixels = tf.case(decoders, lambda: tf.io.decode_image(data, expand_animations=False))
    turn = _orientation(data)
    pixels = tf.cond(turn > 4, lambda: tf.transpose(pixels, (1, 0, 2)), lambda: pixels)
    flips = [tf.reduce_any(turn == values) for values in ((3, 4, 7, 8), (2, 3, 6, 7))]
    return tf.reverse(pixels, tf.where(flips)[:, 0])


def _palette_bmp(data: tf.Tensor) -> tf.Tensor:
    """TensorFlow gives the colours' numbers. The table follows the two headers, blue first."""
    table = _slice(data, BMP_HEADER + _number_at(data, BMP_HEADER), 256 * 4)
    colours = tf.reshape(tf.io.decode_raw(table, tf.uint8, fixed_length=256 * 4), (256, 4))
    return tf.gather(colours[:, 2::-1], tf.cast(tf.io.decode_bmp(data)[..., 0], tf.int32))


def _is_whole(data: tf.Tensor) -> tf.Tensor:
    """A decoder's error would fail the whole batch, so the usual faults are looked for first."""
    size = tf.strings.length(data)
    # 8, 24 or 32 bits a pixel, and not run-length coded.
    is_simple_bmp = tf.strings.regex_full_match(_slice(data, BMP_DEPTH, 3), SIMPLE_BMP)
    checks = [
        (tf.io.is_jpeg(data), lambda: _contains(_jpeg_scan(data), JPEG_END)),
        (_has_at(data, 0, b"\x89PNG"), lambda: _contains(data, b"IEND\xaeB`\x82")),
        (_has_at(data, 0, b"GIF8"), lambda: _contains(data, b"\x00;")),
        (_has_at(data, 0, b"BM"), lambda: (_number_at(data, 2) <= size) & is_simple_bmp),
        (_has_at(data, 8, b"WEBP"), lambda: _number_at(data, 4) + 8 <= size),
    ]
    return tf.case(checks, lambda: tf.constant(False))


def _jpeg_scan(data: tf.Tensor) -> tf.Tensor:
    """What follows the segments of the header, one of which may hold a whole thumbnail."""

    def next_segment(place: tf.Tensor) -> tuple[tf.Tensor]:
        length = tf.io.decode_raw(_slice(data, place + 2, 2), tf.uint8, fixed_length=2)
        high, low = tf.unstack(tf.cast(length, tf.int32), 2)
        return (place + tf.where(_has_at(data, place, b"\xff\xff"), 1, 2 + 256 * high + low),)

    (start,) = tf.while_loop(
        lambda place: _has_at(data, place, b"\xff") & ~_has_at(data, place, JPEG_SCAN),
        next_segment,
        (tf.constant(2),),
    )
    return _slice(data, start, -1)


def _slice(data: tf.Tensor, start: tf.Tensor | int, length: int) -> tf.Tensor:
    return tf.strings.substr(data, tf.minimum(start, tf.strings.length(data)), length)


def _has_at(data: tf.Tensor, start: tf.Tensor | int, mark: bytes) -> tf.Tensor:
    return _slice(data, start, len(mark)) == mark


def _number_at(data: tf.Tensor, start: int) -> tf.Tensor:
    return tf.io.decode_raw(_slice(data, start, 4), tf.int32, fixed_length=4)[0]


def _contains(data: tf.Tensor, mark: bytes) -> tf.Tensor:
    return tf.size(tf.strings.split(data, mark, maxsplit=1)) > 1


def _orientation(data: tf.Tensor) -> tf.Tensor:
    """The EXIF orientation, 1 to 8, which TensorFlow's decoders ignore."""
    windows = tf.strings.substr(
        data + b" " * EXIF_BYTES, tf.range(EXIF_BYTES), tf.fill([EXIF_BYTES], 10)
    )
    found = [
        tf.io.decode_raw(
            windows[tf.strings.substr(windows, 0, 8) == tag], tf.uint8, fixed_length=10
        )[:, at]
        for tag, at in ORIENTATION_TAGS
    ]
    return tf.cast(tf.concat([*found, tf.ones(1, tf.uint8)], axis=0)[0], tf.int32)
