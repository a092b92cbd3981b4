"""An image has the same pixels as a file, as an array and in the SavedModel."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from kingdra_tf.data.images import ImageFiles, ImagesInMemory
from kingdra_tf.encoders.choose_for_images import fit_image_encoder
from kingdra_tf.encoders.images import PixelEncoder
from kingdra_tf.outputs.image_bytes import encode_files
from kingdra_tf.runtime.context import RunContext
from tests.odd_inputs import IMAGE_KINDS, deep_png, file_bytes, odd_image

ENCODER = PixelEncoder((8, 8, 3))
from_bytes = tf.function(
    lambda files: encode_files(files, ENCODER), [tf.TensorSpec([None], tf.string)], autograph=False
)


@pytest.fixture(scope="module")
def as_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")

    def write(*contents):
        for number, data in enumerate(contents):
            (folder / str(number)).write_bytes(data)
        return ImageFiles([folder / str(number) for number in range(len(contents))])

    return write


def pixels_of(array):
    return ImagesInMemory([array]).load(0)


@pytest.mark.parametrize("kind", IMAGE_KINDS)
@settings(max_examples=5)
@given(seed=st.integers(0, 2**16))
def test_file_array_and_bytes_give_the_same_pixels(as_files, kind, seed):
    data, array = odd_image(kind, seed)
    expected = ENCODER.encode(as_files(data))
    assert np.ptp(expected) > 0
    np.testing.assert_allclose(from_bytes([data]), expected, atol=1e-6)
    if array is not None:
        np.testing.assert_allclose(ENCODER.encode(ImagesInMemory([array])), expected, atol=1e-6)
    if array is not None and array.dtype == np.uint8:
        np.testing.assert_allclose(ENCODER.call(array[None]), expected, atol=1e-6)


def test_deep_image_is_stretched_and_a_hot_pixel_does_not_set_the_scale():
    deep = np.tile(np.uint16([0, 1000, 4000]), (9, 1))
    assert pixels_of(deep)[0, :, 0].tolist() == [0, 64, 255]
    deep[5, 0] = 65535
    assert pixels_of(deep)[[0, 5], :, 0].tolist() == [[0, 64, 255], [255, 64, 255]]
    assert not pixels_of(0 * deep).any()


@pytest.mark.parametrize(("ink", "expected"), [(0, [255, 127, 0]), (255, [0, 128, 255])])
def test_a_figure_on_a_transparent_ground_stays_visible(ink, expected):
    figure = np.uint8([[[ink, 0], [ink, 128], [ink, 255]]])
    assert pixels_of(figure).ravel().tolist() == expected


@pytest.mark.parametrize("form", ["JPEG", "PNG", "BMP", "WEBP"])
def test_a_broken_file_has_no_content_either_way(as_files, form):
    noise = np.random.default_rng(0).integers(256, size=(40, 40, 3), dtype=np.uint8)
    whole, deep = file_bytes(Image.fromarray(noise), form), deep_png(noise.astype(np.uint16))
    files = [whole, whole[: len(whole) // 2], whole[:20], deep[:500], b"", b"a note"]
    for rows in (ENCODER.encode(as_files(*files)), from_bytes(files).numpy()):
        assert np.isnan(rows).all(axis=1).tolist() == [False, True, True, True, True, True]


def test_further_pages_are_noted(as_files):
    pages = [Image.new("L", (4, 4), grey) for grey in (10, 200)]
    paged = file_bytes(pages[0], "TIFF", save_all=True, append_images=pages[1:])
    images, context = as_files(paged, file_bytes(pages[1], "TIFF")), RunContext()
    fit_image_encoder(images, "pixels", context)
    assert images.load(0).max() == 10
    assert context.notes == ["1 file(s) have several pages or frames; only the first is used."]


def test_only_converted_files_have_a_key_that_is_more_than_their_hash(as_files):
    images = as_files(*(odd_image(kind, 0)[0] for kind in ("jpeg", "rgba", "12-bit colour")))
    assert [len(images.digest(row)) for row in range(3)] == [32, 33, 33]


def test_a_large_file_is_previewed_without_being_read_again(as_files):
    images = as_files(file_bytes(Image.new("RGB", (1800, 900), "red"), "JPEG"))
    images.load(0)
    images.paths[0].unlink()
    preview = images.preview(0, 100)
    assert preview.size == (100, 50)
    np.testing.assert_allclose(preview.getpixel((9, 9)), (255, 0, 0), atol=3)
