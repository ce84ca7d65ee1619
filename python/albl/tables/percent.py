"""Tell 5% from 5. A spreadsheet stores 5% as 0.05, so those two may meet in one column."""

import numpy as np
import pandas as pd


def magnitude(numbers: pd.Series) -> float:
    """Return the least power of ten that no number exceeds."""
    largest = np.nanmax(np.abs(numbers.to_numpy(float, na_value=np.nan)), initial=1e-300)
    return float(10.0 ** min(np.ceil(np.log10(largest)), 300))


def other_unit(
    cells: pd.Series, numbers: pd.Series, style: str, largest: float
) -> tuple[int, str] | None:
    """Return the position of a later cell that is not in its column's unit, and the cause."""
    sizes = np.abs(numbers.to_numpy(float, na_value=np.nan))
    has_sign = np.array(["%" in str(cell) for cell in cells], bool)
    if style.endswith("¤%"):
        is_odd = (sizes > 0) & ~has_sign
        is_odd &= (sizes > largest) | (sizes[is_odd] % 1 == 0).all()
        cause = "has no percent sign, unlike the numbers that the model knows"
    else:
        is_odd = (sizes > 0) & has_sign & ("¤" in style and largest > 1)
        cause = "has a percent sign, but the model knows plain numbers that are no fractions"
    return (int(is_odd.argmax()), cause) if is_odd.any() else None
