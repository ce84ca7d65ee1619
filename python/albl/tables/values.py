"""Read numbers and dates from text, a whole column in one style."""

import re
import unicodedata
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

_MISSING = frozenset(
    {"", "na", "n/a", "nan", "nat", "null", "none", "?", "-", "--", "\u2013", "\u2014", "."}
    | {"inf", "-inf", "+inf", "infinity", "-infinity"}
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
_DATE_LIKE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}\b|\d{1,2}[ -][A-Za-z]{3,9}[ ,-]+\d\d|[A-Za-z]{3,9} \d{1,2}, \d"
)
_SHORT_YEARS = ("%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y")
_ISO = "ISO8601"


def present(cells: pd.Series) -> pd.Series:
    """Drop the cells that say "no value" in a column of numbers or dates."""
    absent = [text for text in cells.unique() if text.lower() in _MISSING]
    return cells[~cells.isin(absent)]


def parse_numbers(cells: pd.Series, mark: str) -> pd.Series:
    """Read numbers whose decimal mark is `mark`. Anything else becomes NaN."""
    codes, texts = pd.factorize(cells)
    numbers = np.array([_number(text, mark) for text in texts], dtype=float)
    numbers[np.isinf(numbers)] = np.nan
    return pd.Series(numbers[codes], cells.index)


def is_number(text: str) -> bool:
    """Tell whether the text is a number under either decimal mark."""
    return not all(np.isnan(_number(text, mark)) for mark in _NUMBERS)


def _number(text: str, mark: str) -> float:
    if not _NUMBERS[mark].fullmatch(text):
        if len(text) > 40:
            return np.nan
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").replace("\u2019", "'")
        text = _DECORATION.sub("", text)
        if not _NUMBERS[mark].fullmatch(text):
            return np.nan
    return float(text.translate(_PLAIN[mark]))


def parse_dates(cells: pd.Series, style: str) -> pd.Series:
    """Read dates in one strptime format. Anything else becomes NaT."""
    dated = cells.where(cells.str.match(_DATE_LIKE))  # Or pandas would read "now" as a date.
    return pd.to_datetime(dated, format=style, errors="coerce", utc=True).dt.tz_localize(None)


def date_styles(cells: pd.Series) -> list[str]:
    """Return the formats that the first dates among these cells could be in."""
    styles: list[str] = []
    for text in filter(_DATE_LIKE.match, cells.unique()[:20]):
        if text[:4].isdigit():
            styles.append(_ISO)
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About the order of day and month: both are tried.
            guesses = [guess_datetime_format(text, dayfirst=first) for first in (True, False)]
        styles += [style for style in guesses if style and not style.startswith("%m.")]
        styles += _SHORT_YEARS
    return list(dict.fromkeys(styles))


def best_readings(cells: pd.Series, kind: str, styles: Sequence[str]) -> dict[str, pd.Series]:
    """Return the readings that understand the most cells; several if they disagree."""
    parse = parse_numbers if kind == "number" else parse_dates
    readings = {style: parse(cells, style) for style in styles}
    most = max((reading.count() for reading in readings.values()), default=0)
    best: dict[str, pd.Series] = {}
    for style, reading in readings.items():
        if reading.count() == most and not any(map(reading.equals, best.values())):
            best[style] = reading
    return best
