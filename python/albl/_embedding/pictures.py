"""Reading picture files: upright, opaque, in RGB, and no larger than anything here needs."""

import io
import os
import re
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageStat, UnidentifiedImageError

MOST_PIXELS = 100_000_000
LONGEST_SIDE = 768

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF")
_SUFFIX = re.compile(r"(?i)\.(jpe?g|png|webp|tiff?|bmp|gif|heic|avif)$")
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}
_TOO_LARGE = f"it has more than {MOST_PIXELS // 10**6} million pixels"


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
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > MOST_PIXELS:  # So far, only the header has been read.
                raise Image.DecompressionBombError
            file.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
            picture = _eight_bits(ImageOps.exif_transpose(file))
            picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    except Image.DecompressionBombError:
        raise UnreadablePicture(path, _TOO_LARGE) from None
    except UnidentifiedImageError:
        raise UnreadablePicture(path, "it is no JPEG, PNG, WebP, TIFF, BMP or GIF image") from None
    except PermissionError:
        raise UnreadablePicture(path, "permission is denied") from None
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise UnreadablePicture(path, f"it is damaged ({error})") from None
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return _opaque(picture) if picture.mode == "RGBA" else picture


def _eight_bits(picture: Image.Image) -> Image.Image:
    """Stretch deep grey over 0 to 255. Pillow would clip it, and leave a white picture."""
    if picture.mode[0] not in "IF":
        return picture
    values = np.nan_to_num(np.asarray(picture, np.float32), posinf=0, neginf=0)
    values -= min(values.min(), 0)
    values *= 255 / (values.max() or 1)
    return Image.fromarray(values.round().astype(np.uint8))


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
