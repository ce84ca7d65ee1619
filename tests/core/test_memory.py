import sys

import numpy as np
import pytest

from albl import _memory


@pytest.mark.skipif(sys.platform != "linux", reason="containers' limits are read on Linux")
def test_a_containers_free_memory_counts_arrays_but_not_a_memmaps_pages(tmp_path, monkeypatch):
    size = 100 * 2**20
    (tmp_path / "limit").write_text(str(_memory._undroppable() + 3 * size))
    monkeypatch.setattr(_memory, "_CONTAINER_LIMITS", [tmp_path / "limit"])
    with (tmp_path / "pool").open("wb") as file:
        file.truncate(size)
    mapped = np.memmap(tmp_path / "pool", np.uint8, "c")
    assert mapped.sum() == 0
    assert _memory.available() == pytest.approx(3 * size, abs=size / 4)
    mapped[:] = 1  # Its pages are now the process's own.
    assert _memory.available() == pytest.approx(2 * size, abs=size / 4)
