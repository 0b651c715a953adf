"""Files of several blocks, checkpoints and parts."""

import gzip
import io
import os
import resource
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import randlearn
from conftest import Command
from randlearn import ELMClassifier, ELMRegressor, ESNClassifier, ESNRegressor
from reference import assert_ridge

ROWS = 130_000
FIT = "--target y --method elm --neurons 50"
FIXED = {"spectral_radius": 0.9, "leak": 0.7, "input_scale": 0.5, "bias_scale": 0.2}
ESN = (
    "--method esn --neurons 20 --spectral-radius 0.9 --leak 0.7 --input-scale 0.5 --bias-scale 0.2"
)


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    """27 MB, which is four blocks."""
    folder = tmp_path_factory.mktemp("big")
    Command(folder)(f"generate friedman --rows {ROWS} -o data.csv")
    return folder / "data.csv"


@pytest.fixture(scope="module")
def table(big):
    return pd.read_csv(big, engine="pyarrow")


@pytest.fixture(scope="module")
def expected(table):
    return ELMRegressor(50).fit(table.iloc[:, :-1], table["y"])


@pytest.fixture
def lines(cli, big):
    shutil.copy(big, cli.folder)
    return big.read_text().splitlines(keepends=True)


def write_shards(cli, lines, cuts, header=True):
    for i, (a, b) in enumerate(zip([1, *cuts], [*cuts, len(lines)], strict=True)):
        top = lines[:1] if header or i == 0 else []
        (cli.folder / f"s{i}.csv").write_text("".join(top + lines[a:b]))


def assert_same(cli, expected, table, name="model"):
    model = randlearn.load(cli.folder / name)
    X = table.iloc[::100, :-1]
    assert model.report_["rows"] == expected.report_["rows"]
    assert model.loo_error_ == pytest.approx(expected.loo_error_, rel=1e-5)
    np.testing.assert_allclose(model.predict(X), expected.predict(X), atol=2e-3)


def test_a_streamed_fit_is_the_fit_in_memory(cli, lines, table, expected):
    done = cli("fit data.csv -o model", FIT)
    assert "from a sample of 10000; --loo-rows all" in done.stderr
    assert_same(cli, expected, table)
    assert sorted(path.name for path in cli.folder.iterdir()) == ["data.csv", "model"]
    assert cli.json("fit data.csv --loo-rows all", FIT)["loo_rows"] == ROWS


def test_many_files_of_any_form(cli, lines, table, expected):
    write_shards(cli, lines, [7, 50_000, 50_100], header=False)
    (cli.folder / "s1.gz").write_bytes(gzip.compress((cli.folder / "s1.csv").read_bytes(), 1))
    table.iloc[49_999:50_099, ::-1].to_csv(cli.folder / "s2.csv", index=False, sep=";", decimal=",")
    cli("fit s0.csv s1.gz s2.csv s3.csv -o model", FIT)
    assert_same(cli, expected, table)
    predicted = pd.read_csv(io.StringIO(cli("predict model s0.csv s1.gz s2.csv s3.csv").stdout))
    np.testing.assert_allclose(predicted["y"], expected.predict(table.iloc[:, :-1]), atol=2e-3)


def test_other_methods_take_many_files_whole(cli, lines):
    write_shards(cli, lines[:901], [300, 600])
    (cli.folder / "all.csv").write_text("".join(lines[:901]))
    for method in ("auto", "op-elm --neurons 30"):
        one, many = (
            cli.json("fit --target y --method", method, files)
            for files in ("all.csv", "s0.csv s1.csv s2.csv")
        )
        assert one["loo_error"] == many["loo_error"]
    (cli.folder / "s1.csv").write_text("x1,y\n1,2\n")
    assert 's1.csv: there is no column "x2"' in cli("fit s0.csv s1.csv", FIT, status=1).stderr


