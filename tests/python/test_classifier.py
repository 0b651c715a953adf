import numpy as np
import pytest
from randlearn import ELMClassifier
from reference import left_out_predictions, problem
from scipy import special
from sklearn.metrics import log_loss


def labelled(classes, rows=300):
    X, y = problem(rows)
    return X, np.digitize(y, np.quantile(y, np.arange(1, classes) / classes))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("neurons", [20, 200])
def test_random_labels_score_as_chance_and_as_brute_force(classes, neurons):
    X, _ = problem(120)
    labels = np.random.default_rng(1).integers(classes, size=120)
    model = ELMClassifier(neurons, alpha=0.1).fit(X, labels)
    scores = left_out_predictions(model.features(X), 2 * np.eye(classes)[labels] - 1, 0.1)
    assert model.loo_accuracy_ == pytest.approx(np.mean(scores.argmax(axis=1) == labels))
    assert model.loo_accuracy_ == pytest.approx(1 / classes, abs=0.15)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.filterwarnings("ignore:.*far outside")
def test_probabilities_agree_with_predictions(classes):
    X, labels = labelled(classes)
    model = ELMClassifier(100).fit(X, np.array(list("edcba"))[labels])
    probabilities = model.predict_proba(10 * X)
    assert probabilities.shape == (len(X), classes)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(
        model.classes_[probabilities.argmax(axis=1)], model.predict(10 * X)
    )


def test_probabilities_come_near_the_true_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12000, 3))
    truth = special.expit(2 * X[:, 0] * X[:, 1] + X[:, 2])
    labels = rng.random(12000) < truth
    model = ELMClassifier(200).fit(X[:6000], labels[:6000])
    best = log_loss(labels[6000:], truth[6000:])
    assert log_loss(labels[6000:], model.predict_proba(X[6000:])) < 1.05 * best


def test_class_weights_are_sample_weights():
    X, y = problem()
    labels = np.where(y > 1, "rare", "common")
    share = np.mean(labels == "rare")
    for class_weight, rare, common in [
        ({"rare": 5}, 5, 1),
        ("balanced", 0.5 / share, 0.5 / (1 - share)),
    ]:
        model = ELMClassifier(50, class_weight=class_weight).fit(X, labels)
        same = ELMClassifier(50).fit(X, labels, np.where(labels == "rare", rare, common))
        np.testing.assert_allclose(model.predict_proba(X), same.predict_proba(X), atol=1e-6)
        assert np.sum(model.predict(X) == "rare") > np.sum(
            ELMClassifier(50).fit(X, labels).predict(X) == "rare"
        )


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([1] * 6, {}, "only one class"),
        ([0, 1, 0, np.nan, 1, 1], {}, "row 3: the target is missing"),
        (["a", "b", None, "a", "b", "a"], {}, "row 2: the target is missing"),
        (["a", "b"] * 3, {"class_weight": {"c": 2}}, '"c", which is not a class'),
    ],
)
def test_bad_labels(labels, options, message):
    with pytest.raises(ValueError, match=message):
        ELMClassifier(**options).fit(problem(6)[0], labels)
