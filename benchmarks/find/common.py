"""What the benchmarks of Find share: the screening protocol, and ASReview in its own process."""

import hashlib
import json
import math
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

BATCH = 10
RECALL = 0.95


def read_review(path):
    """Return a review's titles and abstracts, and which of them are relevant."""
    table = pd.read_csv(path, keep_default_na=False)
    return table[["title", "abstract"]], (table["label"] == "relevant").to_numpy()


def first_rows(sought, seed):
    """Return one random sought row and one random other row."""
    rng = np.random.default_rng(seed)
    return [int(rng.choice(np.flatnonzero(side))) for side in (sought, ~sought)]


def share_read(read, sought):
    """Return the share of the pool that was read when the recall was reached."""
    needed = math.ceil(round(RECALL * sought.sum(), 9))
    return (np.flatnonzero(sought[read])[needed - 1] + 1) / len(sought)


def asreview(python, job, cache=None):
    """Run a job of asreview_side.py, or return its result from the cache folder."""
    text = json.dumps(job)
    kept = cache and cache / f"asreview-{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"
    if kept and kept.exists():
        return json.loads(kept.read_text())
    command = [python, Path(__file__).with_name("asreview_side.py")]
    output = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    if kept:
        cache.mkdir(parents=True, exist_ok=True)
        kept.write_text(output.stdout)
    return json.loads(output.stdout)
