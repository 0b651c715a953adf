"""The manual's examples print what it shows, and its links lead somewhere.

CONTRIBUTING.md says how to write an example.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])

BLOCK = re.compile(r"^(<!-- not run -->\n)?```(\w*)\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.M)
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
TIME = re.compile(rf"{NUMBER} ?(?:s|ms|µs)\b|(?<=seconds)\"?:? +{NUMBER}")
# Digits in a name or a date are not a measurement, so they must match exactly.
GAP_OR_NUMBER = re.compile(rf"( ?\.\.\. ?|(?<![\w.:-])(?!\d+[-:]\d){NUMBER})")


def blocks(page):
    return [(kind, text) for skip, kind, text in BLOCK.findall(page.read_text()) if not skip]


def examples(page):
    """Each example's language, code and shown output, in order."""
    found = blocks(page)
    for (kind, text), (next_kind, next_text) in zip(found, [*found[1:], ("", "")], strict=True):
        if kind == "python":
            yield kind, text, next_text if next_kind == "text" else ""
        elif kind == "console":
            before, *parts = COMMAND.split(text)
            assert not before, "a console block starts with a command"
            for command, shown in zip(parts[::2], parts[1::2], strict=True):
                yield kind, command, shown


def is_near(shown, printed):
    """Within 5%, or one in the last decimal, since processors round differently."""
    decimals = re.fullmatch(r"-?\d+\.(\d+)", shown)
    last_place = 1.01 * 10.0 ** -len(decimals[1]) if decimals else 0
    return abs(float(printed) - float(shown)) <= max(0.05 * abs(float(shown)), last_place)


def agrees(shown, printed):
    shown, printed = (" ".join(TIME.sub(" TIME", text).split()) for text in (shown, printed))
    first, *parts = GAP_OR_NUMBER.split(shown)
    pattern, numbers = re.escape(first), []
    for piece, literal in zip(parts[::2], parts[1::2], strict=True):
        if "..." in piece:
            pattern += ".*?"
        else:
            pattern += rf"(?<![\d.-])({NUMBER})(?!\.?\d)"
            numbers.append(piece)
        pattern += re.escape(literal)
    match = re.fullmatch(pattern, printed)
    return bool(match) and all(map(is_near, numbers, match.groups()))


def run(kind, code, variables):
    if kind == "python":
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, variables)
        return printed.getvalue()
    done = subprocess.run(
        ["bash", "-c", code], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == 0, f"{code}\n{done.stdout}"
    return done.stdout


def shows_output(page):
    return any(kind in ("console", "text") for kind, _ in blocks(page))


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """With `python` and `randlearn` on the path, as an installation has them."""
    for folder in ("bin", "work"):
        (tmp_path / folder).mkdir()
    for name, arguments in (("python", ""), ("randlearn", "-m randlearn")):
        script = tmp_path / "bin" / name
        script.write_text(f'#!/bin/sh\nexec "{sys.executable}" {arguments} "$@"\n')
        script.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path / "work")


@pytest.mark.usefixtures("empty_folder")
@pytest.mark.parametrize("page", list(filter(shows_output, PAGES)), ids=lambda page: page.stem)
def test_the_examples_print_what_the_page_shows(page):
    variables, wrong = {"__name__": "__main__"}, []
    for kind, code, shown in examples(page):
        printed = run(kind, code, variables)
        if not agrees(shown, printed):
            wrong.append(f"{code}\n-- The page shows:\n{shown}-- It printed:\n{printed}")
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("rmse  1.02\nfit_seconds 0.3", "rmse 1.04\nfit_seconds  12", True),
        ("error 0.01, in 3 ms", "error 0.02, in 1.5 s", True),
        ("a\n...\nrows 200\n...", "a\nb 7\nrows 200", True),
        ("rmse 1.02", "rmse 1.2", False),
        ("rmse 1.02", "mae 1.02", False),
        ("rmse 1.02", "rmse nan", False),
        ("... 1.02", "rmse -1.02", False),
        ("classes 3", "classes 4", False),
        ("2024-01-30 x100", "2024-01-31 x100", False),
        ("2024-01-30 x100", "2024-01-30 x101", False),
        ("", "warning: something", False),
    ],
)
def test_only_times_and_last_digits_may_differ(shown, printed, expected):
    assert agrees(shown, printed) == expected


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(link, start):
    name, _, anchor = link.partition("#")
    path = start.parent / name if name else start
    return path.exists() and (not anchor or anchor in anchors(path))


def test_every_link_resolves():
    broken = [
        f"{page.name}: {link}"
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
        if not resolves(link, page)
    ]
    assert not broken


def test_every_page_that_the_source_names_exists():
    folders = ("bench", "cli", "examples", "include", "python", "scripts", "src", "tests")
    sources = [ROOT / "Makefile"]
    for folder in folders:
        sources += [
            p for p in (ROOT / folder).rglob("*") if p.suffix in (".c", ".cpp", ".h", ".py")
        ]
    broken = [
        f"{source.name}: {link}"
        for source in sources
        for link in re.findall(r"docs/[\w/-]+\.(?:md|svg)(?:#[\w-]+)?", source.read_text())
        if not resolves(link, ROOT / "Makefile")
    ]
    assert not broken


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}
