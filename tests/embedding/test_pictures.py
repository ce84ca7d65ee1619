import io
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from albl._embedding.pictures import UnreadablePicture, files_within, read_picture, thumbnail


def halves(left, right, dtype=np.uint8):
    """Return a picture 40 wide and 20 high."""
    return Image.fromarray(np.array([[left] * 20 + [right] * 20] * 20, dtype))


def colours(picture):
    return [picture.getpixel((x, picture.height // 2)) for x in (2, picture.width - 3)]


RED, BLUE, BLACK, WHITE = (255, 0, 0), (0, 0, 255), (0, 0, 0), (255, 255, 255)


@pytest.mark.parametrize(
    ("suffix", "picture", "expected"),
    [
        *[(s, halves(RED, BLUE), [RED, BLUE]) for s in ("jpg", "png", "webp", "tif", "bmp", "gif")],
        ("jpg", halves(RED, BLUE).convert("CMYK"), [RED, BLUE]),
        ("jpg", halves(0, 128), [BLACK, (128,) * 3]),
        ("tif", halves(0, 255).convert("1"), [BLACK, WHITE]),
        ("png", halves(1_000, 4_000, np.uint16), [(64,) * 3, WHITE]),
        ("tif", halves(0.25, 1, np.float32), [(64,) * 3, WHITE]),
        ("png", halves((*BLACK, 255), (*BLACK, 0)), [BLACK, WHITE]),
        ("png", halves((*BLACK, 255), (*BLACK, 0)).quantize(), [BLACK, WHITE]),
        ("png", halves((0, 255), (0, 0)), [BLACK, WHITE]),
        ("webp", halves((*WHITE, 255), (*WHITE, 0)), [WHITE, (64,) * 3]),
    ],
)
def test_formats_and_modes(tmp_path, suffix, picture, expected):
    picture.save(path := tmp_path / f"a.{suffix}")
    for read in (read_picture(path), Image.open(io.BytesIO(thumbnail(path)))):
        assert read.mode == "RGB"
        np.testing.assert_allclose(colours(read), expected, atol=6)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_exif_turns_a_picture_upright_once(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored = halves(RED, BLUE).transpose(Image.Transpose.ROTATE_90)
    stored.save(path := tmp_path / f"a.{suffix}", exif=exif)
    small = Image.open(io.BytesIO(thumbnail(path)))
    assert small.size == (40, 20)
    assert not small.getexif()
    np.testing.assert_allclose(colours(small), [RED, BLUE], atol=6)


def test_a_large_picture_is_made_smaller(tmp_path):
    Image.new("RGB", (3_072, 1_536)).save(path := tmp_path / "a.jpg")
    assert read_picture(path).size == (768, 384)


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    halves(0, 1).save(path := tmp_path / "a.png")
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(UnreadablePicture, match="more than 100 million pixels"):
        read_picture(path)


def test_unreadable_files_say_why(tmp_path):
    Image.effect_noise((200, 200), 50).save(whole := tmp_path / "whole.jpg")
    (tmp_path / "half.jpg").write_bytes(whole.read_bytes()[:5_000])
    (tmp_path / "empty.jpg").touch()
    for name, reason in [("half", "damaged"), ("empty", "no JPEG"), ("gone", "no such file")]:
        with pytest.raises(UnreadablePicture, match=rf"{name}\.jpg.*{reason}"):
            read_picture(tmp_path / f"{name}.jpg")


def test_a_folder_is_listed_without_its_clutter(tmp_path):
    for name in ("b.jpg", "in/deep/a.PNG", ".DS_Store", "Thumbs.db", ".git/c.jpg", "in/._a.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "in" / "circle").symlink_to(tmp_path)
    assert files_within(tmp_path) == ["b.jpg", "in/deep/a.PNG"]
