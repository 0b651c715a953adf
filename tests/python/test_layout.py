"""The folders include one another in the order that docs/architecture.md gives."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ORDER = re.findall(r"^\| `src/(\w+)` ", (ROOT / "docs/architecture.md").read_text(), re.M)


def sources(folder):
    return [path for path in (ROOT / folder).rglob("*") if path.suffix in (".h", ".cpp", ".cu")]


def folders_included(path):
    return set(re.findall(r'^#include "(\w+)/', path.read_text(), re.M))


def test_the_page_lists_every_folder():
    assert sorted(ORDER) == sorted(path.name for path in (ROOT / "src").iterdir() if path.is_dir())


@pytest.mark.parametrize("folder", ORDER)
def test_a_folder_includes_only_those_before_it(folder):
    allowed = {"randlearn", *ORDER[: ORDER.index(folder) + 1]}
    found = {path.name: folders_included(path) - allowed for path in sources(f"src/{folder}")}
    assert not {name: later for name, later in found.items() if later}


def test_the_public_headers_include_only_each_other_and_the_standard_library():
    for path in sources("include"):
        assert folders_included(path) <= {"randlearn"}, path.name
        assert not re.findall(r"^#include <.*[./]", path.read_text(), re.M), path.name
