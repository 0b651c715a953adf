"""Auto's effects for many categories, their pairs and text."""

import pickle
import zlib

import numpy as np
import pandas as pd
import pytest
import randlearn
from randlearn import AutoClassifier, AutoRegressor, ELMRegressor
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

SHORT = {"recipe": "linear:64,box:60", "random_state": 0}
LINEAR = {"recipe": "linear:64", "random_state": 0}


def rmse(a, b):
    return np.sqrt(np.mean((np.asarray(a) - np.asarray(b)) ** 2))


def named(prefix, numbers):
    return [f"{prefix}{number}" for number in numbers]


def shops(rows, levels=400, seed=0):
    """A table, and what its shop and its number add to a target."""
    random = np.random.default_rng(seed)
    shop, x = random.integers(levels, size=rows), random.normal(size=rows)
    X = pd.DataFrame({"outlet": named("Shop ", shop), "x": x})
    return X, np.random.default_rng(9).normal(size=levels)[shop] + x, random


def remarks(rows, random, letters="abcdefghijklmnopqrstuvwxyz", space=" "):
    """Texts of eight words, and how many of ten good words each has, less those of ten bad ones."""
    words = np.array(["".join(random.choice(list(letters), 5)) for _ in range(200)])
    picks = random.integers(200, size=(rows, 8))
    score = (picks < 10).sum(1) - (picks >= 190).sum(1)
    return [space.join(row) for row in words[picks]], score


def test_many_levels_do_as_well_as_the_best_shrunken_means():
    X, signal, random = shops(8000, levels=1000)
    y = signal + random.normal(size=8000)
    model = AutoRegressor(**LINEAR).fit(X[:5000], y[:5000])
    assert model.used_as_ == {"effects": ["outlet"], "number": ["x"]}
    # With equal variances of shops and noise, this is the posterior mean.
    sums = (y - X.x)[:5000].groupby(X.outlet[:5000]).agg(["sum", "count"])
    best = X.outlet[5000:].map(sums["sum"] / (sums["count"] + 1)).fillna(0) + X.x[5000:]
    error = rmse(model.predict(X[5000:]), y[5000:])
    assert error < 1.01 * rmse(best, y[5000:])
    assert np.sqrt(model.loo_error_) == pytest.approx(error, rel=0.06)
    low, high = model.predict_interval(X[5000:], 0.9)
    assert np.mean((low <= y[5000:]) & (y[5000:] <= high)) == pytest.approx(0.9, abs=0.03)


def test_spellings_match_and_an_unseen_level_gets_the_prior():
    X, signal, _ = shops(4000)
    X["outlet"] = X.outlet.where(signal - X.x < 1.5)
    model = AutoRegressor(**LINEAR).fit(X, signal)
    known = X.outlet[(signal - X.x).idxmin()]
    asked = pd.DataFrame({"outlet": [known, f" {known.upper()}", "Shop X", None], "x": 0.0})
    found = model.predict(asked)
    assert found[0] == found[1] < -2
    assert abs(found[2]) < 0.3
    assert found[3] > 1.5
    with pytest.warns(randlearn.FitWarning, match="4000 of 4000 rows have a category"):
        model.predict(X.assign(outlet="Shop X"))


def test_numeric_codes_match_in_any_type():
    X, signal, _ = shops(3000)
    codes = X.outlet.str[5:].astype(int)
    model = AutoRegressor(**LINEAR).fit(X.assign(outlet=codes.astype("category")), signal)
    expected = model.predict(X.assign(outlet=codes.astype("category")))
    assert rmse(expected, signal) < 0.2
    for same in (codes, codes.astype(float), codes.astype(float).astype(str), codes.astype(object)):
        np.testing.assert_array_equal(model.predict(X.assign(outlet=same)), expected)


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_learnt_from_noise(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "few": named("a", random.integers(60, size=6000)),
            "many": named("b", random.integers(900, size=6000)),
            "scarce": named("c", random.integers(5000, size=6000)),
            "remark": remarks(6000, random)[0],
        }
    )
    y = random.normal(size=6000)
    model = AutoRegressor(recipe="folds:5,linear:64,box:200").fit(X[:3000], y[:3000])
    assert {"scarce", "remark"} <= set(model.used_as_["left_out"])
    assert model.loo_error_ > 0.99 * model.report_["baseline_error"]
    assert rmse(model.predict(X[3000:]), y[3000:]) < 1.02 * y[3000:].std()


