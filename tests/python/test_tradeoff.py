import shlex
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from reference import problem

SWEEP = "tradeoff data.csv --target 5 -o page.html --neurons 5,40 --repeats 3"
HOSTILE = "<script>alert(1)</script> & 'x\""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.links, self.text = path.read_text(), [], [], []
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data)


@pytest.fixture
def frame(tmp_path):
    X, y = problem(600)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    table.to_csv(tmp_path / "data.csv", index=False)
    return table


def test_the_front_is_what_nothing_beats(cli, frame):
    report = cli.json(SWEEP, "--sketch-sizes 8 --sketches srht --csv numbers.csv")
    models = pd.DataFrame(report["models"])
    assert (report["splits"], report["train_rows"], report["test_rows"]) == (3, 400, 200)
    assert len(models) == 2 * 7 + 1
    written = pd.read_csv(cli.folder / "numbers.csv")
    pd.testing.assert_frame_equal(written, models, check_dtype=False)
    assert (models.test_error_q1 < models.test_error_q3).all()
    assert 0.09 < models.test_error.min() < 0.3 * frame.y.var()
    for cost in ("fit_seconds", "predict_seconds", "kept_neurons"):
        for _, model in models.iterrows():
            beaten = (models[cost] <= model[cost]) & (models.test_error < model.test_error)
            assert not (model[f"{cost}_front"] and beaten.any())
            equal = (models[cost] <= model[cost]) & (models.test_error == model.test_error)
            assert model[f"{cost}_front"] or beaten.any() or equal.sum() > 1


def test_names_stay_text_and_the_commands_run(cli, frame):
    labels = np.where(frame.pop("y") > 0, "<img src=x>", "</svg>")
    frame.assign(**{HOSTILE: labels}).to_csv(cli.folder / "data.csv", index=False)
    cli.start += ["tradeoff", "data.csv", "--target", HOSTILE, "--variant", "<b>: --alpha 0"]
    report = cli.json("-o page.html --neurons 5,40 --methods elm,op-elm")
    del cli.start[-6:]
    page = Page(cli.folder / "page.html")
    assert not {"script", "img", "link"} & set(page.tags)
    assert not page.links
    assert HOSTILE in "".join(page.text)
    plots = [
        ElementTree.fromstring(f"<svg{s.split('</svg>')[0]}</svg>")
        for s in page.source.split("<svg")[1:]
    ]
    assert len(plots) == 3
    assert all("<b>" in plot.itertext() for plot in plots)
    for model in report["models"]:
        if model["fit_seconds_front"]:
            assert model["command"] in "".join(page.text)
            fitted = cli.json(*(word.encode() for word in shlex.split(model["command"])[1:]))
            assert (fitted["method"], fitted["task"]) == (model["method"], "classification")


def test_a_time_limit_still_gives_a_report(cli, frame):
    done = cli("tradeoff data.csv --target y -o page.html --repeats 1000000 --time-limit 2")
    assert "the time limit of 2 s" in done.stderr
    assert "the time limit of 2 s" in "".join(Page(cli.folder / "page.html").text)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--sketch-sizes 50", "has 50, but the widest layer has only 40 neurons"),
        ("--train-rows 600", "there are only 600 rows"),
        ("--methods elm,opelm", "op-elm"),
        ("--methods elm --C 3", "--C applies only to elm-svm"),
    ],
)
def test_impossible_requests_leave_no_page(cli, frame, flags, message):
    assert message in cli(SWEEP, flags, status=2).stderr
    assert [path.name for path in cli.folder.iterdir()] == ["data.csv"]
