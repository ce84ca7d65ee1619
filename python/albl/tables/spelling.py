"""When two spellings count as the same name, label or id."""

import re
import unicodedata
from collections.abc import Sequence

_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]00?")  # Three zeros would be a thousand.
_JOINER = re.compile(r"(?<=\w)[-_.](?=[^\W\d])|_")
_SPACE = re.compile(r"[\s\u200b\ufeff]")


def fold(text: str) -> str:
    """Return a key that is equal for spellings which differ in case, spaces or a final ``.0``."""
    key = _SPACE.sub("", unicodedata.normalize("NFKC", text).casefold())
    whole = _WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key


def unjoined(text: str) -> str:
    """Return a key that is also equal for names whose words are joined in other ways."""
    return fold(_JOINER.sub("", text))


def holds(header: Sequence[str], names: Sequence[str]) -> bool:
    """Tell whether there are names, and all are in the header."""
    return bool(names) and set(map(fold, names)) <= set(map(fold, header))