def test_serial_numbers_do_not_give_a_sorted_target_away():
    y = np.sort(np.random.default_rng(0).normal(size=2000))
    X = pd.DataFrame({"ticket": [f"T-{i:05}" for i in range(2000)], "x": np.cos(np.arange(2000))})
    with pytest.warns(randlearn.FitWarning, match="2000 different values in 2000 rows are ident"):
        model = AutoRegressor(**SHORT).fit(X, y)
    assert model.used_as_["left_out"] == ["ticket"]


def test_a_table_of_useless_text_alone_gives_a_constant():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"remark": remarks(500, random)[0]})
    with pytest.warns(randlearn.FitWarning, match="no input varies"):
        model = AutoRegressor(**SHORT).fit(X, random.normal(size=500))
    assert np.ptp(model.predict(X)) == 0


def test_levels_that_matter_only_together_with_a_number_keep_their_indicators():
    random = np.random.default_rng(0)
    level, x = np.arange(4000) % 40, np.repeat([-1.0, 1.0], 2000)
    X = pd.DataFrame({"kind": named("k", level), "x": x})
    model = AutoRegressor(**LINEAR).fit(X, x * (level % 2) + 0.1 * random.normal(size=4000))
    assert model.used_as_["category"] == ["kind"]


def test_the_frequency_of_a_level_counts_where_its_effect_cannot():
    random = np.random.default_rng(0)
    level = np.concatenate([np.arange(3000) % 500, 500 + np.arange(3000) % 50])
    x = random.choice([-1.0, 1.0], 6000)
    y = x * np.where(level < 500, 1, -1) + 0.3 * random.normal(size=6000)
    X = pd.DataFrame({"kind": named("k", level), "x": x})
    model = AutoRegressor(**SHORT).fit(X, y)
    assert rmse(model.predict(X), y) < 0.4


def paired(rows):
    random = np.random.default_rng(0)
    a, b, c = random.integers([60, 12, 5], size=(rows, 3)).T
    X = pd.DataFrame({"c": named("c", c), "b": named("b", b), "a": named("a", a)})
    return X, random.normal(size=(60, 12))[a, b] + 0.5 * random.normal(size=rows)


def test_a_pair_has_effects_where_it_earns_them():
    X, y = paired(9000)
    model = AutoRegressor(**LINEAR).fit(X[:7000], y[:7000])
    assert model.used_as_["pairs"] == ["a & b"]
    assert rmse(model.predict(X[7000:]), y[7000:]) < 0.55
    parts = model.explain(X[:50])
    np.testing.assert_allclose(parts.sum(1), model.predict(X[:50]), atol=1e-4)
    assert np.abs(parts[:, 2]).mean() > 10 * np.abs(parts[:, 0]).mean()


@pytest.mark.parametrize(
    "script", [{}, {"letters": "αβγδεζηθικλμ"}, {"letters": "日月山川田人口木水火", "space": ""}]
)
def test_words_count_in_any_script_and_case(script):
    random = np.random.default_rng(0)
    texts, score = remarks(4000, random, **script)
    X, y = pd.DataFrame({"remark": texts}), score + 0.3 * random.normal(size=4000)
    model = AutoRegressor(**LINEAR).fit(X[:3000], y[:3000])
    assert model.used_as_ == {"text": ["remark"]}
    found = model.predict(X[3000:])
    assert rmse(found, y[3000:]) < 0.6 * y.std()
    assert np.sqrt(model.loo_error_) == pytest.approx(rmse(found, y[3000:]), rel=0.12)
    np.testing.assert_array_equal(model.predict(X[3000:].map(str.upper)), found)
    assert np.isfinite(model.predict(pd.DataFrame({"remark": [None, "", "?!", "a" * 10**6]}))).all()


