import hashlib
import json
import re
import shutil
import zipfile

import keras
import numpy as np
import pytest
import tensorflow as tf

from kingdra_tf import InputError, Kingdra
from kingdra_tf.model import migration
from kingdra_tf.model.folder import FORMAT_VERSION
from tests.helpers import quick, served
from tests.models import FOLDER, inputs_of

CASES = sorted(FOLDER.glob("v*/*"))


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FOLDER / "v1/counts/model", tmp_path / "model")


def test_every_format_version_has_its_models():
    assert {case.parent.name for case in CASES} == {f"v{n + 1}" for n in range(FORMAT_VERSION)}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}-{case.name}")
def test_released_model_opens_whole_and_answers_as_it_did(case):
    model, stored = Kingdra.load(case / "model"), np.load(case / "model/training_rows.npz")
    expected = np.loadtxt(case / "probabilities.txt")
    np.testing.assert_allclose(model.predict_proba(inputs_of(case)), expected, atol=2e-3)
    np.testing.assert_array_equal(model.labels_, stored["labels"])
    assert model.summary_.names == json.loads((case / "model/kingdra.json").read_text())["names"]
    if case.parent.name != "v1":
        found = model.assign(inputs_of(case))
        np.testing.assert_array_equal(found.levels, np.loadtxt(case / "levels.txt", ndmin=2))
        np.testing.assert_allclose(found.typicality, np.loadtxt(case / "scores.txt"), atol=0.05)


def test_todays_models_use_every_saved_class_several_levels_and_a_retired_number():
    configs, descriptions = "", []
    for model in FOLDER.glob(f"v{FORMAT_VERSION}/*/model"):
        with zipfile.ZipFile(model / "networks.keras") as archive:
            configs += archive.read("config.json").decode()
        descriptions.append(json.loads((model / "kingdra.json").read_text()))
    saved = {
        name
        for name, layer in keras.saving.get_custom_objects().items()
        if name.startswith("kingdra_tf>") and layer.__module__ != migration.__name__
    }
    assert set(re.findall(r"kingdra_tf>\w+", configs)) == saved
    assert any(len(found["levels"]) > 1 and found["retired"] for found in descriptions)


def test_format_1_model_is_saved_again_served_reported_and_corrected(tmp_path):
    case = FOLDER / "v1/table"
    Kingdra.load(case / "model").save(tmp_path / "model")
    model, table = Kingdra.load(tmp_path / "model"), inputs_of(case)
    expected = np.loadtxt(case / "probabilities.txt")
    np.testing.assert_allclose(model.predict_proba(table), expected, atol=2e-3)
    saved = served(model, tmp_path)
    columns = {name: tf.constant(cells) for name, cells in table.to_dict("list").items()}
    answer = saved.signatures["serving_default"](**columns)
    np.testing.assert_allclose(answer["probabilities"], expected, atol=2e-3)
    model.report(tmp_path / "report.html", table)
    refit = quick(3, encoder="lexical").fit(table, previous=model, edits={"rename": {0: "Mine"}})
    np.testing.assert_array_equal(refit.labels_, expected.argmax(axis=1))
    assert refit.summary_.names[0] == "Mine"


@pytest.mark.parametrize("name", ["networks.keras", "training_rows.npz", "kingdra.json"])
@pytest.mark.parametrize("damage", ["flip", "cut", "remove"])
def test_damage_is_noticed(folder, name, damage):
    data = bytearray((folder / name).read_bytes())
    data[len(data) // 2] ^= 0x80
    (folder / name).write_bytes(data[:100] if damage == "cut" else data)
    if damage == "remove":
        (folder / name).unlink()
    with pytest.raises(InputError, match=r"is damaged|not a saved model"):
        Kingdra.load(folder)


def test_newer_model_is_refused(folder):
    (folder / "kingdra.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match=r"format version 99.*Upgrade"):
        Kingdra.load(folder)


@pytest.mark.parametrize(
    "stranger", [keras.layers.Lambda(lambda rows: rows), keras.layers.Dense(1), keras.ops.relu]
)
def test_model_that_names_anything_foreign_is_not_opened(folder, stranger):
    networks = folder / "networks.keras"
    with zipfile.ZipFile(networks) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    config = json.loads(files["config.json"])
    config["config"]["scaler"] = keras.saving.serialize_keras_object(stranger)
    with zipfile.ZipFile(networks, "w") as archive:
        for name, data in (files | {"config.json": json.dumps(config)}).items():
            archive.writestr(name, data)
    description = json.loads((folder / "kingdra.json").read_text())
    description["sha256"]["networks.keras"] = hashlib.sha256(networks.read_bytes()).hexdigest()
    (folder / "kingdra.json").write_text(json.dumps(description))
    with pytest.raises(InputError, match="no Kingdra model holds"):
        Kingdra.load(folder)
