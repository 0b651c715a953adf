"""Sources are compiled together only if neither can change the meaning of the other."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "cmake" / "batches.py"


def private(code):
    return f"namespace app {{\nnamespace {{\n\n{code}\n\n}}  // namespace\n}}  // namespace app\n"


def are_joined(folder, *texts):
    (folder / "outer.h").write_text('#pragma once\n#include "inner.h"\n')
    (folder / "inner.h").write_text('#pragma once\n#include "outer.h"\nstruct Tally {};\n')
    paths = [folder / "a.cpp", folder / "b.cpp"]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    words = [sys.executable, SCRIPT, "large", folder / "out", folder, *paths]
    return ";" not in subprocess.check_output(words, text=True)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (private("constexpr int kMost = 1;"), private("const std::array<int, 2> kMost{1, 2};")),
        (private("int half(int x) { return x / 2; }"), private("double half(double x);")),
        (private("template <class T>\n[[nodiscard]] T* half(T* x);"), "static int half(int x);"),
        (private("std::function<void(int)> maker(int x);"), private("int maker;")),
        (private("class Solver final : public Base {\n};"), private("enum class Solver { a };")),
        (private("enum Kind {\n  first,\n  second\n};"), private("int second = 2;")),
        (private("using Json = nlohmann::json;"), private("using Json = nlohmann::ordered_json;")),
        (private("int round(int x);"), "double f() {\n  return round(0.5);\n}\n"),
        (private("struct Tally {};"), '#include "outer.h"\n'),
        ("#define N 3\n", "int N();\n"),
        ("using namespace std;\n", "int size();\n"),
    ],
)
def test_files_that_could_clash_stay_apart(tmp_path, first, second):
    assert not are_joined(tmp_path, first, second)
    assert not are_joined(tmp_path, second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (private("int half(int x) {\n  int y = 1;\n}"), private("int twice(int x) {\n  int y;\n}")),
        (private("int half(int x) { return abs(x) / 2; }"), "int f() {\n  return abs(-1);\n}\n"),
        (private("using Json = nlohmann::json;"), private("using Json = nlohmann::json;")),
        (private("int size();"), '#include "outer.h"\n// size()\nint n = list.size();\n'),
    ],
)
def test_other_files_are_joined(tmp_path, first, second):
    assert are_joined(tmp_path, first, second)
