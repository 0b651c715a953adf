"""The files of earlier releases open whole, and give the answers that they gave then."""

import json
import pickle
import shutil
from pathlib import Path

import kept_files
import numpy as np
import pytest
import randlearn
from kept_files import answers, command, printed
from reference import assert_ridge
from sklearn.base import clone

pytestmark = pytest.mark.filterwarnings("ignore::randlearn.FitWarning")

MODELS = Path(__file__).parents[1] / "models"
ESTIMATORS = kept_files.estimators()
NEWER = kept_files.newer_estimators()
LEARNERS = kept_files.learners()
CLASSES = [name for name in randlearn.__all__ if (MODELS / f"v1/{name}.pickle").exists()]


@pytest.fixture(params=["v1", "v2"])
def kept(request):
    """The files of one format version."""
    return MODELS / request.param


def assert_as_before(kept, name, found):
    for key, then in json.loads((kept / "answers.json").read_text())[name].items():
        if np.asarray(then).dtype.kind == "f":
            # Some models predict in float32, whose rounding depends on the processor.
            np.testing.assert_allclose(found[key], then, rtol=2e-5, atol=2e-5, err_msg=key)
        else:
            assert repr(found[key]) == repr(then)


def unpickled(kept, name):
    return pickle.loads((kept / f"{name}.pickle").read_bytes())


@pytest.fixture
def folder(tmp_path):
    kept_files.write_inputs(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_model_answers_as_before_and_again_once_saved_anew(kept, tmp_path, name):
    unfitted, inputs, *_ = ESTIMATORS[name]
    model = randlearn.load(kept / f"{name}.safetensors")
    assert type(model) is type(unfitted)
    assert_as_before(kept, name, answers(model, inputs))
    model.save(tmp_path / "model")
    assert_as_before(kept, name, answers(randlearn.load(tmp_path / "model"), inputs))


@pytest.mark.parametrize("name", NEWER)
def test_a_newer_kind_of_model_answers_as_before(name):
    model = randlearn.load(MODELS / f"v2/{name}.safetensors")
    assert_as_before(MODELS / "v2", name, answers(model, NEWER[name][1]))


def test_a_pickle_of_a_panel_answers_as_before():
    name, model = unpickled(MODELS / "v2", "PanelForecaster")
    assert_as_before(MODELS / "v2", name, answers(model, None))


def test_each_estimator_of_the_first_release_has_a_pickle():
    assert len(CLASSES) == 23


@pytest.mark.parametrize("kind", CLASSES)
def test_a_pickle_answers_as_before_and_can_be_fitted_again(kept, kind):
    name, model = unpickled(kept, kind)
    _, *data = ESTIMATORS[name]
    assert_as_before(kept, name, answers(model, data[0]))
    arguments = {name for name in vars(model) if name == name.strip("_")}
    assert arguments <= model.get_params().keys()
    assert answers(clone(model).fit(*data), data[0]) == answers(model.fit(*data), data[0])


@pytest.mark.parametrize("form", ["file", "pickle"])
@pytest.mark.parametrize("name", LEARNERS)
def test_a_model_goes_on_learning(kept, name, form):
    _, X, y = LEARNERS[name]
    model = (
        randlearn.load(kept / f"{name}.safetensors") if form == "file" else unpickled(kept, name)[1]
    )
    model.partial_fit(X[60:], y[60:])
    assert model.report_["rows"] == len(y)
    if name == "learning-sample":  # which has settled nothing yet
        assert_ridge(model, X, y)
    else:
        assert_as_before(kept, name, answers(model, X))


def test_a_model_grows_further(kept):
    model = randlearn.load(kept / "em-elm.safetensors")
    before = model.features(kept_files.FRAME)
    model.set_params(n_neurons=12, warm_start=True).fit(kept_files.FRAME, kept_files.Y)
    np.testing.assert_allclose(model.features(kept_files.FRAME)[:, :8], before, atol=1e-6)
    assert_ridge(model, kept_files.FRAME, kept_files.Y)


@pytest.mark.parametrize("name", kept_files.COMMANDS)
def test_the_command_reads_and_writes_as_before(kept, folder, name):
    shutil.copy(kept / f"{name}.safetensors", folder / "model")
    use = kept_files.COMMANDS[name][1].format(file="model")
    assert_as_before(kept, name, printed(command(folder, use)))


@pytest.mark.parametrize("name", kept_files.PLANS)
@pytest.mark.parametrize("fresh", [[], [1], [0, 1, 2]])
def test_old_parts_merge_with_new_ones_of_an_old_plan(kept, folder, name, fresh):
    shutil.copy(kept / f"plan-{name}.safetensors", folder / "plan")
    for i in range(3):
        if i in fresh:
            command(folder, f"fit {i}.csv --plan plan -o part{i}")
        else:
            shutil.copy(kept / f"part-{name}-{i}.safetensors", folder / f"part{i}")
    command(folder, "merge part0 part1 part2 -o model")
    assert_as_before(kept, f"plan-{name}", printed(command(folder, "predict model 0.csv")))


@pytest.mark.parametrize("stage", kept_files.CHECKPOINTS)
def test_a_checkpoint_is_resumed(kept, folder, stage):
    shutil.copy(kept / f"checkpoint-{stage}.safetensors", folder / "model.checkpoint")
    found = kept_files.resume(folder, stage)
    assert not (folder / "model.checkpoint").exists()
    assert_ridge(randlearn.load(folder / "model"), kept_files.FRAME, kept_files.Y)
    if stage == "pass":
        assert_as_before(kept, f"checkpoint-{stage}", found)
    else:  # the plan is still to be made, from all rows
        command(folder, f"{kept_files.CHECKPOINTS['pass']} -o afresh")
        afresh = command(folder, "predict afresh 0.csv")
        assert found == printed(afresh)


def test_a_model_keeps_what_it_knows_of_its_columns():
    model = randlearn.load(MODELS / "v2/visits.safetensors")
    assert_as_before(MODELS / "v2", "visits", kept_files.visit_answers(model))
