"""Run the speed benchmarks, and write their tables and plot into docs/measurements.md."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from albl.backends import native
from albl.backends.threads import thread_count

ROOT = Path(__file__).parents[1]
SIZES = [1000, 10_000, 100_000, 1_000_000]
KERNELS = {
    "kernel_columns": "One kernel column, 1,000,000 x 32",
    "sweep": "The shared pass, 1,000,000 x 200",
    "extend_factor": "QUIRE's inverse-kernel update, 200 labels in turn",
    "shortlist": "The 24 lowest of 1,000,000 bounds",
    "path_lengths": "PSDS's path distances, 2,000 rows",
    "paths_from": "PSDS's paths from a row outside the sample",
    "neighbours": "PSDS's 15 neighbours, 2,000 rows",
    "logistic_gaps": "PSDS's logistic regression, 200 labels, 2,000 x 32",
    "best_pair": "PSDS's pair search, 600 rows",
    "coverage_gains": "Coverage's gains, 1,000 x 1,000",
    "redraw": "EXP4.P, 10,000 draws and updates",
}
JOBS = {
    "large": "1,000,000 x 32, 200 labels",
    "memmap": "10,000,000 x 32 memmap, 100 labels, `memory_limit` 2 GB",
    "embeddings": "200,000 x 384, 10 classes, 200 labels",
    "sparse": "100,000 x 50,000 sparse, 200 labels",
}
Results = dict[str, dict[str, float]]


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.1f}"


def table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "\n".join(
        f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *lines]
    )


def comparisons(results: Results) -> str:
    large, plain = "albl[1000000-native]", "decision_function"
    pairs = [
        ("Large ALBL step", large, "`SVC.decision_function` on the pool", plain),
        ("Large ALBL step", large, "A plain scikit-learn margin loop", "plain_loop[1000000]"),
        ("Large ALBL step", large, '`backend="numpy"`', "albl[1000000-numpy]"),
        ("Large ALBL step", large, "One float32 product, 200 x 1,000,000", "bandwidth"),
        ('Large `"auto"` step', "auto", "Large ALBL step", large),
        ("Large set-up, to the first query", "set_up", "`SVC.decision_function`", plain),
        ("QUIRE step, 1,000 rows", "quire[1000]", "scikit-activeml", "peer_quire[1000]"),
        ("Path distances, 2,000 rows", "kernel[path_lengths-native]", "SciPy", "floyd_warshall"),
    ]
    lines = []
    for what, ours, against, theirs in pairs:
        median, other = results[ours]["median"], results[theirs]["median"]
        ratio = f"{times(other / median)} x faster"
        ratio = ratio if other > median else f"{times(median / other)} x as long"
        slowest = duration(results[ours]["max"])
        lines.append([what, duration(median), slowest, against, duration(other), ratio])
    return table(["albl", "Median", "Slowest", "Against", "Median", "Ratio"], lines)


def growth(results: Results) -> str:
    cases = [
        ("100,000", "200", "albl[100000-native]", "training[200]"),
        ("1,000,000", "200", "albl[1000000-native]", "training[200]"),
        ("100,000", "2,000", "many_labels", "training[2000]"),
    ]
    lines, rests = [], []
    for rows, labels, step, training in cases:
        figures = [results[step]["median"], results[step]["max"], results[training]["median"]]
        rests.append(figures[0] - figures[2])
        lines.append([rows, labels, *map(duration, figures), f"{times(rests[-1] / rests[0])} x"])
    header = [
        "Rows",
        "Labels",
        "Median step",
        "Slowest",
        "SVM training",
        "The rest, against line 1",
    ]
    return table(header, lines)


def kernels(results: Results) -> str:
    lines = []
    for name, what in KERNELS.items():
        ours, twin = (results[f"kernel[{name}-{side}]"]["median"] for side in ("native", "numpy"))
        lines.append([what, duration(ours), duration(twin), f"{times(twin / ours)} x"])
    return table(["Kernel", "Native", "NumPy", "Ratio"], lines)


def jobs(results: Results) -> str:
    lines = []
    for name, what in JOBS.items():
        job = results[f"job[{name}]"]
        clock = [duration(job[key]) for key in ("set_up", "median", "slowest", "total")]
        lines.append([what, *clock, *(f"{job[key] / 1e6:,.0f} MB" for key in ("peak", "mapped"))])
    header = ["Pool", "Set-up", "Median step", "Slowest", "Total", "Peak memory", "Of it, files"]
    return table(header, lines)


def hardware(machine: dict[str, Any]) -> str:
    packages = ("numpy", "scipy", "scikit-learn", "scikit-activeml")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in packages)
    return (
        f"Measured on {thread_count(None)} cores of an {machine['cpu']['brand_raw']} "
        f"({native.variant()} variant), under {machine['system']},\n"
        f"with Python {machine['python_version']}, {versions}."
    )


def plot(results: Results, path: Path) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, sizes, name, label, colour in [
        (left, SIZES, "plain_loop[{}]", "scikit-learn loop (margin only)", "C1"),
        (left, SIZES, "albl[{}-numpy]", "ALBL, NumPy backend", "C2"),
        (left, SIZES, "albl[{}-native]", "ALBL, native", "C0"),
        (right, [250, 500, 1000], "peer_quire[{}]", "scikit-activeml", "C1"),
        (right, [250, 500, 1000], "quire[{}]", "albl, native", "C0"),
    ]:
        medians = [results[name.format(size)]["median"] for size in sizes]
        axes.loglog(sizes, medians, "o-", color=colour, label=label)
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.set_xticks([], minor=True)
        axes.set_xlabel("Rows in the pool")
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)
    left.set(title="Four experts, 200 labels", ylabel="Seconds per step (median)")
    right.set(title="QUIRE, 20 labels")
    figure.savefig(path, dpi=110)


def write(report: dict[str, Any], docs: Path) -> None:
    results = {
        one["name"].removeprefix("test_"): one["stats"] | one["extra_info"]
        for one in report["benchmarks"]
    }
    parts = {part.__name__: part(results) for part in (comparisons, growth, kernels, jobs)}
    parts["hardware"] = hardware(report["machine_info"])
    page = docs / "measurements.md"
    text = re.sub(
        r"(?s)<!-- (\w+) -->.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n{parts[found[1]]}\n<!-- end -->",
        page.read_text(encoding="utf-8"),
    )
    page.write_text(text, encoding="utf-8")
    plot(results, docs / "images" / "scaling.png")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        pytest = [sys.executable, "-m", "pytest", "benchmarks/speed", f"--benchmark-json={report}"]
        subprocess.run(pytest, cwd=ROOT, check=True)
        write(json.loads(report.read_text()), ROOT / "docs")


if __name__ == "__main__":
    main()
