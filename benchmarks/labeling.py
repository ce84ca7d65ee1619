"""Measure the labeling commands: accuracy and latency.

    python benchmarks/labeling.py FOLDER [accuracy] [latency]

FOLDER holds adult.csv and banking77.csv, each with the columns `id` and `label`. Latency needs
Playwright, and Chromium on the PATH.
"""

import argparse
import contextlib
import io
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from labeling_page import ALBL, serving

from albl.cli import main as albl_main
from albl.labeling.project import Project

PLANS = {"adult": (300, 10), "banking77": (1000, 50)}  # Labels in all, and in each file.
PARTS = ("accuracy", "latency")

# Resolves to the milliseconds from the next answering key to the frame that shows another row.
STOPWATCH = """() => { window.stopwatch = new Promise((resolve) => {
  const row = document.querySelector("#row").dataset.row;
  let start;
  const pressed = (event) => { start = event.timeStamp; };
  addEventListener("keydown", pressed, true);
  new MutationObserver((_, observer) => {
    if (document.querySelector("#row").dataset.row === row) return;
    observer.disconnect();
    removeEventListener("keydown", pressed, true);
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  }).observe(document.body, { childList: true });
}); }"""


def albl(*arguments: object) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        if albl_main([str(argument) for argument in arguments]):
            raise SystemExit(1)


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False).set_index("id")


class Job:
    """A project on one table without its labels, and the labels to answer from."""

    def __init__(self, data: Path, folder: Path, seed: int) -> None:
        table, self._folder = read(data), Path(tempfile.mkdtemp(dir=folder))
        self.truth = table.pop("label")
        self.budget, self.batch = PLANS[data.stem]
        self.project, self.file = self._folder / "project.albl", self._folder / "rows.csv"
        table.to_csv(self._folder / "data.csv")
        classes = ",".join(sorted(set(self.truth)))
        options = ["--id", "id", "--classes", classes, "--budget", self.budget, "--seed", seed]
        albl("init", self._folder / "data.csv", self.project, *options)

    def label(self, batch: int, files: int) -> None:
        for _ in range(files):
            albl("ask", self.project, "-n", batch, "-o", self.file)
            self.tell(read(self.file).index)

    def tell(self, ids: pd.Index) -> None:
        self.truth[ids].to_csv(self.file)
        albl("tell", self.project, self.file)

    def accuracy(self) -> float:
        albl("export", self.project, "-o", self._folder / "result.csv")
        rest = read(self._folder / "result.csv").query("source == 'predicted'")
        assert len(rest) == len(self.truth) - self.budget
        return float((rest["label"] == self.truth[rest.index]).mean())


def accuracy(data: Path, folder: Path, seeds: list[int]) -> None:
    scores = []
    for seed in seeds:
        asked, drawn = Job(data, folder, seed), Job(data, folder, seed)
        asked.label(asked.batch, asked.budget // asked.batch)
        drawn.tell(drawn.truth.sample(drawn.budget, random_state=seed).index)
        scores.append((asked.accuracy(), drawn.accuracy()))
        print(
            "{} seed {}: {:.4f}, random rows {:.4f}".format(data.stem, seed, *scores[-1]),
            flush=True,
        )
    print("{} mean: {:.4f}, random rows {:.4f}".format(data.stem, *np.mean(scores, axis=0)))


def latency(data: Path, folder: Path, presses: int) -> None:
    """Time the page from the first label on, then `ask` and the page at the end of the budget."""
    job = Job(data, folder, seed=0)
    time_keys(job, f"{data.stem}, from no labels", presses)
    job.label((job.budget - presses) // 2, files=2)
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        command = [*ALBL, "ask", str(job.project), "-n", str(job.batch), "-o", str(job.file)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds.append(time.perf_counter() - start)
        job.tell(read(job.file).index)
    print(f"{data.stem}, cold ask -n {job.batch}: median {np.median(seconds):.1f} s, ", end="")
    print(f"slowest {max(seconds):.1f} s")
    labels = len(Project(job.project).ledger().labels)
    time_keys(job, f"{data.stem}, from {labels} labels", presses)


def time_keys(job: Job, title: str, presses: int, pause: float = 0.2) -> None:
    from playwright.sync_api import sync_playwright

    classes, rows, times = sorted(set(job.truth)), [], []
    with serving(job.project) as (_, address), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(address)
        for _ in range(presses):
            rows.append(int(page.locator("#row").get_attribute("data-row") or 0))
            label = job.truth.iloc[rows[-1]]
            if searching := page.locator("#search").count():
                page.fill("#search", label)
            page.evaluate(STOPWATCH)
            page.keyboard.press("Enter" if searching else str(classes.index(label) + 1))
            times.append(page.evaluate("window.stopwatch") / 1000)
            time.sleep(pause)
        browser.close()
    asked = Project(job.project).ledger().asked
    chosen = sum(row in asked and not asked[row].detail for row in rows)
    print(
        f"{title}: key to next row, median {np.median(times):.3f} s, slowest {max(times):.3f} s; "
        f"the model chose {chosen} of {presses} rows",
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--tables", nargs="+", choices=list(PLANS), default=list(PLANS))
    parser.add_argument("--seeds", nargs="+", type=int, default=list(range(5)))
    parser.add_argument("--presses", type=int, default=50)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}")
    parts, tables = args.parts or PARTS, [args.folder / f"{name}.csv" for name in args.tables]
    with tempfile.TemporaryDirectory() as scratch:
        for data in tables:
            if "accuracy" in parts:
                accuracy(data, Path(scratch), args.seeds)
            if "latency" in parts:
                latency(data, Path(scratch), args.presses)
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
