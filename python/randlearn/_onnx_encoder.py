"""A model's encoder as ONNX nodes. It mirrors src/data/encoder.cpp."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from . import _core
from ._contents import Contents
from ._onnx_graph import ROWS, Array, Graph

Code = dict[str, Any]
"""A column, as the model's file describes it."""

_INDICATOR_SCALE = 2.0
_KNEE = 3.0
_UNKNOWN, _MISSING, _FIRST_LEVEL = range(3)
_PAIR_BASE = 1 << 24
_CLOCK_SPAN = (-2_208_988_800, 7_258_118_400)
"""The years 1900 to 2199, for which a graph knows when a zone's clocks change."""

# A graph cannot fold a text as the library does, so it lists spellings with the library's answers.
_GAPS = ("", "?", "NA", "N/A", "N.A.", "#N/A", "#NA", "<NA>", "NaN", "-NaN", "NaT", "NULL")
_MORE_GAPS = ("(null)", "\\N", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#REF!", "#NAME?")
_TRUTHS = ("true", "false", "yes", "no", "t", "f", "y", "n", "1", "0")


def input_names(contents: Contents) -> list[str]:
    return [code["name"] or f"x{col}" for col, code in enumerate(contents.columns)]


def _spellings(texts: list[str]) -> list[str]:
    forms = set()
    for text in texts:
        forms |= {text, text.strip(), text.lower(), text.upper(), text.title(), text.capitalize()}
        forms |= {f" {text}", f"{text} "}
        with suppress(ValueError):
            forms |= {repr(float(text)), repr(float(text)).removesuffix(".0")}
    return sorted(forms)


def _slots(graph: Graph, contents: Contents, col: int, name: str) -> str:
    """Each row's place in the column's table."""
    graph.add_input(name, object, [ROWS], "A category; an empty text if it is missing.")
    own = contents.columns[col]["levels"] + contents.info["file"]["missing"]
    spellings = _spellings([*own, *_GAPS, *_MORE_GAPS, *_TRUTHS])
    slots = _core.spelling_slots(contents.model, col, spellings)
    known = {text: slot for text, slot in zip(spellings, slots, strict=True) if slot != _UNKNOWN}
    return graph(
        "LabelEncoder",
        name,
        keys_strings=list(known),
        values_int64s=list(known.values()),
        default_int64=_UNKNOWN,
    )


def _level_table(code: Code, effects: Array | None) -> Array:
    """The column's inputs for each slot."""
    slots = np.arange(_FIRST_LEVEL + len(code["levels"]))[:, None]
    if effects is None:
        own = _FIRST_LEVEL + np.arange(len(code["shares"]))
        effects = _INDICATOR_SCALE * ((slots == own) - np.array(code["shares"]))
        effects[[_UNKNOWN] if code["missing_share"] > 0 else [_UNKNOWN, _MISSING]] = 0
    if code["missing_share"] == 0:
        return effects
    return np.hstack([effects, _INDICATOR_SCALE * ((slots == _MISSING) - code["missing_share"])])


def _category(graph: Graph, contents: Contents, col: int, slots: dict[int, str]) -> tuple[str, int]:
    """The column's inputs, and their number."""
    prefix = f"effects.{col}."
    table = _level_table(contents.columns[col], contents.tensors.get(prefix + "levels"))
    inputs = graph("Gather", table, slots[col])
    for other in map(int, np.ravel(contents.tensors.get(prefix + "partners", []))):
        pairs = contents.tensors[f"{prefix}pairs.{other}"]
        if len(pairs) == 0:
            continue
        joint = np.zeros((1 + len(pairs), table.shape[1]))
        joint[1:, : pairs.shape[1] - 1] = pairs[:, 1:]
        places = graph(
            "LabelEncoder",
            graph("Add", graph("Mul", slots[col], _PAIR_BASE), slots[other]),
            keys_int64s=pairs[:, 0].astype(np.int64).tolist(),
            values_int64s=list(range(1, len(joint))),
            default_int64=0,
        )
        inputs = graph("Add", inputs, graph("Gather", joint, places))
    return inputs, table.shape[1]


def _on_clock(graph: Graph, instants: str, zone: str) -> str:
    times, offsets = np.array(_core.clock_changes(zone, *_CLOCK_SPAN), np.float64).T
    times[0] = -np.inf
    passed = graph.cast(graph("GreaterOrEqual", instants, times), np.float64)
    return graph("Add", instants, graph("MatMul", passed, np.diff(offsets, prepend=0)[:, None]))


def _number(graph: Graph, contents: Contents, code: Code, name: str) -> str:
    """One column of raw values, with dates on their local clock."""
    unit, zone = code["notation"]["unit"], code["notation"]["zone"]
    meaning = f"A number in {unit}" if unit else "A number"
    if code["dates"] is not None:
        meaning = "A date, as seconds since 1970 " + ("in UTC" if zone else "on the local clock")
    graph.add_input(name, np.float64, [ROWS], f"{meaning}; NaN if it is missing.")
    values = graph("Unsqueeze", name, [1])
    for text in contents.info["file"]["missing"]:
        with suppress(ValueError):
            gap = float(text.replace(",", "."))
            values = graph("Where", graph("Equal", values, gap), np.nan, values)
    return _on_clock(graph, values, zone) if code["dates"] is not None and zone else values


def _softened(graph: Graph, scores: str) -> str:
    beyond = graph("Max", graph("Sub", graph("Abs", scores), _KNEE), 0.0)
    # Runtimes have Asinh for float32 alone.
    root = graph("Sqrt", graph("Add", graph("Mul", beyond, beyond), 1.0))
    tail = graph("Mul", graph("Sign", scores), graph("Log", graph("Add", beyond, root)))
    return graph("Add", graph.clip(scores, -_KNEE, _KNEE), tail)


def _phases(graph: Graph, seconds: str, period: float) -> str:
    """The two inputs that place each time on a circle."""
    rest = graph("Mod", seconds, period, fmod=1)
    unknown = graph("IsNaN", rest)
    rest = graph("Where", unknown, 0.0, rest)
    angles = graph("Div", graph("Mul", rest, 2 * math.pi), period)
    points = graph("Sin", graph("Add", angles, np.array([0, math.pi / 2])))
    # At a quarter turn one input is 0 but for rounding, and a stage may tell midnight from noon by
    # that. So those values do not depend on the runtime's sine.
    turns = [2 * math.pi * (quarter * period / 4) / period for quarter in (0, 1, 2, 3, -3, -2, -1)]
    table = np.array([(math.sin(angle), math.cos(angle)) for angle in turns])
    quarters = graph.cast(graph("Div", graph("Squeeze", rest, [1]), period / 4), np.int64)
    on_quarter = graph("Equal", graph("Mod", rest, period / 4, fmod=1), 0.0)
    points = graph("Where", on_quarter, graph("Gather", table, quarters), points)
    return graph("Where", unknown, 0.0, graph("Mul", points, math.sqrt(2)))


def _numbers(graph: Graph, contents: Contents, raw: dict[int, str]) -> list[tuple[str, list[int]]]:
    """Blocks of inputs, with the column that each input belongs to."""
    cols = np.array(list(raw))
    codes = [contents.columns[col] for col in raw]

    def each(field: str) -> Array:
        return np.array([code[field] for code in codes], np.float64)

    def indicators(flags: str, shares: Array, kept: Any) -> list[tuple[str, list[int]]]:
        if not kept.any():
            return []
        ones = graph.cast(graph.columns(flags, np.flatnonzero(kept)), np.float64)
        inputs = graph("Mul", graph("Sub", ones, shares[kept]), _INDICATOR_SCALE)
        return [(inputs, cols[kept].tolist())]

    values = graph.beside(list(raw.values()))
    missing, coded = graph("IsNaN", values), graph("Equal", values, each("gap_code"))
    filled = graph("Where", graph("Or", missing, coded), each("fill"), values)
    held = graph.clip(filled, each("low"), each("high"))
    scores = graph("Mul", graph("Sub", held, each("centre")), each("scale"))
    soft = contents.encoder["scaling"] == "soft"
    return [
        (_softened(graph, scores) if soft else scores, cols.tolist()),
        *(
            (_phases(graph, raw[col], period), [col, col])
            for col in raw
            for period in contents.columns[col]["periods"]
        ),
        *indicators(missing, each("missing_share"), each("missing_share") > 0),
        *indicators(coded, each("gap_share"), ~np.isnan(each("gap_code"))),
    ]


def encoded(graph: Graph, contents: Contents) -> str:
    """Gives the graph an input for each column that is used, and returns rows × encoded inputs."""
    slots, raw = {}, {}
    for col, (name, code) in enumerate(zip(input_names(contents), contents.columns, strict=True)):
        if code["used"] and code["categorical"]:
            slots[col] = _slots(graph, contents, col, name)
        elif code["used"]:
            raw[col] = _number(graph, contents, code, name)
    blocks = _numbers(graph, contents, raw) if raw else []
    for col in slots:
        inputs, width = _category(graph, contents, col, slots)
        blocks.append((inputs, [col] * width))
    owners = [col for _, cols in blocks for col in cols]
    inputs = graph.beside([block for block, _ in blocks])
    in_order = owners == sorted(owners)
    return inputs if in_order else graph.columns(inputs, np.argsort(owners, kind="stable"))
