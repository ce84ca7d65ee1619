"""Put users' text into messages, as text."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def quoted(text: str) -> str:
    """Quote the start of a user's text, for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(texts: list[str], most: int = 12) -> str:
    """Quote the first few of a user's texts, for a message."""
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(quoted(text) for text in texts[:most]) + rest
