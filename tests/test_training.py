from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf

from kingdra_tf import InputError, Kingdra, Recipe, fitting, recipes
from kingdra_tf.data.in_memory import as_samples
from kingdra_tf.metrics import accuracy
from kingdra_tf.runtime.workers import Workers
from kingdra_tf.training import rounds, step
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
    step._idle.clear()  # A step that is already traced would keep its epsilon.
    trainer = Trainer(DATA, 3, recipe, 0, Workers(strategy))
    # With the usual epsilon, Adam turns the rounding error of a zero gradient into a full step.
    trainer.step.optimizer.epsilon = 1e-3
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


def test_unsupervised_passes_keep_the_published_order_and_rounds_do_not():
    places = np.random.default_rng(0).permutation(90)
    data, rngs = replace(DATA, places=places), [np.random.default_rng(0)]
    first = plan_batches(data, None, 12, 15, rngs).rows[:, 0, 0].ravel()
    assert places[first].tolist() == [*range(90)] * 2
    later = plan_batches(data, LABELS[None], 6, 15, rngs).rows[:, 0, 0].ravel()
    assert sorted(later) == [*range(90)] and np.mean(later == first[:90]) < 0.2


@pytest.mark.parametrize(("is_published", "is_wanted"), [(1, 1), (1, 0), (0, 1)])
def test_only_a_published_order_is_kept_and_only_if_asked(is_published, is_wanted, monkeypatch):
    seen, places = [], np.arange(90)[::-1]
    monkeypatch.setattr(fitting, "Trainer", lambda *a: seen.append(a[0].places) or Trainer(*a))
    samples = replace(as_samples(ROWS), published_places=places if is_published else None)
    recipe = replace(SMALL, rounds=0, epochs=1, published_order=bool(is_wanted))
    Kingdra(3, recipe=recipe).fit(samples)
    np.testing.assert_equal(seen, [places if is_published and is_wanted else None])


@pytest.mark.parametrize(
    ("asked", "agreements", "shares"),
    [
        (None, [1, 1], [1, 1 / 8]),
        (None, [0.5, 1, 0.5], [1, 1 / 2, 1 / 8]),
        (None, [0.5] * 4, [1, 1 / 2, 1 / 4, 1 / 8]),
        (3, [1] * 4, [1, 1 / 2, 1 / 4, 1 / 8]),
    ],
)
def test_settled_members_get_one_last_round_unless_rounds_were_asked_for(
    asked, agreements, shares, monkeypatch
):
    found, used = iter(agreements), []
    monkeypatch.setattr(rounds, "majority", lambda votes, _: (votes[:, 0], next(found)))
    monkeypatch.setattr(Trainer, "train", lambda *arguments: used.append(arguments[-1]))
    trainer = Trainer(DATA, 3, replace(SMALL, rounds=asked, last_learning_rate=1 / 8), 0, Workers())
    done = list(rounds.run_rounds(trainer))
    assert used == pytest.approx(shares)
    assert not list(rounds.run_rounds(trainer, done[-1]))


def test_members_begin_at_their_starts_and_train_longer_on_harder_ones():
    rows, labels = blobs([150] * 4)

    def trainer_for(start):
        data = TrainingSet(rows[None], start=np.stack([start, 3 - start]), noise_unit=0.1)
        return Trainer(data, 4, Recipe(members=2), 0, Workers())

    easy, hard = trainer_for(labels), trainer_for(np.arange(600) % 4)
    np.testing.assert_array_equal(easy.model.vote(rows)[0].T, easy.data.start)
    assert easy.misfit == 0 and hard.misfit > 0.4
    assert [t.steps_in(n) for t in (easy, hard) for n in (0, 1)] == [20, 20, 150, 75]


def test_a_second_fit_reuses_the_traced_step_and_nothing_that_it_learned():
    step._idle.clear()
    first = Kingdra(3).fit(ROWS)
    before, (kept,) = first.predict_proba(ROWS), step._idle.values()
    Kingdra(3, random_state=1).fit(blobs([70, 10, 10], width=6, seed=1)[0])
    again = Kingdra(3).fit(ROWS)
    assert [*step._idle.values()] == [kept] and kept.run.experimental_get_tracing_count() == 1
    for model in (first, again):
        np.testing.assert_array_equal(model.predict_proba(ROWS), before)


def test_fits_in_two_threads_do_not_share_a_step():
    def fit(seed):
        return Kingdra(3, random_state=seed).fit(ROWS).confidence_

    alone = [fit(seed) for seed in range(2)]
    with ThreadPoolExecutor(2) as threads:
        np.testing.assert_allclose(list(threads.map(fit, range(2))), alone, atol=1e-3)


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
        "20news": (10, 5, 1.2, 0.002, (10, 9)),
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
