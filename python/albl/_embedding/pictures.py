"""Reading picture files: upright, opaque, in RGB, and no larger than anything here needs."""

import io
import os
import re
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageOps, ImageStat, UnidentifiedImageError

MOST_PIXELS = 100_000_000
LONGEST_SIDE = 768
VERSION = "2"  # It changes when some file gives another picture, so that no cached vector is used.

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF")
_SUFFIX = re.compile(r"(?i)\.(jpe?g|png|webp|tiff?|bmp|gif|heic|avif)$")
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}
_TOO_LARGE = f"it has more than {MOST_PIXELS // 10**6} million pixels"
_NO_PICTURE = "it is no JPEG, PNG, WebP, TIFF, BMP or GIF image"
_ODD_TIFF = "it is no TIFF of a usual kind: colour in floats and further bands are not read"
_DEEP_COLOUR = re.compile(r"(RGB[AX]?|LA);16([BLN])")
_SAMPLE = 1_000_000


class UnreadablePicture(ValueError):
    """A file that is missing, damaged, too large or no picture."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"cannot read the image {str(self.path)!r}: {self.reason}"


def files_within(folder: Path) -> list[str]:
    """Return the files in a folder and its subfolders, as sorted relative paths with slashes.

    Hidden files, and those that file managers leave behind, are passed over.
    """
    found, visited = [], set()
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:  # A link may lead in a circle.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(_is_content, folders))
        within = Path(parent).relative_to(folder)
        found += [(within / name).as_posix() for name in files if _is_content(name)]
    return sorted(found)


def _is_content(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _CLUTTER


def _raise(error: OSError) -> None:
    raise error


def has_image_suffix(name: str) -> bool:
    return _SUFFIX.search(name) is not None


def check_is_file(path: Path) -> None:
    """Refuse what is missing, and what would never end if it were read, such as a pipe."""
    if not os.path.isfile(path):
        raise UnreadablePicture(path, "there is no such file")


def read_picture(path: Path) -> Image.Image:
    """Return a file's first frame, at most `LONGEST_SIDE` pixels wide and high."""
    check_is_file(path)
    try:
        with warnings.catch_warnings(action="ignore"), _opened(path) as file:
            if file.width * file.height > MOST_PIXELS:  # So far, only the header has been read.
                raise Image.DecompressionBombError
            file.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
            picture = _eight_bits(path, file)
            picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    except Image.DecompressionBombError:
        raise UnreadablePicture(path, _TOO_LARGE) from None
    except UnidentifiedImageError:
        is_tiff = path.suffix.lower() in (".tif", ".tiff")
        raise UnreadablePicture(path, _ODD_TIFF if is_tiff else _NO_PICTURE) from None
    except PermissionError:
        raise UnreadablePicture(path, "permission is denied") from None
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise UnreadablePicture(path, f"it is damaged ({error})") from None
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return _opaque(picture) if picture.mode == "RGBA" else picture


def _opened(path: Path) -> ImageFile.ImageFile:
    try:
        return Image.open(path, formats=_FORMATS)
    except UnidentifiedImageError:  # Pillow reads a JPEG's EXIF as it opens it, and may fail there.
        with path.open("rb") as file:
            if file.read(2) != b"\xff\xd8":
                raise
        without_exif = path.read_bytes().replace(b"Exif\0\0", b"None\0\0", 1)
        return Image.open(io.BytesIO(without_exif), formats=_FORMATS)


def _upright(file: Image.Image) -> Image.Image:
    file.load()
    with suppress(Exception):  # Faulty EXIF, of many kinds. A picture that was turned stays so.
        ImageOps.exif_transpose(file, in_place=True)
    return file


def _eight_bits(path: Path, file: ImageFile.ImageFile) -> Image.Image:
    """Stretch deep values over 0 to 255. Pillow would clip grey, and cut colour's low bytes off."""
    is_deep_colour = _DEEP_COLOUR.search(str(file.tile[:1]))
    picture = _upright(file)
    if picture.mode[0] in "IF":
        return Image.fromarray(_stretched(np.asarray(picture, np.float32)))
    if not is_deep_colour or (high := np.asarray(picture.convert("RGB"))).max() > 63:
        return picture
    low = _low_bytes(path) if is_deep_colour[1] != "LA" else 0
    stretched = Image.fromarray(_stretched(np.float32(256) * high + low))
    if picture.mode == "RGBA" and any(picture.getchannel("A").getextrema()):
        stretched.putalpha(Image.fromarray(_stretched(np.asarray(picture, np.float32)[..., 3])))
    return stretched


def _low_bytes(path: Path) -> NDArray[np.uint8]:
    """Read the file again as if it had the other byte order."""

    def swapped(arguments: Any) -> Any:
        if not isinstance(arguments, str):
            return swapped(arguments[0]), *arguments[1:]
        order = arguments[-1].replace("N", sys.byteorder[0].upper())
        return arguments[:-1] + ("L" if order == "B" else "B")

    with _opened(path) as file:
        file.tile = [tile._replace(args=swapped(tile.args)) for tile in file.tile]
        return np.asarray(_upright(file).convert("RGB"))


def _stretched(values: NDArray[np.float32]) -> NDArray[np.uint8]:
    sample = values.ravel()[:: values.size // _SAMPLE | 1].astype(np.float64)
    if not len(sample := sample[np.isfinite(sample)]):
        raise ValueError("no pixel has a value")
    low, high = _usual_range(sample)
    if 0 < low <= high / 2 or 0 < low == high:  # Black stays black, unless all lies far above it.
        low = 0
    above = np.nan_to_num(values, nan=low).clip(low, high).astype(np.float64) - low
    return np.asarray((above * (255 / (high - low or 1))).round(), np.uint8)


def _usual_range(sample: NDArray[np.float64]) -> tuple[float, float]:
    """Leave out a mark for "no data", however many pixels have it, and a few hot pixels."""
    levels = np.unique(sample)
    far = 4 if len(levels) > 16 else 100
    if len(levels) > 2:
        gaps = np.diff(levels)[[0, -1]]
        first, last = gaps > far * (np.ptp(levels[1:-1]) or gaps.min())
        levels = levels[int(first) : len(levels) - int(last)]
    low, high = np.quantile(sample[(sample >= levels[0]) & (sample <= levels[-1])], [0.005, 0.995])
    return (low, high) if 0 < 8 * (high - low) < np.ptp(levels) else (levels[0], levels[-1])


def _opaque(picture: Image.Image) -> Image.Image:
    """Lay a picture on white, or on dark grey if it is itself nearly white, as many icons are."""
    alpha = picture.getchannel("A")
    visible = ImageStat.Stat(picture.convert("L"), alpha)
    pale = visible.sum[0] > 235 * visible.count[0]
    ground = Image.new("RGB", picture.size, "#404040" if pale else "white")
    ground.paste(picture, mask=alpha)
    return ground


def thumbnail(path: Path) -> bytes:
    """Return the picture as a JPEG file, without the original's metadata."""
    picture, buffer = read_picture(path), io.BytesIO()
    picture.info.clear()
    # The page enlarges a small picture, and its flaws with it.
    picture.save(buffer, "JPEG", quality=80 if max(picture.size) > 256 else 95)
    return buffer.getvalue()
