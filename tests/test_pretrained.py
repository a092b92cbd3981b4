"""Named encoders follow their own files, and a cached one needs no connection."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import keras_hub
import numpy as np
import pytest
from huggingface_hub import constants as hub_constants

from kingdra_tf import InputError
from kingdra_tf.data.images import ImagesInMemory
from kingdra_tf.encoders import cache, pretrained
from kingdra_tf.encoders.image_presets import _from_timm, _from_transformers
from kingdra_tf.encoders.photos import PhotoEncoder
from kingdra_tf.encoders.sentences import Sentences
from kingdra_tf.runtime import hardware

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "query", ":", "cat", "dog"]


def write_settings(folder, files):
    for name, settings in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(settings))
    return str(folder)


def tiny_bert(folder, files):
    keras_hub.models.BertTokenizer(WORDS, lowercase=True).save_to_preset(folder)
    keras_hub.models.BertBackbone(len(WORDS), 1, 1, 8, 8).save_to_preset(folder)
    return write_settings(folder, files)


@pytest.mark.parametrize(
    ("folder", "files", "tokens", "pool"),
    [
        ("e5-small", {}, [2, 5, 6, 7, 8, 7, 3], lambda states: states.mean(axis=0)),
        (
            "short",
            {
                "sentence_bert_config.json": {"max_seq_length": 5},
                "1_Pooling/config.json": {"pooling_mode_cls_token": True},
                "config_sentence_transformers.json": {"prompts": {"Clustering": "dog "}},
            },
            [2, 8, 7, 8, 3],
            lambda states: states[0],
        ),
        (
            "max",
            {"1_Pooling/config.json": {"pooling_mode_max_tokens": True}},
            [2, 7, 8, 7, 3],
            lambda states: states.max(axis=0),
        ),
    ],
)
def test_text_encoder_follows_its_prefix_length_and_pooling(tmp_path, folder, files, tokens, pool):
    sentences, ids = Sentences.from_preset(tiny_bert(tmp_path / folder, files)), np.int32([tokens])
    inputs = {"token_ids": ids, "segment_ids": 0 * ids, "padding_mask": 0 * ids + 1}
    expected = pool(sentences.backbone(inputs)["sequence_output"][0].numpy())
    found = sentences.encode(["cat dog cat", "dog " * 9])[0]
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"config.json": {"model_type": "mpnet"}}, "its type is mpnet"),
        ({"config.json": {"model_type": "vit"}}, "its type is vit, and texts need"),
        ({"config.json": {"model_type": "bert", "hidden_act": "relu"}}, "hidden_act is relu"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "a Dense module"),
        ({"1_Pooling/config.json": {"pooling_mode_lasttoken": True}}, "pools by lasttoken"),
    ],
)
def test_text_encoder_that_cannot_be_followed_is_refused_with_the_reason(tmp_path, files, reason):
    with pytest.raises(InputError, match=reason):
        Sentences.from_preset(write_settings(tmp_path, files))


def test_missing_tensorflow_text_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow_text", None)
    with pytest.raises(InputError, match="need the tensorflow-text package"):
        Sentences.from_preset("minilm")


def test_swin_is_pooled_over_all_patches_of_its_own_crop_and_scale(tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda: False)
    network = keras_hub.models.SwinTransformerBackbone((8, 8, 3), 4, (1,), (1,), 2)
    network.save_to_preset(tmp_path)
    converter = keras_hub.models.SwinTransformerImageClassifierPreprocessor.image_converter_cls
    converter((8, 8), scale=0.01, offset=-1).save_to_preset(tmp_path)
    image = np.random.default_rng(0).integers(256, size=(1, 8, 12, 3), dtype=np.uint8)
    expected = network(image[:, :, 2:10] * np.float32(0.01) - 1).numpy().mean(axis=1)
    found = PhotoEncoder.from_preset(str(tmp_path)).encode(ImagesInMemory(image))
    np.testing.assert_allclose(found, 2 * expected / np.linalg.norm(expected), atol=1e-3)


def test_image_settings_are_read_from_either_hubs_files():
    common = {"side": 192, "mean": [0.1] * 3, "deviation": [0.2] * 3, "crop": 0.75}
    assert _from_transformers(
        {"size": {"shortest_edge": 256}, "do_center_crop": True, "crop_size": {"height": 192}}
        | {"image_mean": [0.1] * 3, "image_std": [0.2] * 3, "resample": 2}
    ) == common | {"interpolation": "bilinear"}
    assert _from_timm(
        {"input_size": [3, 192, 192], "crop_pct": 0.75, "mean": [0.1] * 3, "std": [0.2] * 3}
    ) == common | {"interpolation": "bicubic"}


@pytest.fixture
def empty_hub(monkeypatch, tmp_path):
    """A local hub that has nothing, with an empty cache. Gives the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(hub_constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(hub_constants, "ENDPOINT", address)
        monkeypatch.setattr(hub_constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield asked
        server.shutdown()


def test_built_in_is_asked_for_by_commit_and_never_once_cached(empty_hub, tmp_path):
    repository, commit, extra = pretrained.BUILT_IN["minilm"]
    with pytest.raises(InputError, match="first use needs a connection"):
        Sentences.from_preset("minilm")
    assert empty_hub == [f"/{repository}/resolve/{commit}/config.json"]

    folder = tmp_path / f"models--{repository.replace('/', '--')}" / "snapshots" / commit
    folder.mkdir(parents=True, exist_ok=True)
    write_settings(folder, {name: {} for name in ("config.json", "model.safetensors", *extra)})
    assert pretrained.Preset.find("minilm", "texts", ()).place == str(folder)
    assert len(empty_hub) == 1


def test_run_goes_on_when_the_cache_cannot_be_written(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("KINGDRA_CACHE_DIR", str(tmp_path / "file/cache"))
    keys = [bytes([n % 256, n // 256]) for n in range(600)]
    found = cache.cached_vectors("test", keys, 1, lambda rows: np.array(rows)[:, None])
    assert found[:, 0].tolist() == list(range(600))
    assert caplog.text.count("not being kept") == 1
