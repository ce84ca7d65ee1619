import os

import pytest
from hypothesis import settings

# Test processes run side by side, and BLAS's idle threads spin. Set before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_vector_cache(monkeypatch, tmp_path_factory):
    name = f"vectors-{os.urandom(8).hex()}"
    monkeypatch.setenv("ALBL_CACHE", str(tmp_path_factory.getbasetemp() / name))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))


@pytest.fixture
def stand_in(monkeypatch, tmp_path_factory):
    """A quick model that takes the place of the default pretrained ones."""
    from embedding_support import install_stand_in

    return install_stand_in(monkeypatch, tmp_path_factory.mktemp("models"))
