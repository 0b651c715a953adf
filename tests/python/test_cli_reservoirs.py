import io

import numpy as np
import pandas as pd
import pytest
import randlearn


def table_of(done):
    return pd.read_csv(io.StringIO(done.stdout))


@pytest.mark.parametrize("method", ["esn", "r2sp", "lsm"])
def test_a_target_at_every_step(cli, method):
    cli("generate narma10 --rows 600 -o d.csv")
    report = cli.json("fit d.csv --target y --neurons 40 -o m --method", method)
    assert (report["per"], report["rows"]) == ("step", 600)
    table, model = pd.read_csv(cli.folder / "d.csv"), randlearn.load(cli.folder / "m")
    predicted = table_of(cli("predict m d.csv")).y
    np.testing.assert_allclose(predicted, model.predict(table[["u"]]), atol=1e-6)
    error = np.mean((predicted - table.y)[report["washout"] :] ** 2)
    assert cli.json("evaluate m d.csv")["mse"] == pytest.approx(error)
    found = cli.json("inspect m --data d.csv --plot p.svg")["diagnostics"]
    assert sum(found["variance_shares"]) == pytest.approx(1)
    if method != "lsm":
        assert found["spectral_radius"] == pytest.approx(
            report["settings"]["spectral_radius"], rel=1e-4
        )


def test_a_label_for_each_sequence(cli, data):
    train, test = (data / f"sequences/japanese_vowels_{part}.csv" for part in ("train", "test"))
    report = cli.json(
        "fit --target speaker --task classification --method esn --neurons 100 -o m", train
    )
    assert (report["per"], report["sequences"]) == ("sequence", 270)
    predicted = table_of(cli("predict m", test))
    assert list(predicted) == ["sequence", "speaker"]
    accuracy = np.mean(
        predicted.speaker == pd.read_csv(test).groupby("sequence").speaker.first().values
    )
    assert cli.json("evaluate m", test)["accuracy"] == pytest.approx(accuracy)
    assert accuracy > 0.96


def test_feedback_without_inputs(cli):
    y = np.sin(np.arange(500) / 4)
    pd.DataFrame({"y": y}).to_csv(cli.folder / "d.csv", index=False)
    pd.DataFrame({"y": np.where(np.arange(500) < 200, y, np.nan)}).to_csv(
        cli.folder / "start.csv", index=False, na_rep="NA"
    )
    cli("fit d.csv --target y --method esn --neurons 20 --feedback -o m")
    np.testing.assert_allclose(
        table_of(cli("predict m start.csv --teacher")).y[200:], y[200:], atol=0.01
    )
    assert cli.json("evaluate m d.csv")["r2"] > 0.99
    assert cli.json("inspect m --data d.csv")["diagnostics"]["effective_dimension"] < 3


def test_online_learning_follows_a_change(cli):
    cli("generate polynomial --degree 1 --rows 400 -o d.csv")
    cli("fit d.csv --target y --method esn --neurons 20 -o m")
    table = pd.read_csv(cli.folder / "d.csv").assign(y=lambda t: t.y + 2 * t.u)
    table.to_csv(cli.folder / "changed.csv", index=False)
    errors = table_of(cli("predict m changed.csv --online --forgetting 0.95")).y - table.y
    assert errors[300:].abs().max() < 0.05


def test_mistakes(cli):
    (cli.folder / "d.csv").write_text("id,x,y\na,1,2\na,,3\nb,2,1\na,3,4\n")
    fit = "fit d.csv --target y -o m --method"
    assert (
        'line 5, column "id": the sequence "a" has already ended'
        in cli(fit, "esn --sequence id", status=1).stderr
    )
    assert (
        'line 3, column "x": the value is missing' in cli(fit, "esn --ignore id", status=1).stderr
    )
    assert "--leak applies only if --method is" in cli(fit, "elm --leak 0.5", status=2).stderr
    assert "--sequence needs" in cli(fit, "elm --sequence id", status=2).stderr
    assert not (cli.folder / "m").exists()
