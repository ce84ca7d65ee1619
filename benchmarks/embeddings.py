"""Measure what pretrained embeddings save in labels, and what they cost in time.

FOLDER holds tables/banking77.csv and tables/sms.csv, with the columns `text` and `label`, and
images/flowers.csv, with `file` and `label`, beside images/flowers.tar or the folder images/flowers.
It needs the extras `embed` and `test`, and Chromium for the part `page`.
"""

import argparse
import contextlib
import io
import os
import shutil
import tarfile
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from labeling_page import serving
from sklearn.metrics import accuracy_score, f1_score

from albl import ActiveLearner
from albl._embedding.pretrained import choose
from albl._embedding.vectors import embed
from albl.cli import main as albl_main

PARTS = ("names", "shuffled", "sms", "flowers", "speed", "page")
# From the key press until the next row's image is decoded and a frame has begun.
STOPWATCH = """() => {
  const before = document.querySelector("#row img").src;
  window.stopwatch = new Promise((resolve) => addEventListener("keydown", async (event) => {
    const image = () => document.querySelector("#row img");
    while (image().src === before) await new Promise((next) => setTimeout(next, 1));
    await image().decode();
    requestAnimationFrame(() => resolve(performance.now() - event.timeStamp));
  }, { once: true, capture: true }));
}"""


def albl(*arguments: object) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        if albl_main(list(map(str, arguments))):
            raise SystemExit(1)


def curve(
    table: pd.DataFrame,
    marks: Sequence[int],
    batch: int,
    score: Callable[..., float] = accuracy_score,
    **arguments: object,
) -> list[float]:
    """Return the score on the unlabelled rows, at these numbers of labels."""
    learner, y, scores = ActiveLearner(table[["text"]], **arguments), table["label"].to_numpy(), []
    for mark in marks:
        while len(learner.labels) < mark:
            rows = learner.ask(batch)
            learner.tell(rows, y[rows])
        rest = np.setdiff1d(np.arange(len(y)), list(learner.labels))
        scores.append(score(y[rest], learner.predict()[rest]))
    return scores


def report(title: str, marks: Sequence[int], runs: list[list[float]]) -> None:
    figures = zip(marks, np.mean(runs, 0), np.min(runs, 0), np.max(runs, 0), strict=True)
    listed = ", ".join(f"{m}: {mean:.3f} ({low:.3f}-{high:.3f})" for m, mean, low, high in figures)
    print(f"{title}, by labels. {listed}", flush=True)


def names(table: pd.DataFrame, seeds: list[int]) -> None:
    marks, classes = [0, 100, 300, 600], sorted(set(table["label"]))
    runs = [curve(table, marks, 25, embed=True, classes=classes, random_state=s) for s in seeds]
    report("banking77 with its class names", marks, runs)


def shuffled(table: pd.DataFrame, seeds: list[int]) -> None:
    marks, classes = [100, 300], sorted(set(table["label"]))
    words, runs = [name.replace("_", " ") for name in classes], []
    for seed in seeds:
        wrong = dict(zip(classes, np.random.default_rng(seed).permutation(words), strict=True))
        runs.append(curve(table, marks, 25, embed=True, classes=wrong, random_state=seed))
    report("banking77 with shuffled names", marks, runs)
    runs = [curve(table, marks, 25, embed=True, random_state=seed) for seed in seeds]
    report("banking77 without names", marks, runs)


def sms(table: pd.DataFrame, seeds: list[int]) -> None:
    def macro_f1(y: np.ndarray, predicted: np.ndarray) -> float:
        return f1_score(y, predicted, average="macro")

    for title, embeds in (("embedded", True), ("TF-IDF", None)):
        options = {"embed": embeds, "classes": ["ham", "spam"]}
        runs = [curve(table, [100], 10, macro_f1, random_state=s, **options) for s in seeds]
        report(f"sms, macro F1, {title}", [100], runs)