@pytest.mark.parametrize(
    "options",
    [FIT, f"{FIT} --loo-rows all", "--target y --method ensemble --members 2 --neurons 30"],
)
def test_a_sorted_pipe_gives_the_model_of_its_file(cli, lines, options):
    text = "".join(lines[:1] + sorted(lines[1:]))
    (cli.folder / "data.csv").write_text(text)
    cli("fit data.csv -o file", options)
    spool = cli.folder / "spool"
    spool.mkdir()
    cli("fit - -o pipe", options, input=text, env=os.environ | {"TMPDIR": str(spool)})
    assert (cli.folder / "pipe").read_bytes() == (cli.folder / "file").read_bytes()
    assert not any(spool.iterdir())


def test_named_pipes_are_read_in_turn(cli, lines, table):
    write_shards(cli, lines, [90_000])
    for name in "ab":
        os.mkfifo(cli.folder / name)
    with subprocess.Popen("cat s0.csv > a; gzip -1 < s1.csv > b", shell=True, cwd=cli.folder):
        cli("fit a b -o pipes", FIT)
    (cli.folder / "s1.gz").write_bytes(gzip.compress((cli.folder / "s1.csv").read_bytes(), 1))
    cli("fit s0.csv s1.gz -o files", FIT)
    pipes, files = (randlearn.load(cli.folder / name) for name in ("pipes", "files"))
    assert pipes.report_["rows"] == len(table)
    assert pipes.loo_error_ == files.loo_error_
    np.testing.assert_array_equal(pipes.coef_, files.coef_)


def test_a_pipe_without_room_for_its_copy(cli, lines):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    said = cli("fit -", FIT, input="".join(lines), preexec_fn=limit_files, status=1).stderr
    assert "standard input: a fit reads its rows more than once" in said
    assert "File too large; set TMPDIR" in said
    nowhere = os.environ | {"TMPDIR": "absent"}
    cli("fit -", FIT, input="".join(lines[:1000]), env=nowhere)
    cli("plan - -o plan", FIT, input="".join(lines), env=nowhere)
    cli("fit - --plan plan -o part", input="".join(lines), env=nowhere)


def test_late_classes_categories_and_gaps(cli, table):
    frame = table.assign(
        kind=np.where(table.index < 90_000, "old", np.where(table["x1"] < 0.5, "new", "OLD")),
        y=np.where(table.index > 120_000, "a", np.where(table["y"] > 14, "b", "c")),
    )
    frame.loc[100_000, "y"] = None
    frame.to_csv(cli.folder / "data.csv", index=False)
    done = cli("fit data.csv --alpha 1 -o model", FIT)
    assert 'line 100002, column "y": the target is missing; 1 such row' in done.stderr
    frame = frame.dropna().replace({"kind": "OLD"}, "old")
    X, model = frame.drop(columns="y"), randlearn.load(cli.folder / "model")
    codes = 2.0 * (frame["y"].to_numpy()[:, None] == np.array(list("abc"), object)) - 1
    assert isinstance(model, ELMClassifier)
    assert_ridge(model, X, codes, atol=1e-3)


@pytest.mark.parametrize("cell", ["oops", "inf", "1,2"])
@pytest.mark.parametrize("pipe", [False, True])
def test_a_bad_row_is_placed_and_can_be_corrected(cli, lines, cell, pipe):
    def run(rows, *more, status=0):
        (cli.folder / "data.csv").write_text("".join(rows))
        given = "".join(rows) if pipe else None
        return cli("fit", "-" if pipe else "data.csv", FIT, *more, input=given, status=status)

    run(lines, "-o whole")
    bad = [*lines[:100_000], cell + lines[100_000][lines[100_000].index(",") :], *lines[100_001:]]
    assert ", line 100001" in run(bad, "-o model", status=1).stderr
    assert not (cli.folder / "model").exists()
    early = [lines[0], lines[2], lines[1], *lines[3:]]
    assert "has changed" in run(early, "-o model --resume", status=1).stderr
    assert "afresh" not in run(lines, "-o model --resume").stderr
    assert (cli.folder / "model").read_bytes() == (cli.folder / "whole").read_bytes()


