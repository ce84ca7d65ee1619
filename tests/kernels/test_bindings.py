"""Nothing that Python passes may crash the compiled module."""

import contextlib
import os
import signal
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from albl.backends import native
from albl.backends.interface import (
    ABSOLUTE,
    SPARSE,
    SQUARED,
    Bandit,
    Choices,
    Forms,
    KernelSet,
    Points,
    QuireTerms,
    SvmTerms,
)

core = native.load()


def good_calls():
    def singles(*shape):
        return np.ones(shape, np.float32)

    square, classes = np.ones((4, 4)), np.arange(4, dtype=np.int32) % 3
    svm = SvmTerms(singles(4, 2), singles(3), classes, 0.1, singles(5), np.ones(5, np.int32))
    quire = QuireTerms(singles(4, 4), 3, 1.0, 0.0, 0.0, singles(5), singles(5))
    flags, out = np.ones(4, bool), np.ones((4, 5), np.uint16)
    bandit = Bandit(0.1, 0.1, 0.0, 0.1)
    spans = np.array([[0, 3, SQUARED], [1, 3, ABSOLUTE], [2, 6, SPARSE]])
    kernels = KernelSet(spans, np.ones(9), np.eye(3), np.ones((2, 3)))
    shapes = (3, 2), (3, 2), (3, 3), 2, (3, 2), (4, 2)
    forms = Forms(*map(np.ones, shapes), singles(4, 3), 2, 1.0)
    order = np.arange(4, dtype=np.uint64)
    choices = Choices(square, 0.2, square[0], flags, flags, square > 1, order, square, square[0], 1)

    def points(size):
        return Points(np.ones((size, 3)), sparse.csr_array(np.eye(size, 7)))

    return {
        "kernel_columns": [singles(5, 3), singles(4, 3), np.ones(4), np.ones(5), out, 2],
        "sweep": [[out], 5, svm, quire, 2],
        "kernel_values": [kernels, points(4), points(5), np.ones((4, 2, 5)), 2],
        "mixture_values": [kernels, points(4), np.ones((2, 4, 3)), np.ones(2), points(5), True, 2],
        "derive_forms": [forms, core.rough_rows(forms.anchors), 3, np.ones((5, 13)), 2],
        "extend_factors": [np.ones((3, 2, 4)), 0.3, np.ones(2), np.ones((2, 4, 4)), 2],
        "solve_ridges": [*map(np.ones, [(2, 1, 4), (4, 3), (2, 1, 3), (2, 4, 3), (2, 4)]), 2],
        "update_totals": [
            *map(np.ones, [(4, 2, 5), (2, 4, 1), (2, 1, 3), 2, (2, 3, 5), (3, 5)]),
            2,
        ],
        "squared_distances": [points(4).sparse, points(5).sparse, 2],
        "vote": [square, np.ones((4, 2)), classes, np.ones(3), 2],
        "leaders": [square],
        "condition": [np.eye(3), square[:3], 0.1, 2, np.arange(2), square[:2], np.eye(4), 2],
        "doubt_batch": [choices, 3, 2],
        "shortlist": [singles(4), flags, 2.0, 2],
        "path_lengths": [square, 2],
        "paths_from": [np.ones(4), square],
        "neighbours": [square, 2, 2],
        "best_pair": [square, np.arange(3), np.ones(3), np.ones(3), 1e-9],
        "coverage_gains": [square, np.zeros(4), np.ones(4), 2],
        "redraw": [bandit, flags, np.ones(4), 5, np.zeros((3, 2)), np.ones(4), np.ones((3, 8))],
    }


def spoiled(value, data):
    if isinstance(value, list | tuple):
        items, at = list(value), data.draw(st.integers(0, len(value) - 1))
        items[at] = spoiled(items[at], data)
        return items if isinstance(value, list) else tuple(items)
    if sparse.issparse(value):
        broken, part = value.copy(), data.draw(st.sampled_from(["data", "indices", "indptr"]))
        setattr(broken, part, spoiled(getattr(value, part), data))
        return broken
    if not isinstance(value, np.ndarray):
        return data.draw(st.sampled_from([0, -1, 7, 2**31 - 1, 2**62, np.nan, np.inf, None]))
    variants = [value[:0], value[1:], value[..., :0], value[..., 1:], value[..., ::-1], value.T]
    variants += [value[None], value.astype(np.int8), np.repeat(value, 2, axis=0), None]
    variants.append(np.broadcast_to(value[:1], value.shape))
    extremes = [np.nan, np.inf, -np.inf] if value.dtype.kind == "f" else [-1, 10**6]
    variants += [np.full(value.shape, extreme).astype(value.dtype) for extreme in extremes]
    return variants[data.draw(st.integers(0, len(variants) - 1))]


@pytest.mark.parametrize("function", good_calls())
@settings(max_examples=150)
@given(data=st.data())
def test_a_spoiled_argument_is_refused_or_harmless(function, data):
    expected = getattr(core, function)(*good_calls()[function])
    with contextlib.suppress(TypeError, ValueError):
        getattr(core, function)(*spoiled(good_calls()[function], data))
    np.testing.assert_equal(getattr(core, function)(*good_calls()[function]), expected)


def test_shapes_that_disagree_are_named():
    with pytest.raises(ValueError, match="square"):
        core.path_lengths(np.ones((3, 4)), 1)
    with pytest.raises(ValueError, match="out of range"):
        core.best_pair(np.ones((3, 3)), np.array([0, 3]), np.ones(2), np.ones(2), 0.0)


def test_the_variant_is_the_one_that_was_asked_for():
    runs = {"avx512": core.supports_avx512(), "avx2": core.supports_avx2(), "baseline": True}
    allowed = list(runs)[list(runs).index(os.environ.get("ALBL_CPU") or "avx512") :]
    assert core.__name__.endswith(next(filter(runs.get, allowed)))


def test_ctrl_c_stops_the_path_search_midway(request):
    # A process that was started in the background ignores Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    edges, results = np.ones((3000, 3000)), []
    # The timer's thread can run only while the GIL is released.
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        results.extend(map(core.path_lengths, [edges], [1]))  # No bytecode runs in between.
    assert not results