def flower_project(images: Path, truth: pd.Series, scratch: Path, seed: int) -> Path:
    if not (folder := images / "flowers").is_dir() and not (folder := scratch / "flowers").is_dir():
        with tarfile.open(images / "flowers.tar") as archive:
            archive.extractall(scratch, filter="data")
    project = Path(tempfile.mkdtemp(dir=scratch), "flowers.albl")
    albl("init", folder, project, "--classes", ",".join(sorted(set(truth))), "--seed", seed)
    return project


def flowers(images: Path, truth: pd.Series, scratch: Path, seeds: list[int]) -> None:
    runs: list[list[float]] = []
    for seed in seeds:
        project = flower_project(images, truth, scratch, seed)
        batch, result = project.with_name("batch.csv"), project.with_name("all.csv")
        runs.append([])
        for count in range(5, 31, 5):
            albl("ask", project, "-n", 5, "-o", batch)
            truth[pd.read_csv(batch)["file"]].to_csv(batch)
            albl("tell", project, batch)
            if count % 10 == 0:
                albl("export", project, "-o", result)
                rest = pd.read_csv(result, index_col="file").query("source == 'predicted'")
                runs[-1].append(accuracy_score(truth[rest.index], rest["label"]))
    report("flowers", [10, 20, 30], runs)


def speed(texts: list[str], scratch: Path) -> None:
    """Each has its model loaded, and albl starts with an empty cache. They take turns."""
    from sentence_transformers import SentenceTransformer

    model = choose(True, ["text"])["text"]
    library = SentenceTransformer(model.name, revision=model.revision)
    frame = pd.DataFrame({"text": texts})
    jobs = {
        "SentenceTransformer.encode": lambda: library.encode(texts),
        "albl's embedding": lambda: embed(model, texts),
        "a whole ActiveLearner": lambda: ActiveLearner(frame, embed=True),
    }
    library.encode(texts[:32])
    embed(model, ["It loads the model."], keeps=False)
    seconds: dict[str, list[float]] = {title: [] for title in jobs}
    for title in [*jobs, *reversed(jobs)]:
        with mock.patch.dict(os.environ, ALBL_CACHE=tempfile.mkdtemp(dir=scratch)):
            start = time.perf_counter()
            jobs[title]()
            seconds[title].append(time.perf_counter() - start)
    yardstick = min(seconds["SentenceTransformer.encode"])
    for title, times in seconds.items():
        ratio = min(times) / yardstick
        print(f"{len(texts):,} texts, {title}: {min(times):.1f} s, ratio {ratio:.2f}", flush=True)


def page(project: Path, truth: pd.Series, presses: int) -> None:
    from playwright.sync_api import sync_playwright

    classes, times = sorted(set(truth)), []
    with serving(project) as (_, address), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page()
        tab.goto(address)
        for _ in range(presses):
            time.sleep(0.3)
            label = truth[tab.locator("#row-id").inner_text()]
            tab.evaluate(STOPWATCH)
            tab.keyboard.press(str(classes.index(label) + 1))
            times.append(tab.evaluate("window.stopwatch") / 1000)
        browser.close()
    print(f"key to next image: median {np.median(times):.3f} s, slowest {max(times):.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--texts", type=int, help="how many of banking77's to time (default: all)")
    parser.add_argument("--presses", type=int, default=50)
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}")
    images = args.folder / "images"

    def table(name: str) -> pd.DataFrame:
        return pd.read_csv(args.folder / "tables" / f"{name}.csv", keep_default_na=False)

    def truth() -> pd.Series:
        return pd.read_csv(images / "flowers.csv", index_col="file")["label"]

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        parts = {
            "names": lambda: names(table("banking77"), args.seeds),
            "shuffled": lambda: shuffled(table("banking77"), args.seeds),
            "sms": lambda: sms(table("sms"), args.seeds),
            "flowers": lambda: flowers(images, truth(), scratch, args.seeds),
            "speed": lambda: speed(table("banking77")["text"].tolist()[: args.texts], scratch),
            "page": lambda: page(
                flower_project(images, truth(), scratch, 0), truth(), args.presses
            ),
        }
        for part in args.parts or PARTS:
            parts[part]()


if __name__ == "__main__":
    main()
