"""Blends: strategies that mix the advice of other strategies, their experts."""

from albl.blending._albl import ALBL
from albl.blending._auto import Auto
from albl.blending._blend import Blend
from albl.blending._fixed import FixedComb
from albl.blending._named import resolve as resolve

__all__ = ["ALBL", "Auto", "Blend", "FixedComb"]
