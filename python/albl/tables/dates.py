"""Read dates and times as a clock showed them, whatever the time zone."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, lru_cache

import pandas as pd
from dateutil import parser

DATE_STYLES = ("year first", "short year first", "day first", "month first")
YEAR_FIRST, SHORT_YEAR_FIRST, DAY_FIRST, MONTH_FIRST = DATE_STYLES

_TIME = "datetime64[us]"  # One unit for all styles, or equal readings would not compare equal.
_ISO = re.compile(r"\d{4}-?\d\d-?\d\d([T ](?!\d\d\.)|$)")
DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d\d")  # Such dates nearly always have the day first.
_SHORT = re.compile(r"^(\d\d)[-/.] ?\d\d?[-/.] ?(\d\d?)(?!\d)")
# As cameras, file names and DB2 write it: from the year down to the second, with any separators.
_STAMP = re.compile(r"\[?((?:19|20)\d\d)" + r"[-:._ ]?(\d\d)" * 5 + r"(?:\.\d+)?\]?")
_CLOCK = re.compile(
    r"(?:^(?=\d\d?:)|(?:,| at| um| à| klo| kl\.| @| -|:)? |(?<=\d)[T:_])"  # What leads up to it.
    r"(오[전후] |[上下]午 ?|午[前後])?(\d\d?)"  # The half of the day in East Asia, and the hour.
    r"(?:(?:[:h時时]| h |(?<![\d./-]\d\d)\.)(\d\d)"  # The minute.
    r"(?:[:.分](\d\d)(?:[.,:]\d+|秒)?|分)?|(?= ?[ap]\.?m))(?![\d./])"  # The second.
    r"(?: ?([ap])\.? ?m\b\.?)?"  # The half of the day, and then any zone.
    r"(?: ?(?:Z|Uhr|(?-i:[A-Z]{2,5})\b|[-+]\d\d?(?::?\d\d)?|[(\[].*[)\]]|[a-z]+/\w+))*",
    re.IGNORECASE,
)
# The parser makes a date of almost anything, so it gets only these shapes.
_DAY = re.compile(
    r"(?:[^\W\d]+\.?,? )?(?:(\d\d?)([-/.]) ?(\d\d?)\2 ?(?:\d\d){1,2}\.?"  # Thu, 14/3/24
    r"|\d{4}([-/.]) ?\d\d?\4 ?\d\d?\.?"  # 2024/3/14
    r"|(?:\d\d?\.?[ /-]?[^\W\d]{3,}\.?[ /-]?"  # 14 March 2024
    r"|[^\W\d]{3,}\.?[ /-]+\d\d?[ /-]+)(?:\d\d){1,2}"  # March 14 2024
    r"|\d{4}[ /-][^\W\d]{3,}[ /-]\d\d?)"  # 2024-Mar-14
)
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th|er|日|일)\b|,| (de|of)(?= )| [r\u0433]\.$| ?\(\w\)$")
_LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs ro tr id ru uk el".split()  # noqa: SIM905


@cache
def _vocabulary() -> parser.parserinfo:
    from babel.dates import get_month_names

    class Vocabulary(parser.parserinfo):  # type: ignore[misc]
        def month(self, name: str) -> int | None:
            return months.get(name.lower())

        def convertyear(self, year: int, century_specified: bool = False) -> int:
            return year if year > 99 else year + (2000 if year < 69 else 1900)

    months = {"sept": 9, "mrz": 3} | {
        name.lower().rstrip("."): month
        for language in reversed(_LANGUAGES)
        for width in ("wide", "abbreviated")
        for month, name in get_month_names(width, locale=language).items()
    }
    return Vocabulary()


@lru_cache(100_000)
def _day(text: str, style: str) -> datetime | None:
    text = re.sub("[年月년월] ?", "-", _FILLER.sub("", text))
    if not (shape := _DAY.fullmatch(text)) or (shape[1] and style == YEAR_FIRST):
        return None
    words = re.findall(r"\d+|[^\W\d]+", text)[-3:]  # Without the weekday.
    with suppress(ValueError, OverflowError):
        vocabulary = None if "".join(words).isdigit() else _vocabulary()
        dayfirst = bool(shape[1]) and style == DAY_FIRST
        day: datetime = parser.parse(
            " ".join(words), vocabulary, dayfirst=dayfirst, default=datetime.min
        )
        # The parser swaps day and month where only that gives a date.
        if day.year > 1 and (not shape[1] or day.day == int(shape[1 if dayfirst else 3])):
            return day
    return None


def _moment(text: str, style: str) -> datetime | None:
    if len(text) > 80:
        return None
    if style == SHORT_YEAR_FIRST:
        century = ("20" if text < "69" else "19") if _SHORT.match(text) else ""
        return _moment(century + text, YEAR_FIRST)
    with suppress(ValueError):
        if _ISO.match(text):
            return datetime.fromisoformat(text).replace(tzinfo=None)
        if stamp := _STAMP.fullmatch(text):
            return datetime.fromisoformat("{}{}{}T{}{}{}".format(*stamp.groups()))
    text = " ".join(text.split())
    if not (clock := _CLOCK.search(text)):
        return _day(text, style)
    hour, minute, second = (int(part or 0) for part in clock.group(2, 3, 4))
    if half := clock[1] or clock[5]:
        hour = hour % 12 + 12 * bool(set(half) & set("pP후下後"))
    day = _day(text.replace(clock[0], "").strip(), style) if hour < 24 and minute < 60 else None
    return day and day + timedelta(hours=hour, minutes=minute, seconds=min(second, 59))


def date_styles(cells: pd.Series) -> list[str]:
    """24/03/01 may begin with its year if that part varies less than the last, or is no day."""
    ends = [match.groups() for match in map(_SHORT.match, cells.unique()) if match]
    firsts, lasts = {first for first, _ in ends}, {last for _, last in ends}
    may_be_year = len(firsts) < len(lasts) or max(firsts, default="") > "31"
    return [style for style in DATE_STYLES if may_be_year or style != SHORT_YEAR_FIRST]


def parse_dates(cells: pd.Series, style: str) -> pd.Series:
    """Read dates. Anything else becomes NaT. Every style reads those that begin with the year."""
    if style not in DATE_STYLES:  # A format that release 0.1.0 stored; its models expect UTC.
        dated = cells.where(cells.str.match(r"(?!\d+$).*\d"))  # Or pandas would read "now".
        moments = pd.to_datetime(dated, format=style, errors="coerce", utc=True)
        return moments.dt.tz_localize(None).astype(_TIME)
    codes, texts = pd.factorize(cells)
    moments = pd.Series([_moment(text, style) for text in texts.tolist()], dtype=_TIME)
    return moments.take(codes).set_axis(cells.index)
