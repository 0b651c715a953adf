"""What a notebook shows of a fitted model."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_MOST_NAMES = 20


def _some(names: Sequence[Any]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(map(str, names[:_MOST_NAMES])) + more


def _error(figures: Mapping[str, Any], prefix: str, loss: str) -> str | None:
    """In the measure that the command shows first."""
    if (accuracy := figures.get(prefix + "accuracy")) is not None:
        return f"{accuracy:.1%} correct"
    if (rmse := figures.get(prefix + "rmse")) is not None:
        return f"{rmse:,.{max(0, 3 - int(f'{rmse:e}'.partition('e')[2] or 0))}f} RMSE"
    error = figures.get(prefix + "error")
    return None if error is None else f"{error:.4g} mean {loss} loss"


def _facts(info: Mapping[str, Any]) -> Iterable[tuple[str, str | None]]:
    report = info["report"]
    loss = report.get("loss", "")
    names = [name or str(position) for position, (name, _) in enumerate(info["inputs"])]
    left_out = set(info["left_out"])
    used = [name for position, name in enumerate(names) if position not in left_out]
    targets = _some([name for name in report.get("targets") or () if name])
    if info["task"] != "none":
        yield "Task", info["task"] + (f" of {targets}" if targets else "")
    yield "Classes", _some(info["labels"])
    yield "Method", f"{info['options']['method']}, with {info['neurons']:,} random features"
    yield "Training rows", f"{report['rows']:,}"
    yield "On held-out rows", _error(report, "loo_", loss) or _error(report, "validation_", loss)
    yield "With no model", _error(report, "baseline_", loss)
    if later := report.get("later_rows"):
        yield "On later rows", _error(later, "", loss)
    if entity := report.get("new_entity"):
        yield f"On a new {entity['column']}", _error(entity, "", loss)
    yield "Inputs", _some(used) if info["inputs"] and info["inputs"][0][0] else f"{len(used):,}"
    yield "Left out", _some([names[position] for position in sorted(left_out)])
    yield from (("Warning", warning) for warning in report["warnings"])


def summary_html(title: str, info: Mapping[str, Any]) -> str:
    return facts_html(title, _facts(info))


def facts_html(title: str, facts: Iterable[tuple[str, str | None]]) -> str:
    left = 'style="text-align: left; vertical-align: top"'
    rows = "".join(
        f"<tr><th {left}>{html.escape(name)}</th><td {left}>{html.escape(value)}</td></tr>"
        for name, value in facts
        if value
    )
    return f"<table><caption {left}><b>{html.escape(title)}</b></caption>{rows}</table>"
