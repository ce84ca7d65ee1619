"""Chooses the compiled module that this processor can run, before importing it."""

import importlib
import os

from albl.backends.interface import Kernels


def variant() -> str:
    """Return the fastest that can run. ``ALBL_CPU`` names one, and rules out the faster ones."""
    try:
        from albl.backends import _core_baseline
    except ImportError as error:
        raise ImportError(
            f"albl's compiled core cannot be loaded ({error}). Install the package with pip, "
            "or pass backend='numpy' for the slower pure-Python version"
        ) from error
    wanted = os.environ.get("ALBL_CPU", "")
    if wanted not in ("", "avx2", "baseline"):
        raise ValueError(f"ALBL_CPU is {wanted!r}; it must be 'avx2', 'baseline' or unset")
    if not wanted and _core_baseline.supports_avx512():
        return "avx512"
    return "avx2" if wanted != "baseline" and _core_baseline.supports_avx2() else "baseline"


def load() -> Kernels:
    kernels: Kernels = importlib.import_module(f"albl.backends._core_{variant()}")
    return kernels
