import numpy as np
import pytest
import randlearn
from randlearn import ELMRegressor, FitWarning, GrowingELMClassifier, GrowingELMRegressor
from reference import mse, problem

pytestmark = pytest.mark.filterwarnings("ignore:.*optimistic:randlearn.FitWarning")


@pytest.mark.parametrize("group", [1, 7, 500])
@pytest.mark.parametrize("alpha", [0.1, "loo"])
def test_a_grown_model_is_a_fresh_fit(group, alpha):
    X, y = problem(400)
    grown = GrowingELMRegressor(150, group_size=group, stop="size", alpha=alpha).fit(X, y)
    fresh = ELMRegressor(150, alpha=alpha).fit(X, y)
    np.testing.assert_allclose(grown.predict(X), fresh.predict(X), atol=1e-8)
    assert grown.report_["path"]["neurons"][-1] == 150


def test_the_updated_factor_gives_the_errors_of_fresh_fits():
    X, y = problem(600)
    Y, weights = np.column_stack([y, X[:, 1] * y]), np.linspace(0.5, 2, 600)
    path = GrowingELMRegressor(200, group_size=30, alpha=0.2).fit(X, Y, weights).report_["path"]
    assert path["neurons"][-1] > 128  # more than two passes
    for size, training, left_out in zip(*path.values(), strict=True):
        fresh = ELMRegressor(size, alpha=0.2, precision="float64").fit(X, Y, weights)
        squares = np.mean((fresh.predict(X) - Y) ** 2, axis=1)
        assert training == pytest.approx(np.average(squares, weights=weights))
        assert left_out == pytest.approx(fresh.loo_error_)


def test_growth_ends_at_the_first_size_that_meets_the_target():
    X, y = problem(500)
    model = GrowingELMRegressor(target_error=0.15).fit(X, y)
    errors = model.report_["path"]["training_error"]
    assert model.report_["stopped_by"] == "target_error"
    assert errors[-1] <= 0.15 < errors[-2]
    assert mse(model, X, y) == pytest.approx(errors[-1], rel=1e-4)
    assert np.all(np.diff(errors) < 1e-6)
    with pytest.warns(FitWarning, match="`target_error` is 0.001, but growth ended at 20 neurons"):
        GrowingELMRegressor(20, target_error=0.001).fit(X, y)


@pytest.mark.parametrize("stop", ["bic", "loo"])
def test_growth_goes_back_to_its_best_size(stop):
    X, y = problem(600, noise=1)
    model = GrowingELMRegressor(stop=stop).fit(X, y)
    path = {name: np.array(values) for name, values in model.report_["path"].items()}
    bic = 600 * np.log(path["training_error"]) + (path["neurons"] + 1) * np.log(600)
    best = np.argmin(bic if stop == "bic" else path["loo_error"])
    assert model.report_["stopped_by"] == stop
    assert len(model.coef_) == path["neurons"][best] < path["neurons"][-1] < 1000


def test_the_best_of_several_candidates_lowers_the_training_error():
    X, y = problem(1000)
    errors = [
        mse(GrowingELMRegressor(30, n_candidates=k, stop="size", alpha=1e-6).fit(X, y), X, y)
        for k in (1, 10, 100)
    ]
    assert errors[0] > errors[1] > errors[2]


@pytest.mark.parametrize("candidates", [1, 5])
def test_growing_further_after_a_load_equals_growing_at_once(tmp_path, candidates):
    X, y = problem(500)
    options = {"n_candidates": candidates, "stop": "size", "alpha": 0.1}
    GrowingELMRegressor(20, **options).fit(X, y).save(tmp_path / "model")
    resumed = randlearn.load(tmp_path / "model").set_params(n_neurons=90, warm_start=True).fit(X, y)
    once = GrowingELMRegressor(90, **options).fit(X, y)
    np.testing.assert_allclose(resumed.predict(X), once.predict(X), atol=1e-8)


def test_growing_further_checks_its_request():
    X, y = problem()
    model = GrowingELMClassifier(20, stop="size", warm_start=True).fit(X, y > 0)
    before = model.decision_function(X)
    with pytest.raises(ValueError, match="`n_neurons` is 10, but the model to grow has 20"):
        model.set_params(n_neurons=10).fit(X, y > 0)
    np.testing.assert_array_equal(model.decision_function(X), before)
    with pytest.warns(FitWarning, match="not the 200 rows that the model was fitted on"):
        model.set_params(n_neurons=30).fit(X[:100], y[:100] > 0)


def test_the_command_grows_a_model(cli):
    cli("generate friedman --rows 300 -o data.csv")
    fit = "fit data.csv --target y"
    cli(fit, "--method em-elm --neurons 10 --stop size -o model")
    grown = cli.json(fit, "--grow model --neurons 40 -o model")
    fresh = cli.json(fit, "--method elm --neurons 40 -o plain")
    assert (grown["neurons"], grown["stopped_by"]) == (40, "size")
    assert grown["loo_error"] == pytest.approx(fresh["loo_error"])
    assert "can grow, not elm" in cli(fit, "--grow plain -o model", status=2).stderr