def kill_at_next_checkpoint(cli, words):
    """Returns whether the fit was still running."""
    checkpoint = cli.folder / "model.checkpoint"

    def stamp():
        try:
            return checkpoint.stat().st_mtime_ns
        except FileNotFoundError:
            return None

    before = stamp()
    command = cli.start + f"{words} -o model --resume --checkpoint-seconds 0".split()
    with subprocess.Popen(command, cwd=cli.folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and stamp() in (before, None):
            time.sleep(0.001)
        process.kill()
    assert process.returncode in (0, -signal.SIGKILL)
    return process.returncode != 0 and not (cli.folder / "model").exists()


@pytest.mark.parametrize(
    "options",
    [
        "data.csv --method elm --neurons 200",
        "data.csv --method elm --neurons 100 --solver cg",
        "data.csv --method ensemble --members 2 --neurons 100",
        "s0.csv s1.csv --recipe linear:8,stages:30:8:0.2,guide:20,tanh:30 --sample-rows 3000",
    ],
)
def test_a_fit_that_is_killed_again_and_again_ends_with_the_same_model(cli, lines, options):
    write_shards(cli, lines[:20_000], [8000])
    words = f"fit {options} --target y"
    cli(words, "-o whole")
    kills = 0
    while kills < 12 and kill_at_next_checkpoint(cli, words):
        kills += 1
    assert kills >= 2
    cli(words, "-o model --resume")
    assert (cli.folder / "model").read_bytes() == (cli.folder / "whole").read_bytes()
    assert not (cli.folder / "model.checkpoint").exists()


@pytest.mark.parametrize("kills", [1, 5])
def test_a_checkpoint_of_other_work_is_refused(cli, lines, kills):
    words = "fit data.csv --target y --method elm --neurons 1000"
    for _ in range(kills):
        assert kill_at_next_checkpoint(cli, words)
    assert "--seed 0" in cli(words, "--seed 1 -o model --resume", status=2).stderr
    assert "another command" in cli(words, "--ignore x1 -o model --resume", status=2).stderr
    for changed in ([*lines[:-2], lines[-1], lines[-2]], [*lines, lines[1]], lines[:50]):
        (cli.folder / "data.csv").write_text("".join(changed))
        assert "the data has changed" in cli(words, "-o model --resume", status=1).stderr
    assert "not a model" in cli("predict model.checkpoint data.csv", status=1).stderr


def test_parts_merge_into_the_one_machine_model(cli, lines, table, expected):
    write_shards(cli, lines, [10, 90_000])
    cli("plan s0.csv s1.csv s2.csv -o plan", FIT)
    for i in range(3):
        cli(f"fit s{i}.csv --plan plan -o part{i}")
    assert cli.json("merge part2 part0 part1 -o model")["rows"] == ROWS
    assert_same(cli, expected, table)
    said = cli("merge part0 part2 -o other", status=1).stderr
    assert '"s1.csv", which the plan was made from; give its part too, or pass --allow-m' in said
    assert "s1.csv" in cli.json("merge part0 part2 --allow-missing -o model")["warnings"][0]

    shutil.copy(cli.folder / "part1", cli.folder / "copy")
    for twice in ("part1", "copy"):
        said = cli("merge part0 part1", twice, "-o other", status=1).stderr
        assert f"{twice}: the rows of s1.csv are given twice, here and in part1" in said
    cli("plan s2.csv -o plan2", FIT)
    cli("fit s0.csv --plan plan2 -o stray")
    said = cli("merge part1 stray -o other", status=1).stderr
    assert "stray: this part is from another plan than part1" in said
    assert "this is a model" in cli("merge model -o other", status=1).stderr
    assert "leave out --neurons" in cli("fit s0.csv --plan plan --neurons 9 -o p", status=2).stderr
    assert not (cli.folder / "other").exists()


def test_a_plan_from_one_shard_serves_others_with_new_classes(cli, table):
    frame = table[:3000].assign(y=np.repeat(["b", "d", "a", "d", "c", "b"], 500))
    for i in range(3):
        frame[1000 * i : 1000 * (i + 1)].to_csv(cli.folder / f"s{i}.csv", index=False)
    cli("plan s0.csv --alpha 1 --sample-rows 500 -o plan", FIT)
    for i in range(3):
        cli(f"fit s{i}.csv --plan plan -o part{i}")
    cli("merge part0 part1 part2 -o model")
    codes = 2.0 * (frame["y"].to_numpy()[:, None] == np.array(list("abcd"), object)) - 1
    assert_ridge(randlearn.load(cli.folder / "model"), frame.iloc[:, :-1], codes)


def test_empty_files_among_others_are_passed_over(cli, lines):
    write_shards(cli, lines[:901], [1, 400, 400])
    (cli.folder / "none.csv").touch()
    files = ["s0.csv", "s1.csv", "none.csv", "s2.csv", "s3.csv"]
    assert cli.json("fit", *files, FIT, "--sample-rows 200 -o model")["rows"] == 900
    assert len(cli("predict model", *files).stdout.split()) == 901
    cli("plan", *files, FIT, "-o plan")
    for name in files:
        cli(f"fit {name} --plan plan -o {name}.part")
    assert cli("merge -o model", *(f"{name}.part" for name in files)).stderr == ""
    assert "no rows" in cli("fit s0.csv none.csv", FIT, status=1).stderr


def test_a_guess_at_two_classes_is_not_extended(cli):
    for name, values in (("two", 2), ("more", 3)):
        (cli.folder / name).write_text(
            "x,y\n" + "".join(f"{i % 7},{i % values}\n" for i in range(60))
        )
    cli("plan two -o plan", FIT)
    said = cli("fit more --plan plan -o part", status=1).stderr
    assert 'line 4, column "y": "2" is not one of the classes' in said
    assert "--task to regression" in said
    assert "of its own" in cli("fit two -o m --checkpoint ./m", FIT, status=2).stderr


def test_a_reservoir_predicts_across_blocks_and_files(cli, lines, table):
    X = table.iloc[:, :-1]
    model = ESNRegressor(20, **FIXED).fit(X[:3000], table["y"][:3000])
    model.save(cli.folder / "model")
    predicted = pd.read_csv(io.StringIO(cli("predict model data.csv data.csv").stdout))
    np.testing.assert_allclose(predicted["y"], np.tile(model.predict(X), 2), atol=1e-8)


def test_sequences_stay_whole_across_blocks(cli, table):
    frame = table.assign(sequence=table.index // 130, y=table.index // 130 % 2)
    frame["x1"] += 0.05 * frame["y"]
    frame.to_csv(cli.folder / "data.csv", index=False)
    X = [part.iloc[:, :10] for _, part in frame.groupby("sequence")]
    model = ESNClassifier(20, sample_rows=20_000, **FIXED).fit(X, np.arange(1000) % 2)
    (cli.folder / "more.csv").write_text(",".join(frame.columns) + "\n" + "0," * 11 + "0\n")
    words = "--target y --sample-rows 20000 -o model --sequence sequence --separate-files"
    assert cli.json("fit data.csv more.csv", ESN, words)["sequences"] == 1001
    cli("fit data.csv", ESN, words)
    predicted = pd.read_csv(io.StringIO(cli("predict model data.csv --probabilities").stdout))
    assert list(predicted["sequence"]) == list(range(1000))
    np.testing.assert_allclose(predicted["p_1"], model.predict_proba(X)[:, 1], atol=1e-6)


def test_memory_does_not_follow_the_rows(cli, lines):
    def peak(command, copies):
        program = (
            "import resource, subprocess, sys\n"
            "subprocess.run(sys.argv[1:], check=True, capture_output=True)\n"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        words = [*cli.start, *command.split(), *["data.csv"] * copies]
        return int(subprocess.check_output([sys.executable, "-c", program, *words], cwd=cli.folder))

    for command in (f"fit {FIT} -o model", "predict model -o out.csv"):
        assert peak(command, 16) < peak(command, 2) + 40_000  # the rows would take 160 MB more
