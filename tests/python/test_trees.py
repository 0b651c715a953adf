import json

import numpy as np
import pytest
import randlearn
from hypothesis import given, settings
from hypothesis import strategies as st
from randlearn import ESNRegressor, TreeESNClassifier, TreeESNRegressor

RNG = np.random.default_rng(0)
OWN = {
    "recurrent_weights": RNG.normal(size=(9, 9)) / 8,
    "input_weights": RNG.normal(size=(9, 1)),
    "biases": RNG.normal(size=9),
    "alpha": 1,
}


def node(label, *children):
    return {"label": label, "children": list(children)}


def fitted(**options):
    options = {"mapping": "root+mean+sum", "children": "unordered"} | OWN | options
    return TreeESNRegressor(**options).fit([node(1.0), node(2.0), node(0.5, node(1.0))], [1, 2, 4])


def states_of(tree, ordered):
    """The root's state comes last."""
    below = [states_of(child, ordered) for child in tree["children"]]
    total = sum((np.roll(s[-1], k * ordered) for k, s in enumerate(below)), np.zeros(9))
    drive = OWN["input_weights"][:, 0] * tree["label"] + OWN["biases"]
    return [*(s for part in below for s in part), np.tanh(OWN["recurrent_weights"] @ total + drive)]


LABELS = st.floats(-2, 2)
TREES = st.recursive(
    LABELS.map(node),
    lambda inner: st.builds(
        lambda label, rest: node(label, *rest), LABELS, st.lists(inner, max_size=11)
    ),
)


@settings(max_examples=30)
@given(st.lists(TREES, min_size=1, max_size=20), st.booleans())
def test_mappings_equal_the_recursion(trees, ordered):
    model = fitted(children="ordered" if ordered else "unordered")
    for tree, found in zip(trees, model.features(trees), strict=True):
        states = np.array(states_of(tree, ordered))
        np.testing.assert_allclose(
            found, [*states[-1], *states.mean(0), *states.sum(0)], atol=1e-12
        )


def test_a_chain_is_an_esn():
    X = RNG.normal(size=(3000, 1))
    chain = node(X[0, 0])
    for value in X[1:, 0]:
        chain = node(value, chain)
    states = ESNRegressor(leak=0.5, **OWN).fit(X, X[:, 0]).features(X)
    np.testing.assert_allclose(
        fitted(leak=0.5).features([chain])[0, :18], [*states[-1], *states.mean(0)], atol=1e-12
    )


def test_a_chain_of_a_million_nodes():
    model = TreeESNRegressor(
        8,
        alpha=1,
        mapping="root",
        spectral_radius=0.5,
        input_scale=1,
        bias_scale=1,
        children="unordered",
    )
    model.fit(["a", "b(a)", "a(b b)"], [1, 2, 3])
    depth = 10**6
    deep = ["a(" * depth + ")" * depth, '{"label":"a","children":[' * depth + "]}" * depth]
    np.testing.assert_allclose(
        model.features(deep), model.features(["a(" * 200 + ")" * 200] * 2), atol=1e-12
    )


def test_all_spellings_and_orders_agree():
    model = TreeESNRegressor(20, alpha=1, mapping="sum")
    with pytest.warns(randlearn.FitWarning, match="too few examples"):
        model.fit(["a", "b(a)", "c(b d)"], [1, 2, 3])
    tree = node("a", node("b"), node("c", node("d")))
    spellings = [
        "a(b c(d))",
        "(a b (c d))",
        "a(b($) c(d($)))",
        "a(c(d), b)",
        tree,
        json.dumps(tree),
    ]
    features = model.features(spellings)
    np.testing.assert_allclose(features, features[[0] * 6], atol=1e-14)


def test_order_counts_only_where_it_helps(tmp_path):
    rng = np.random.default_rng(0)
    leaves = [rng.choice(list("abc"), 4) for _ in range(200)]
    trees = [f"r({' '.join(row)})" for row in leaves]
    assert (
        not TreeESNRegressor(60)
        .fit(trees, [sum(row == "a") + rng.random() for row in leaves])
        .report_["ordered"]
    )
    first = [row[0] for row in leaves]
    TreeESNClassifier(60).fit(trees[:150], first[:150]).save(tmp_path / "model")
    assert randlearn.load(tmp_path / "model").score(trees[150:], first[150:]) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a(b c", "character 6"),
        ("a(b))", "character 5"),
        ("a b", "character 3"),
        ('{"name": "a", "children": []}', r"character \d+"),
        ('{"label": "a", "kids": [{"label": "b"}]}', r"character \d+"),
        ("", "character 1"),
        ('{"label": "a", "children": [}', "character 29"),
    ],
)
def test_a_malformed_tree_is_named_by_its_position(text, message):
    with pytest.raises(ValueError, match=f"tree 1, {message}: "):
        TreeESNRegressor(5).fit(["a", text, "b"], [1, 2, 3])


def test_files_of_trees(cli):
    trees = ["a(" * n + "b" + ")" * n for n in range(1, 31)]
    (cli.folder / "t.txt").write_text("".join(f"{n / 2}:{t}\n" for n, t in enumerate(trees)))
    (cli.folder / "t.csv").write_text(
        "y,shape\n" + "".join(f"{n / 2},{t}\n" for n, t in enumerate(trees))
    )
    printed = []
    for data, target in (("t.txt", ""), ("t.csv", "--target y")):
        assert cli.json("fit --method tree-esn --neurons 30 -o m", data, target)["trees"] == 30
        assert cli.json("evaluate m", data)["mae"] < 0.01
        printed.append(cli("predict m", data).stdout.splitlines()[1:])
    assert printed[0] == printed[1]
    (cli.folder / "bad.txt").write_text("1:a(b)\n2:a(b\n")
    assert "bad.txt, line 2, character 6" in cli("predict m bad.txt", status=1).stderr


def test_inex(cli, data):
    cli("fit --method tree-esn --neurons 200 -o m", data / "trees/inex05.train.elastic.tree")
    assert cli.json("evaluate m", data / "trees/inex05.test.elastic.tree")["accuracy"] > 0.9
