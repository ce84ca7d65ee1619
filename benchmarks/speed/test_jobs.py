"""Whole jobs, each in a new process so that its peak memory is its own. Linux only."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from jobs import JOBS, run


@pytest.mark.parametrize("name", JOBS)
def test_job(benchmark: Any, name: str, tmp_path: Path) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        figures = benchmark.pedantic(lambda: process.submit(run, name, tmp_path).result())
    benchmark.extra_info.update(figures)
    for file in tmp_path.iterdir():
        file.unlink()
