from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf

from kingdra_tf import InputError, Kingdra, Recipe, fitting, recipes
from kingdra_tf.metrics import accuracy
from kingdra_tf.runtime.workers import Workers
from kingdra_tf.training import rounds
from kingdra_tf.training.batches import TrainingSet, plan_batches, serve
from kingdra_tf.training.trainer import Trainer
from tests.helpers import blobs

SMALL = recipes.resolve(
    "paper-mnist",
    {"members": 3, "widths": (12, 8), "batch_size": 16, "precision": "float32", "xla": False},
)
ONE, TWO = (tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"][:count]) for count in (1, 2))
ROWS, LABELS = blobs([30, 30, 30], width=6, spread=2)
DATA = TrainingSet(ROWS[None], neighbours=np.arange(90)[::-1, None])


def trained(recipe, strategy=ONE):
    trainer = Trainer(DATA, 3, recipe, 0, Workers(strategy))
    # With the usual epsilon, Adam turns the rounding error of a zero gradient into a full step.
    trainer.optimizer.epsilon = 1e-3
    losses = trainer.train(1, 6, np.tile(LABELS, (recipe.members, 1)))
    trainer.model.store_statistics(ROWS)
    return trainer.model(ROWS).numpy(), losses


def test_stacked_member_trains_like_the_same_member_alone():
    stacked, alone = trained(SMALL)[0], trained(replace(SMALL, members=1))[0]
    np.testing.assert_allclose(stacked[0], alone[0], atol=1e-4)
    assert np.abs(stacked[0] - stacked[2]).max() > 0.1


@pytest.mark.parametrize(
    "settings",
    [
        {"noise": 0.0},
        {"noise": 0.0, "loss": "dot"},
        {"neighbour_weight": 1.0, "marginal_memory": 0.5},
    ],
)
def test_two_replicas_match_one(settings):
    recipe = replace(SMALL, **settings)
    (one, one_losses), (two, two_losses) = trained(recipe), trained(recipe, TWO)
    np.testing.assert_allclose(one, two, atol=2e-4)
    assert two_losses == pytest.approx(one_losses, rel=1e-3, abs=1e-6)


def test_xla_and_bfloat16_stay_close_to_plain_float32():
    plain = trained(SMALL)[1]
    assert trained(replace(SMALL, xla=True, precision="bfloat16"))[1] == pytest.approx(
        plain, rel=0.05
    )


def test_replicas_get_their_own_rows_and_noise():
    plan = plan_batches(DATA, None, 1, 16, [np.random.default_rng(0)])
    rows, noise, _ = next(serve(plan, tf.constant(ROWS), 2).as_numpy_iterator())
    assert len(np.unique(rows[:, 0, 0].reshape(16, -1), axis=0)) == 16
    assert not noise[:, :, 0].any() and noise[:, :, 1].all()
    assert (noise[0, :, 1] != noise[1, :, 1]).all()


def test_supervised_batches_draw_equally_from_each_class():
    targets = np.array([[0] * 70 + [1] * 10 + [2] * 2 + [-1] * 8])
    plan = plan_batches(DATA, targets, 4, 12, [np.random.default_rng(0)])
    assert [np.bincount(step[0]).tolist() for step in plan.targets] == [[4, 4, 4]] * 4
    np.testing.assert_array_equal(targets[0][plan.rows[:, :, 2]], plan.targets)


def test_round_with_too_few_classes_reuses_the_best_earlier_set(monkeypatch):
    short, lopsided = LABELS.clip(max=1), np.r_[[0] * 88, 1, 2]
    found = iter([short, LABELS, lopsided, short])
    monkeypatch.setattr(rounds, "extract_pseudo_labels", lambda *_: next(found))
    trainer = Trainer(DATA, 3, replace(SMALL, rounds=3, epochs=1), 0, Workers())
    done = list(rounds.run_rounds(trainer))
    expected = [np.full(90, -1), LABELS, lopsided, LABELS]
    np.testing.assert_array_equal([round_.pseudo_labels for round_ in done], expected)
    assert ["supervised" in round_.losses for round_ in done] == [False, False, True, True]


@pytest.mark.parametrize("loss", ["im", "dot"])
def test_paper_recipe_finds_blobs_from_random_weights(loss):
    rows, labels = blobs([200] * 3, width=20, spread=2)
    recipe = replace(SMALL, members=5, widths=(64, 64), batch_size=64, min_confidence=0.0)
    model = Kingdra(3, recipe=recipe, loss=loss, n_rounds=1, n_epochs=10).fit(rows)
    assert accuracy(labels, model.labels_) > 0.98


def test_users_own_loss_is_trained_and_a_diverging_one_is_refused():
    def first_cluster(probabilities):
        return -100 * tf.reduce_mean(probabilities[..., 0], axis=-1)

    assert (
        trained(replace(SMALL, loss=first_cluster))[0][..., 0].mean()
        > trained(SMALL)[0][..., 0].mean()
    )
    with pytest.raises(InputError, match="diverged"):
        trained(replace(SMALL, loss=lambda p: first_cluster(p) / 0))


def test_estimator_trains_under_the_strategy_in_scope():
    rows, labels = blobs([40, 40, 41])
    with TWO.scope():
        model = Kingdra(3, recipe=Recipe(members=2, rounds=1)).fit(rows)
    assert accuracy(labels, model.predict(rows)) == 1


def test_interrupted_fit_resumes_to_the_same_result(tmp_path, monkeypatch):
    def stop_after_round_one(record):
        if record.number == 1:
            raise KeyboardInterrupt

    model, seen = Kingdra(3, n_members=2, n_rounds=2, n_epochs=10), []
    unbroken = model.fit(ROWS).confidence_
    with pytest.raises(KeyboardInterrupt):
        model.fit_assign(ROWS, checkpoint=tmp_path / "state", on_round=stop_after_round_one)
    train = Trainer.train
    monkeypatch.setattr(Trainer, "train", lambda self, n, *a: seen.append(n) or train(self, n, *a))
    monkeypatch.setattr(fitting, "prepare", None)
    model.fit_assign(ROWS, checkpoint=tmp_path / "state")
    assert seen == [2]
    np.testing.assert_array_equal(model.confidence_, unbroken)


def test_paper_recipes_hold_the_papers_table():
    table = {
        name.removeprefix("paper-"): (
            r.rounds + 1,
            r.epochs,
            r.noise,
            r.learning_rate,
            r.thresholds(),
        )
        for name, r in recipes.RECIPES.items()
        if name != "default"
    }
    assert table == {
        "mnist": (50, 5, 0.3, 0.002, (10, 9)),
        "stl10": (30, 6, 1, 0.002, (10, 9)),
        "cifar10": (30, 1, 0.3, 0.02, (10, 9)),
        "reuters": (10, 6, 3, 0.002, (9, 8)),
        "20news": (10, 5, 0.3, 0.002, (10, 9)),
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"members": 0}, "members must be at least 1; got 0"),
        ({"loss": "l2"}, "loss must be one of im, dot; got 'l2'"),
        ({"noise": float("nan")}, "noise must be at least 0"),
        ({"epochs": 1.5}, "epochs must be of type int"),
        ({"widths": (8, 0)}, "widths must be at least 1; got 0"),
    ],
)
def test_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        Recipe(**settings)