def test_copies_of_texts_do_not_flatter_the_estimate():
    random = np.random.default_rng(0)
    texts, score = remarks(3000, random)
    X, y = pd.DataFrame({"remark": texts}), score + random.normal(size=3000)
    twice = np.tile(np.arange(1500), 2)
    model = AutoRegressor(**SHORT).fit(X.iloc[twice], y[twice])
    assert model.report_["copies"] == 1500
    error = rmse(model.predict(X[1500:]), y[1500:])
    assert np.sqrt(model.loo_error_) == pytest.approx(error, rel=0.1)


def test_with_groups_the_estimate_is_for_new_ones():
    X, signal, random = shops(4000)
    y = signal + 0.3 * random.normal(size=4000)
    model = AutoRegressor(**SHORT).fit(X, y, groups=X.outlet)
    assert "effects" not in model.used_as_
    assert model.loo_error_ > 0.8


def test_in_time_the_estimate_is_for_later_rows():
    random = np.random.default_rng(0)
    batch = np.arange(6000) // 10
    X, signal, _ = shops(6000, levels=100)
    X["lot"] = named("lot", batch)
    y = signal + random.normal(size=600)[batch] + 0.1 * random.normal(size=6000)
    model = AutoRegressor(validation="time", **SHORT).fit(X, y)
    assert "outlet" in model.used_as_["effects"]
    assert 0.7 < model.loo_error_ < 1.4


@pytest.mark.parametrize("classes", [2, 5, 40])
def test_classes(classes):
    random = np.random.default_rng(0)
    level = random.integers(200, size=6000)
    y = np.where(random.random(6000) < 0.8, level % classes, random.integers(classes, size=6000))
    X = pd.DataFrame({"kind": named("k", level)})
    model = AutoClassifier(**LINEAR).fit(X[:5000], y[:5000])
    assert model.score(X[5000:], level[5000:] % classes) > (0.97 if classes < 40 else 0.8)


def test_each_target_has_its_own_effects():
    X, signal, random = shops(4000)
    other = random.normal(size=400)[X.outlet.str[5:].astype(int)]
    Y = np.column_stack([signal, 1000 * other])
    found = AutoRegressor(**LINEAR).fit(X[:3000], Y[:3000]).predict(X[3000:])
    assert rmse(found[:, 0], signal[3000:]) < 0.2
    assert rmse(found[:, 1], Y[3000:, 1]) < 200


def test_rows_count_by_their_weights():
    X, signal, random = shops(6000, levels=100)
    poor = np.arange(6000) % 2 == 0
    y = signal + np.where(poor, 5, 0.2) * random.normal(size=6000)
    model = AutoRegressor(**LINEAR).fit(X, y, sample_weight=np.where(poor, 1e-3, 1))
    assert rmse(model.predict(X), signal) < 0.1


@pytest.mark.parametrize("usual", [0.3, 30])
def test_rates_under_a_log_link(usual):
    X, signal, random = shops(20_000, levels=100)
    rate = usual * np.exp(0.4 * signal)
    exposure = np.where(X.outlet.str.endswith("1"), 0.3, 1) * random.uniform(0.2, 2, 20_000)
    counts = random.poisson(rate * exposure)
    model = AutoRegressor(loss="poisson", **SHORT).fit(X, counts, exposure=exposure)
    found = model.predict(X, exposure=np.ones(20_000))
    assert rmse(np.log(found), np.log(rate)) < (0.2 if usual < 1 else 0.06)


