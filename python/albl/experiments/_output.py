"""What both commands do with their folder: keep the runs in it, and write tidy tables."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from albl.experiments._plan import Run
from albl.experiments._runner import RunsFailed, execute
from albl.tables.write import write_table


def execute_into(
    out: Path, runs: Sequence[Run], n_jobs: int | None, scheduler: str | None
) -> tuple[pd.DataFrame, RunsFailed | None]:
    """Return the curves of the runs that finished, and the failure of any others."""
    if out.exists() and not out.is_dir():
        raise NotADirectoryError(f"{out} is a file; --out takes a folder")
    try:
        curves = execute(
            runs, store=out / "runs", n_jobs=n_jobs, scheduler=scheduler, progress=True
        )
    except RunsFailed as failed:
        return failed.curves, failed
    return curves, None


def write_csv(table: pd.DataFrame, path: Path, digits: int = 6) -> None:
    def rounded(x: float) -> float:  # An error in large units must not become 0.
        return float(f"{x:.{digits}g}") if abs(x) < 0.1 else round(x, digits)

    short = table.assign(**{name: x.map(rounded) for name, x in table.select_dtypes(float).items()})
    write_table(short.astype(str).where(table.notna(), ""), path)
