"""What the checks of rows and the extra estimates cost, beside a build that lacks them.

Usage: checks.py OTHER, where OTHER is the folder that holds that build's Python package.
"""

import json
import os
import subprocess
import sys
import time
import warnings
from typing import Any

import pandas as pd
from harness import data_file, duration, print_header, print_row

TABLES = {
    "regression/california_housing.csv": "median_house_value",
    "regression/cpu_act.csv": "usr",
    "regression/bike_sharing_hour.csv": "cnt",
    "classification/adult.csv": "income",
    "tables/king_county.csv.gz": "price",
    "tables/flight_delays.csv.gz": "arr_delay",
}
ROUNDS = 3


def least(work: Any, *arguments: Any, tries: int) -> float:
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def measure() -> dict[str, list[float]]:
    import randlearn

    warnings.simplefilter("ignore")
    found = {}
    for name, target in TABLES.items():
        table = pd.read_csv(data_file(name)).sample(frac=1, random_state=0)
        X, y, cut = table.drop(columns=target), table[target], 2 * len(table) // 3
        task = "Classifier" if name.startswith("classification") else "Regressor"
        for method, tries in (("ELM", 2), ("Auto", 1)):
            model = getattr(randlearn, method + task)()
            found[f"{name.split('/')[1].split('.')[0]}, {method}"] = [
                least(model.fit, X[:cut], y[:cut], tries=tries),
                least(model.predict, X[cut:], tries=5 * tries),
            ]
    return found


def main(other: str) -> None:
    def run(path: str) -> Any:
        environment = os.environ | {"PYTHONPATH": path}
        return json.loads(subprocess.check_output([sys.executable, __file__], env=environment))

    runs = [(run(os.environ["PYTHONPATH"]), run(other)) for _ in range(ROUNDS)]
    print_header("Table", "Fit", "Over the other's", "Prediction", "Over the other's")
    for name in runs[0][0]:
        cells = []
        for work in range(2):
            ours, theirs = (min(pair[side][name][work] for pair in runs) for side in range(2))
            cells += [duration(ours), f"{ours / theirs:.2f}"]
        print_row(name, *cells)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) > 1 else print(json.dumps(measure()))
