import io
import struct
import zlib
from functools import partial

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


def test_faulty_exif_does_not_spoil_a_photograph(tmp_path):
    exif, rng = Image.Exif(), np.random.default_rng(0)
    exif.update({274: 6, 271: "Maker", 282: 72.0, 283: 72.0, 296: 2, 306: "2020:01:01 00:00:00"})
    stored = halves(RED, BLUE).transpose(Image.Transpose.ROTATE_90)
    for trial in range(400):
        data = bytearray(exif.tobytes())
        data[rng.integers(6, len(data))] = rng.integers(13)
        path = tmp_path / ("a.jpg", "a.png", "a.webp", "b.jpg")[trial % 4]
        stored.save(path, exif=bytes(data))
        assert sorted(read_picture(path).size) == [20, 40]
    # The maker's name is stored where a number belongs, so Pillow cannot write the EXIF again.
    stored.save(path, exif=exif.tobytes().replace(b"\x01\x0f\x00\x02", b"\x01\x1a\x00\x02"))
    np.testing.assert_allclose(colours(read_picture(path)), [RED, BLUE], atol=6)


RAMP = np.tile(np.linspace(0, 1, 256), (40, 1))


def deep_png(values):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", values.shape[1], len(values), 16, 2, 0, 0, 0)
    lines = b"".join(b"\0" + line.astype(">u2").tobytes() for line in values)
    parts = chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(lines)), chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


def deep_tiff(values, is_packed=False):
    data = (zlib.compress if is_packed else bytes)(values.astype("<u2").tobytes())
    tags = {256: values.shape[1], 257: len(values), 258: 16, 259: 8 if is_packed else 1, 262: 2}
    tags |= {273: 8 + 2 + 12 * 8 + 4, 277: 3, 279: len(data)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + data


@pytest.mark.parametrize("encode", [deep_png, deep_tiff, partial(deep_tiff, is_packed=True)])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_colour_of_any_depth_in_sixteen_bits(tmp_path, encode, bits):
    shares = np.dstack([RAMP, 1 - RAMP, RAMP / 2])
    (path := tmp_path / "a").write_bytes(encode((shares * (2**bits - 1)).round()))
    np.testing.assert_allclose(read_picture(path), 255 * shares, atol=1.5)


@pytest.mark.parametrize(
    ("values", "odd"),
    [
        ((30_000 + 1_000 * RAMP).astype(np.uint16), [30_000]),
        ((30_000 + 1_000 * RAMP).astype(np.uint16), [0] * 200),
        ((1_000 * RAMP).astype(np.uint16), [65_535, 60_000, 50_000]),
        *[
            ((280 + 20 * RAMP).astype(np.float32), odd)
            for odd in ([-9_999] * 200, [-3.4028235e38], [9.97e36, -9_999], [np.nan, np.inf])
        ],
    ],
)
def test_deep_grey_shows_its_range_despite_an_offset_or_no_data(tmp_path, values, odd):
    values = values.copy()
    values[0, : len(odd)] = odd
    Image.fromarray(values).save(path := tmp_path / "a.tif")
    np.testing.assert_allclose(np.asarray(read_picture(path))[1:, :, 0], 255 * RAMP[1:], atol=3)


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
