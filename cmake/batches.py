"""Joins C++ sources into batches that compile as one, and prints the files to compile.

Usage: batches.py large|folders OUTPUT_FOLDER ROOT SOURCE...

Most of a file's compile time goes to the templates that its neighbours instantiate too. Files share
a batch only if neither can change the meaning of the other, so a file need not know of batches.
It relies on clang-format, after which only declarations at namespace scope start in column one.

Large batches are the quickest to build from nothing, and those of folders after an edit.
"""

import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from math import ceil
from os.path import commonpath
from pathlib import Path

MOST_FILES = 16
MOST_FILES_IF_LARGE = 64
FEW_FILES = 3
LINE = '#include "{}"  // NOLINT(bugprone-suspicious-include)\n'

COMMENT_OR_TEXT = re.compile(r"""//.*|/\*[\s\S]*?\*/|'(?:\\.|[^'\\\n])'|"(?:\\.|[^"\\\n])*\"""")
INCLUDE = re.compile(r'^#include "(.+)"', re.M)
UNNAMED = re.compile(r"^namespace \{$.*?(?:^\}  // namespace$|\Z)|^static [^\n]*", re.M | re.S)
DECLARATION = re.compile(r"^(?!namespace |template <.*>$)[A-Za-z\[].*", re.M)
BODY = re.compile(r"(?<=\)) \{ .* \}$", re.M)
NAME = re.compile(r"\b(?:struct|union|(?:enum )?class|enum) (\w+)|(?<![\w:.])(\w+)(?= =|[({\[;])")
ENUMERATORS = re.compile(r"^enum (?!class)[^{]*\{([^}]*)", re.M)
ALIAS = re.compile(r"^using (\w+) = (.*);$", re.M)
CALL = re.compile(r"(?<![\w:.>])(\w+)[(<]")
NOT_NAMES = {"void", "bool", "int", "double", "decltype", "sizeof", "static_assert", "operator"}
# Macros and such would reach the files that follow. clang-tidy checks them only in a main file.
STANDS_ALONE = re.compile(
    r"^(#(?!include)|using (?!\w+ =|.*literals;)|namespace \w+ =|extern )", re.M
)


@cache
def declared(text: str) -> frozenset[str]:
    code = BODY.sub("", COMMENT_OR_TEXT.sub("", text))
    heads = (
        line.partition(" = ")[0] + " =" * (" = " in line) for line in DECLARATION.findall(code)
    )
    names = {name for head in heads for pair in NAME.findall(head) for name in pair}
    names.update(re.findall(r"\w+", " ".join(ENUMERATORS.findall(code))))
    # A macro in capitals, such as TEST, declares names of its own making.
    return frozenset(name for name in names - NOT_NAMES if name and not name.isupper())


@cache
def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@cache
def includes(path: Path, root: Path) -> list[Path]:
    folders = (path.parent, root / "src", root / "include")
    places = (folder / name for name in INCLUDE.findall(text_of(path)) for folder in folders)
    return [place.resolve() for place in places if place.exists()]


def with_headers(path: Path, root: Path) -> list[str]:
    """The texts of a file and of all our headers that it reaches."""
    found = [path]
    for file in found:
        found.extend(header for header in includes(file, root) if header not in found)
    return list(map(text_of, found))


def has_json(path: Path, root: Path) -> bool:
    return any("<nlohmann/json.hpp>" in text for text in with_headers(path, root))


@dataclass
class Unit:
    """A file, or a batch of them."""

    paths: list[Path]
    private: set[str]
    """The names in its unnamed namespaces."""
    seen: set[str]
    """All names that it declares, includes or calls."""
    aliases: set[tuple[str, str]]
    """Private names for types, which two files may share if they mean the same."""

    def clashes(self, other: "Unit") -> bool:
        shared = {name for name, _ in self.aliases & other.aliases}
        return bool((self.private & other.seen | other.private & self.seen) - shared)

    def add(self, other: "Unit") -> None:
        self.paths += other.paths
        self.private |= other.private
        self.seen |= other.seen
        self.aliases |= other.aliases


def unit_of(path: Path, root: Path) -> Unit:
    unnamed = "\n".join(UNNAMED.findall(text_of(path)))
    calls = set(CALL.findall(COMMENT_OR_TEXT.sub("", text_of(path))))
    seen = calls.union(*map(declared, with_headers(path, root)))
    return Unit([path], set(declared(unnamed)), seen, set(ALIAS.findall(unnamed)))


def join(paths: list[Path], root: Path, most: int = MOST_FILES) -> list[list[Path]]:
    alone = [path for path in paths if STANDS_ALONE.search(text_of(path))]
    room = ceil(len(paths) / ceil(len(paths) / most))
    batches: list[Unit] = []
    for unit in (unit_of(path, root) for path in paths if path not in alone):
        for batch in batches:
            if len(batch.paths) < room and not batch.clashes(unit):
                batch.add(unit)
                break
        else:
            batches.append(unit)
    return [[path] for path in alone] + [batch.paths for batch in batches]


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def by_folder(sources: list[Path], root: Path) -> list[list[Path]]:
    # The files that use JSON go together, since each would take seconds to instantiate it.
    groups = defaultdict(list)
    for path in sources:
        groups[None if has_json(path, root) else path.parent].append(path)
    batches = [batch for paths in groups.values() for batch in join(paths, root)]
    # So do the few that a folder has left over.
    full = [batch for batch in batches if len(batch) > FEW_FILES or has_json(batch[0], root)]
    rest = [path for batch in batches if batch not in full for path in batch]
    return full + (join(rest, root) if rest else [])


def main(size: str, output: Path, root: Path, *sources: Path) -> None:
    paths = sorted(sources)
    batches = (
        by_folder(paths, root) if size == "folders" else join(paths, root, MOST_FILES_IF_LARGE)
    )
    compiled = []
    # The longest start first, so that the cores finish together.
    for batch in sorted(batches, key=len, reverse=True):
        path = batch[0]
        if len(batch) > 1:
            # Only under this name does Clang's analyser look into the files that one includes.
            folder = Path(commonpath(batch))
            name = "-".join(path.relative_to(folder).parts)
            path = output / folder.relative_to(root) / f"UnifiedSource-{name}"
            write_if_changed(path, "".join(map(LINE.format, batch)))
        compiled.append(path)
    print(*compiled, sep=";", end="")


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
