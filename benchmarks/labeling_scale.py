"""Time `albl status` and `albl ask` on a project with 2,000 answers, and with 20,000.

    python benchmarks/labeling_scale.py DATA.csv [--answers 2000 20000] [--repeats 3]

DATA has the columns `id` and `label`, and more rows than answers. Three people were handed the
rows in files, and one answer in twenty was corrected. Each command runs as a process of its own on
a fresh copy. "Project" is its time outside the learner and the imports.
"""

import argparse
import contextlib
import functools
import importlib
import io
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from albl._inner_learner import InnerLearner
from albl.cli import main as albl_main
from albl.labeling.holds import Holder
from albl.labeling.project import Project

BATCH = 500
COMMANDS = {"status": ["status", "copy.albl"], "ask": ["ask", "copy.albl", "-o", "next.csv"]}


def albl(*arguments: object) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        if albl_main(list(map(str, arguments))):
            raise SystemExit(1)


def build(table: pd.DataFrame, answers: int) -> Path:
    path, classes = Path(f"{answers}.albl"), sorted(set(table["label"]))
    table.drop(columns="label").to_csv("data.csv", index=False)
    albl("init", "data.csv", path, "--id", "id", "--classes", ",".join(classes))
    lines = table.sample(answers, random_state=0)[["id", "label"]]
    for start in range(0, answers, BATCH):
        batch, person = lines[start : start + BATCH], "abc"[start // BATCH % 3]
        with Project(path, person).writing() as writer:  # Drawing them would take hours.
            writer.append(Holder("file", file="b.csv").entry("ask", row) for row in batch.index)
        slips = batch["label"].where(batch.index % 20 > 0, classes[0])
        for labels in (slips, batch["label"]):
            batch.assign(label=labels).to_csv("b.csv", index=False)
            albl("tell", path, "b.csv", "--by", person)
    albl("ask", path, "-n", 1, "-o", f"{answers}.csv", "--by", "d")  # This saves the learner.
    return path


def run_timed(command: str) -> None:
    """Run a command, and print the seconds that it spent outside the learner."""
    depth, inside = 0, 0.0

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            nonlocal depth, inside
            depth, start = depth + 1, time.perf_counter()
            try:
                return method(*arguments, **keywords)
            finally:
                depth -= 1
                inside += 0 if depth else time.perf_counter() - start

        return wrapper

    for owner in InnerLearner.__mro__[:-1]:
        for name, member in list(vars(owner).items()):
            if isinstance(member, property):
                setattr(owner, name, property(timed(member.fget)))
            elif callable(member):
                setattr(owner, name, timed(member))
    for module in ("status", "questions"):
        importlib.import_module(f"albl.labeling.{module}")
    start = time.perf_counter()
    albl(*COMMANDS[command])
    print(time.perf_counter() - start - inside)


def measure(path: Path, command: str) -> tuple[float, float]:
    shutil.copy(path, "copy.albl")
    Path("next.csv").unlink(missing_ok=True)
    start = time.perf_counter()
    own = subprocess.check_output([sys.executable, __file__, "--timed", command], text=True)
    return time.perf_counter() - start, float(own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--answers", type=int, nargs=2, default=[2000, 20_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--timed", choices=COMMANDS, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.timed:
        return run_timed(args.timed)
    if not args.data:
        parser.error("DATA is required")
    table = pd.read_csv(args.data, dtype=str, keep_default_na=False)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        paths = [build(table, answers) for answers in args.answers]
        for command in COMMANDS:
            runs = [[measure(path, command) for _ in range(args.repeats)] for path in paths]
            for at, part in enumerate(("whole", "project")):
                few, many = (statistics.median(run[at] for run in own) for own in runs)
                print(f"{command}, {part}: {few:.2f} s and {many:.2f} s, {many / few:.1f} times")


if __name__ == "__main__":
    main()
