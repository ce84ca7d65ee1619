"""ASReview's default model, run by an interpreter that has ASReview and need not have albl.

Reads a job as JSON from standard input, and prints the result as JSON. The job names a table of
`title`, `abstract` and `label`, and lists the rows that are labelled at the start of each run.
"""

import json
import sys
import time

import asreview
import numpy as np
import pandas as pd
from asreview.models.models import get_ai_config


def run(cycle, X, sought, first, batch, most_steps):
    """Return the rows in the order of reading, and each step's seconds."""
    read, seconds = list(first), []
    while sought[read].sum() < sought.sum() and len(seconds) < most_steps:
        # The steps of asreview.Simulate.review, without its table of results.
        start = time.perf_counter()
        cycle.fit(X[read], sought[read].astype(int))
        unread = np.setdiff1d(np.arange(len(sought)), read)
        read += unread[cycle.rank(X[unread])[:batch]].tolist()
        seconds.append(time.perf_counter() - start)
    return {"read": read, "seconds": seconds}


def main():
    job = json.load(sys.stdin)
    table = pd.read_csv(job["table"], keep_default_na=False)
    sought = (table["label"] == "relevant").to_numpy()
    cycle = asreview.ActiveLearningCycle.from_meta(get_ai_config()["value"])
    X = cycle.transform(table)
    most_steps = job.get("steps", len(table))
    runs = [run(cycle, X, sought, first, job["batch"], most_steps) for first in job["first"]]
    json.dump({"version": asreview.__version__, "runs": runs}, sys.stdout)


if __name__ == "__main__":
    main()
