import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def blobs():
    """Two overlapping classes in 80 rows."""
    rng = np.random.default_rng(0)
    y = np.arange(80) % 2
    return rng.normal(size=(80, 3)) + y[:, None], y


@pytest.fixture
def python(tmp_path):
    """Start Python processes that can import the saboteurs, and end them after the test."""
    started = []
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]

    def start(*arguments):
        command = [sys.executable, *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
        started.append(subprocess.Popen(command, env=environment, cwd=tmp_path))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
