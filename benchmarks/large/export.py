"""Peak memory and time of commands on a project with 20,000 imported labels.

python benchmarks/large/export.py ADULT.csv
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

LABELS = 20_000


def run(*arguments: object) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-m", "albl", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    print(f"{arguments[0]}: {seconds:.0f} s, {usage.ru_maxrss / 1e3:,.0f} MB, status {status}")


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1], dtype=str)
    with tempfile.TemporaryDirectory() as name:
        data, project, out = (Path(name) / file for file in ("data.csv", "adult.albl", "out.csv"))
        table.assign(label=table["label"][:LABELS]).to_csv(data, index=False)
        run("init", data, project, "--id", "id", "--label", "label")
        run("export", project, "-o", out)
        exported = pd.read_csv(out, dtype=str)
        right = (exported["label"] == table["label"])[LABELS:].mean()
        print(f"{right:.1%} of the predictions are right")
        run("status", project)
        run("ask", project, "-o", Path(name) / "batch.csv")
