"""Measure how soon commands are done: `albl --help`, and a second `albl ask` on 100,000 texts.

    python benchmarks/startup.py FOLDER [--release DIR]

FOLDER holds banking77.csv, with the columns `text` and `label`. DIR holds another release, as
`pip install --no-deps --target DIR` leaves it.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd


def seconds(*arguments: object, **variables: object) -> float:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
    return time.perf_counter() - start


def time_help() -> None:
    pairs = [(seconds("-m", "albl", "--help"), seconds("-c", "import numpy")) for _ in range(9)]
    ours, numpy = map(statistics.median, zip(*pairs, strict=True))
    print(f"albl --help: {ours:.3f} s, import numpy: {numpy:.3f} s, ratio {ours / numpy:.2f}")


def many_texts(data: Path, size: int) -> pd.DataFrame:
    """Return texts that are each made of two of one class."""
    table, rng = pd.read_csv(data), np.random.default_rng(0)
    rows = table.sample(size, replace=True, random_state=0).reset_index(drop=True)
    others = rows.groupby("label")["text"].transform(lambda texts: rng.permutation(texts))
    return pd.DataFrame({"text": rows["text"] + " " + others, "truth": rows["label"]})


def time_ask(texts: pd.DataFrame, folder: Path, **variables: object) -> tuple[float, float]:
    """Return the times of an `ask` at 200 labels, and of the next one after its answers."""
    folder.mkdir()
    data, project, batch = folder / "data.csv", folder / "p.albl", folder / "batch.csv"
    variables |= {"ALBL_CACHE": folder / "cache", "XDG_STATE_HOME": folder / "state"}
    texts[["text"]].assign(label=texts["truth"][:200]).to_csv(data, index=False)
    seconds("-m", "albl", "init", data, project, "--label", "label", **variables)
    first = seconds("-m", "albl", "ask", project, "-o", batch, **variables)
    texts["truth"][pd.read_csv(batch)["row"]].rename("label").to_csv(batch, index_label="row")
    seconds("-m", "albl", "tell", project, batch, "--new-classes", **variables)
    return first, seconds("-m", "albl", "ask", project, "-o", batch, **variables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--release", type=Path, metavar="DIR")
    parser.add_argument("--texts", type=int, default=100_000)
    args = parser.parse_args()
    time_help()
    texts = many_texts(args.folder / "banking77.csv", args.texts)
    with tempfile.TemporaryDirectory() as scratch:
        first, second = time_ask(texts, Path(scratch, "now"))
        print(f"albl ask: first {first:.1f} s, second {second:.1f} s, ratio {second / first:.2f}")
        if args.release:
            _, then = time_ask(texts, Path(scratch, "then"), PYTHONPATH=args.release.absolute())
            print(f"the release's second ask: {then:.1f} s, ratio {second / then:.2f}")


if __name__ == "__main__":
    main()
