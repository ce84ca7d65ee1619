import gc
import sys
import time
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))


@pytest.fixture(autouse=True)
def _settle() -> None:
    """Free the last benchmark's block, and let BLAS's threads stop spinning."""
    gc.collect()
    time.sleep(0.3)