@pytest.mark.parametrize("loss", [{"loss": "huber"}, {"loss": "quantile", "quantile": [0.4, 0.6]}])
def test_wild_targets_do_not_spoil_the_effects_of_a_robust_loss(loss):
    X, signal, random = shops(6000, levels=100)
    y = signal + 0.3 * random.normal(size=6000) + 1e6 * (random.random(6000) < 0.02)
    found = AutoRegressor(**loss, **LINEAR).fit(X, y).predict(X)
    assert rmse(found.reshape(6000, -1).mean(1), signal) < 0.2


def test_other_methods_have_no_effects():
    X, signal, _ = shops(3000, levels=150)
    with pytest.warns(randlearn.FitWarning, match="only the 128 commonest"):
        ELMRegressor(20).fit(X, signal)


@pytest.fixture(scope="module")
def mixed():
    X, y = paired(3000)
    X["remark"], score = remarks(3000, np.random.default_rng(1))
    return X, y + score, AutoRegressor(n_jobs=1, **SHORT).fit(X, y + score)


def test_threads_and_files_change_nothing(mixed, tmp_path):
    X, y, model = mixed
    assert {"pairs", "text"} <= model.used_as_.keys()
    model.save(tmp_path / "model")
    threaded = AutoRegressor(n_jobs=3, **SHORT).fit(X, y)
    threaded.save(tmp_path / "threaded")
    for name, tensor in load_file(tmp_path / "model").items():
        if name.startswith("effects."):
            np.testing.assert_array_equal(load_file(tmp_path / "threaded")[name], tensor)
    for same in (randlearn.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(same.predict(X), model.predict(X))
        assert same.used_as_ == model.used_as_


@pytest.mark.parametrize("dtype", ["category", object, "string"])
def test_the_type_of_a_column_of_texts_changes_nothing(mixed, dtype):
    X, _, model = mixed
    X = X.mask(np.arange(X.size).reshape(X.shape) % 7 == 0)
    np.testing.assert_array_equal(model.predict(X.astype(dtype)[:99]), model.predict(X[:99]))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("effects.2.levels", lambda tensor: tensor[:-1]),
        ("effects.2.levels", lambda tensor: tensor * 1e300),
        ("effects.2.levels", lambda tensor: tensor[:, :0]),
        ("effects.2.partners", lambda tensor: tensor + 10),
        ("effects.2.pairs.1", lambda tensor: tensor[:, :1]),
        ("effects.3.tokens", lambda tensor: tensor[[0, 0]]),
        ("effects.3.tokens", lambda tensor: -tensor),
        ("effects.3.unknown", lambda tensor: tensor[:0]),
    ],
)
def test_damaged_effects_are_refused(mixed, tmp_path, name, damage):
    mixed[2].save(tmp_path / "model")
    tensors = load_file(tmp_path / "model")
    tensors[name] = np.ascontiguousarray(damage(tensors[name]))
    with safe_open(tmp_path / "model", "numpy") as file:
        fields = {key: value for key, value in file.metadata().items() if key != "checksum"}
    content = "".join(f"{key}\n{value}\n" for key, value in sorted(fields.items())).encode()
    for key, tensor in sorted(tensors.items()):
        content += f"{key}\n{tensor.shape[0]} {tensor.shape[1]}\n".encode() + tensor.tobytes()
    save_file(tensors, tmp_path / "damaged", fields | {"checksum": f"{zlib.crc32(content):08x}"})
    with pytest.raises(ValueError, match="damaged") as refusal:
        randlearn.load(tmp_path / "damaged")
    assert "checksum" not in str(refusal.value)


def test_the_command_says_what_it_made_of_each_column(mixed, cli, tmp_path):
    X, y, model = mixed
    X.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    fitted = cli.json("fit rows.csv --target y --recipe linear:64 -o fitted")
    assert fitted["used_as"] == model.used_as_
    inputs = cli.json("inspect fitted")["inputs"]
    assert [one["used_as"] for one in inputs] == ["category", "category", "effects", "text"]
    model.save(tmp_path / "model")
    found = np.array(cli("predict model rows.csv").stdout.split()[1:], float)
    np.testing.assert_allclose(found, model.predict(X), atol=1e-5)
