"""Writes the files in this folder: one table in every form that randlearn reads, and some trees."""

import gzip
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
NAMES = ["size", "town", "day", "price"]
TOWNS = ["Åre", "Le Mans", "Köln"]
ROWS = [
    (None if i == 4 else 900 + i * 37 % 23 * 25.5, TOWNS[i % 3], (2023, 1 + i % 12, 1 + i * 5 % 28))
    for i in range(24)
]


def lines(delimiter=",", number="{}", town="{}", day="{}-{:02}-{:02}", gap="", names=NAMES):
    rows = [
        [
            gap if size is None else number.format(size),
            town.format(place),
            day.format(*date),
            number.format((size or 1000) * (2 + TOWNS.index(place)) + date[1]),
        ]
        for size, place, date in ROWS
    ]
    return [delimiter.join(row) for row in ([names] if names else []) + rows]


def text(rows, end="\n"):
    return end.join(rows) + end


german = str.maketrans({",": ".", ".": ",", "/": "."})
arff = [
    "% Houses",
    "@relation houses",
    "@attribute size numeric",
    "@attribute town {Åre, 'Le Mans', Köln}",
    '@attribute day date "yyyy-MM-dd"',
    "@attribute price real",
    "@data",
]
untidy = [f" {row} ,," for row in lines(" , ", gap="--", names=["SIZE", "Town", "day", "Price"])]
untidy[3] = untidy[3].upper()
FILES = {
    "cases.ts": b"@problemName waves\n@classLabel true up down\n@data\n"
    b"1,2,?,4:0,1:up\n3,1:2,2,2:down\n",
    "clean.csv": text(lines()).encode(),
    "clean.csv.gz": gzip.compress(text(lines()).encode(), mtime=0),
    "german.csv": text(lines(";", "{:,}", day="{2}/{1}/{0}"), "\r\n")
    .translate(german)
    .encode("cp1252"),
    "american.csv": text(lines(",", '"${:,.2f}"', '"{}"', "{1}/{2}/{0}", "#N/A")).encode(
        "utf-8-sig"
    ),
    "unicode.txt": text(lines("\t", gap="NULL", day="{}/{}/{} 00:00"), "\r\n").encode("utf-16"),
    "spaces.dat": text(lines("   ", town='"{}"', gap=".", day="{}.{}.{}"), "\r").encode(),
    "titled.csv": text(
        ["Houses,,,,,", "", *untidy[:9], ",,,,,", "", *untidy[9:], ",,,,,"]
    ).encode(),
    "houses.arff": text(arff + lines(town="'{}'", gap="?", names=None)).encode(),
    "series.csv": text(
        ["t,y", *(f"2024-03-0{d}T10:30:00+01:00,{d}" for d in range(1, 8))]
    ).encode(),
    "sparse.arff": text([*arff[:4], arff[-1], "{0 1.5, 1 Köln}", "{}"]).encode(),
    "sparse.svm": b"+1 1:0.5 3:2\n-1 2:1e3 # note\n",
    "trees.txt": b'1:a(b c(d))\n2:(a "b c")\n3:a(b($) c(d($)))\n',
    "trees.json": b'[{"label": 1, "target": 3,\n"children": [{"label": 2}]}]\n',
}

if __name__ == "__main__":
    for name, content in FILES.items():
        (HERE / name).write_bytes(content)
    np.save(HERE / "array.npy", np.arange(6.0).reshape(3, 2))
