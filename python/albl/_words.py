"""The words of a text, in any script."""

import hashlib
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

# Scripts that put no spaces between words, and Korean, which joins particles to them.
_UNSPACED = (
    range(0x0E00, 0x1000),  # Thai, Lao, Tibetan
    range(0x1000, 0x10A0),  # Burmese
    range(0x1780, 0x1800),  # Khmer
    range(0x2E80, 0xA4D0),  # Chinese, Japanese, Yi
    range(0xAC00, 0xD7B0),  # Korean
    range(0xF900, 0xFB00),
    range(0x20000, 0x40000),
)
_JOIN = "\0"


def hashed(terms: Iterable[str]) -> NDArray[np.uint64]:
    """Return what models keep in place of the terms. Pickled ones depend on it."""
    encoded = (term.encode(errors="surrogatepass") for term in terms)
    digests = b"".join(hashlib.blake2b(term, digest_size=8).digest() for term in encoded)
    return np.frombuffer(digests, ">u8").astype(np.uint64)


def words(text: str) -> list[str]:
    """Return the words in lower case. A symbol is one, and so is a letter of an unspaced script."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return folded.translate(_SPACING).replace(f" {_JOIN}", "").replace(_JOIN, "").split()


def is_unspaced(letter: str) -> bool:
    return any(ord(letter) in script for script in _UNSPACED)


class _Spacing(dict[int, str]):
    """What each character becomes, worked out when it is first met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category == "Cf" or 0xFE00 <= code <= 0xFE0F:  # Soft hyphens and the like.
            spaced = ""
        elif category[0] not in "LMNS" or category == "Sk":
            spaced = " "
        elif category[0] == "S" or is_unspaced(character):
            spaced = f"{_JOIN if category[0] == 'M' else ' '}{character} "
        else:
            spaced = character
        self[code] = spaced
        return spaced


_SPACING = _Spacing()
