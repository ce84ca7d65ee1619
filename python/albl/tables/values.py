"""Read a column of numbers or dates from text, all of it in one style.

A number's style is its decimal mark, "¤", and its unit if it has one. The mark alone, which is what
release 0.1.0 stored, drops any sign of a currency or of percent.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from math import isfinite, nan

import numpy as np
import pandas as pd

from albl.tables.dates import YEAR_FIRST, date_styles, parse_dates

MISSING = frozenset(
    {"", "na", "n/a", "nan", "nat", "null", "none", "?", "-", "--", "\u2013", "\u2014", "."}
    | {"\\n", "inf", "-inf", "+inf", "infinity", "-infinity"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
_DECORATION = re.compile(r"^[$€£¥] ?|(?<=^-)[$€£¥]| ?[$€£¥%]$")
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, group in ((".", ","), (",", "."))
}
_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_CURRENCY = r"[A-Z]{0,3}[$¢-¥֏৳฿\u20a0-\u20c0]|[A-Z]{3}|(?:Rs|Rp|RM|kr|Fr|zł|Kč|S/)\.?|R(?= )"
_AMOUNT = re.compile(
    rf"([-+(]?) ?({_CURRENCY})? ?([-+(]?) ?([.,]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d+)?)([-)]?) ?"
    rf"({_CURRENCY}|[%‰]|(?:°|[^\W\d_]){{1,12}}[23.]?(?:/\w{{1,5}})?)?([-)]?)"
)
_BOUND = re.compile(r"^(?:[<>]=?|[≤≥]) ?(?=[-+$€£.,]?\d)")
_LAKHS = re.compile(r"\d\d?(,\d\d)+,\d{3}(\.\d+)?")


def present(cells: pd.Series) -> pd.Series:
    """Drop the cells that say "no value" in a column of numbers or dates."""
    return cells[~cells.isin([text for text in cells.unique() if text.lower() in MISSING])]


def without_bounds(cells: pd.Series) -> pd.Series:
    """Take a measurement such as ">200", which lay beyond an instrument's range, for its bound."""
    bounds = {text: _BOUND.sub("", text) for text in cells.unique() if _BOUND.match(text)}
    return cells.map(lambda text: bounds.get(text, text)) if bounds else cells


def is_number(text: str) -> bool:
    return any(isfinite(number(text, mark)) for mark in _NUMBERS)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate({0x2212: "-", 0x2013: "-", 0x2019: "'"})


def _amount(text: str) -> tuple[str, str]:
    """Split "(USD 5.00)" into "-5.00" and "USD", or give back the text and no unit."""
    if len(text) > 40 or _NUMBERS["."].fullmatch(text):
        return text, ""
    if not (parts := _AMOUNT.fullmatch(_plain(text))):
        return text, ""
    sign = {"": "", "+": "", "-": "-", "()": "-"}.get("".join(parts.group(1, 3, 5, 7)))
    digits = parts[4].replace(",", "") if _LAKHS.fullmatch(parts[4]) else parts[4]
    unit = (parts[2] or "") + re.sub(r"(?<=\w\w)s$", "", parts[6] or "")
    if parts[2] and re.fullmatch("[A-Z]{3}", parts[2]):
        from babel.numbers import is_currency

        sign = sign if is_currency(parts[2]) else None
    return (text, "") if sign is None else (sign + digits, unit)


def unit_of(text: str) -> str:
    return _amount(text)[1]


def number(text: str, style: str) -> float:
    mark, amounts, unit = style.partition("¤")
    own = ""
    if not _NUMBERS[mark].fullmatch(text):
        if len(text) > 40:
            return nan
        text, own = _amount(text) if amounts else (_DECORATION.sub("", _plain(text)), "")
        if own not in ("", "%", unit) or not _NUMBERS[mark].fullmatch(text):
            return nan
    # A spreadsheet stores 12% as 0.12, and the same table as text must mean the same.
    value = float(text.translate(_PLAIN[mark])) / (100 if own == "%" else 1)
    return value if isfinite(value) else nan


def parse(cells: pd.Series, kind: str, style: str) -> pd.Series:
    """Read numbers or dates in this style. Any other cell becomes NaN or NaT."""
    if kind == "date":
        return parse_dates(cells, style)
    codes, texts = pd.factorize(cells)
    return pd.Series(np.array([number(text, style) for text in texts.tolist()])[codes], cells.index)


def styles_for(cells: pd.Series, kind: str, known: str = "") -> list[str]:
    """Return the styles that these cells could be in. A column has one unit, or none."""
    if kind == "date":
        return date_styles(cells)
    units = Counter(_amount(text)[1] for text in cells.iloc[:: 1 + len(cells) // 2_000].unique())
    unit = max(units, key=lambda unit: units[unit], default="")
    is_mixed = bool(set(units) - {"", unit})
    unit = known.partition("¤")[2] or ("" if is_mixed else unit)
    signless = [*_NUMBERS] if known in _NUMBERS or is_mixed else []
    return [*signless, *(f"{mark}¤{unit}" for mark in _NUMBERS)]


def best_readings(cells: pd.Series, kind: str, styles: Sequence[str]) -> dict[str, pd.Series]:
    """Return the readings that understand the most cells; several if they disagree."""
    readings: dict[str, pd.Series] = {}
    for style in dict.fromkeys(styles):
        # A style that only reads more than a plainer one is not tried where that read everything.
        plainer = (".", ",") if "¤" in style else (YEAR_FIRST,)
        if not any(other in readings and readings[other].notna().all() for other in plainer):
            readings[style] = parse(cells, kind, style)
    most = max(reading.count() for reading in readings.values())
    best: dict[str, pd.Series] = {}
    for style, reading in readings.items():
        if reading.count() == most and not any(map(reading.equals, best.values())):
            best[style] = reading
    return best
