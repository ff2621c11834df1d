"""What exiftool and Pillow find in warpix's results is true of them."""

import io
import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

PHOTO = np.random.default_rng(1).integers(0, 256, (48, 64, 3), np.uint8)
SECRET = struct.pack("<6I", 51, 1, 28, 1, 3817, 100)


def encoded(pixels, kind, **options):
    Image.fromarray(pixels).save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


THUMBNAIL = encoded(PHOTO[::4, ::4], "jpeg")


def exif_block(order="<", orientation=1, note=b"lens: 50 mm", size=(64, 48)):
    """A camera's, with its directories and values before, between and after the thumbnail."""
    block = bytearray(8)

    def place(data):
        block.extend(data + bytes(len(data) % 2))
        return len(block) - len(data) - len(data) % 2

    def directory(entries, following=0):
        table = struct.pack(order + "H", len(entries))
        for tag, kind, values in entries:
            data = values if kind in (2, 7) else struct.pack(order + "HII"[kind - 3] * len(values), *values)
            count = len(values) // 2 if kind == 5 else len(values)
            value = data.ljust(4, b"\0") if len(data) <= 4 else struct.pack(order + "I", place(data))
            table += struct.pack(order + "HHI", tag, kind, count) + value
        return place(table + struct.pack(order + "I", following))

    gps = directory([(1, 2, b"N\0"), (2, 5, struct.unpack("<6I", SECRET))])
    small = directory([(259, 3, [6]), (513, 4, [place(THUMBNAIL)]), (514, 4, [len(THUMBNAIL)])])
    photo = directory(
        [
            (0x9214, 3, [20, 10, 8, 4]),
            (0x927C, 7, note),
            (0xA002, 3, size[:1]),
            (0xA003, 3, size[1:]),
            (0xA20E, 5, [2000, 1]),
            (0xA20F, 5, [1000, 1]),
            (0xA405, 3, [50]),
        ]
    )
    image = [(271, 2, b"Maker\0"), (274, 3, [orientation]), (282, 5, [300, 1]), (283, 5, [100, 1])]
    first = directory([*image, (0x8769, 4, [photo]), (0x8825, 4, [gps])], small)
    block[:8] = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, first)
    return b"Exif\0\0" + bytes(block)


def camera(**options):
    Path("in.jpg").write_bytes(encoded(PHOTO, "jpeg", exif=exif_block(**options)))


def png_with(*chunks):
    file = encoded(PHOTO, "png")
    packed = [struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks]
    Path("in.png").write_bytes(file[:33] + b"".join(packed) + file[33:])


def photo_tags(path):
    return Image.open(path).getexif().get_ifd(0x8769)


def geometry(path):
    """The size, the focal plane's resolution, the focal length in 35 mm and the subject's area."""
    tags = photo_tags(path)
    return [tags.get(tag) for tag in (0xA002, 0xA003, 0xA20E, 0xA20F, 0xA405, 0x9214)]


@pytest.mark.parametrize("order", "<>")
def test_exiftool_reads_the_resized_camera_in_every_format(sh, order):
    camera(order=order)
    sh("for f in jpg png webp tif; do warpix resize --scale 0.25 --strict in.jpg -o out.$f; done")
    for tags in json.loads(sh("exiftool -j -n out.*").stdout):
        assert [tags[name] for name in ("Make", "ExifImageWidth", "ExifImageHeight")] == ["Maker", 16, 12]
        assert [tags[name] for name in ("FocalPlaneXResolution", "XResolution")] == [500, 75]
        assert tags["FocalLengthIn35mmFormat"] == 50
        assert tags["GPSLatitude"] == pytest.approx(51.47727)
        assert "ThumbnailLength" not in tags
        assert THUMBNAIL[-40:] not in Path(tags["SourceFile"]).read_bytes()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("crop --box 8,4,32,24", [32, 24, 2000, 1000, 100, (12, 6, 8, 4)]),
        ("crop --box 32,24,32,24", [32, 24, 2000, 1000, 100, None]),
        ("crop --box -32,-24,128,96", [128, 96, 2000, 1000, 25, (52, 34, 8, 4)]),
        ("rotate -a 90", [48, 64, 1000, 2000, 50, (10, 43, 4, 8)]),
        ("resize --size 192x48", [192, 48, 6000, 1000, 50, (61, 10, 24, 4)]),
        ("transform -m 1,0,0,0,1,0,0.01,0,1 --size 64x48", [64, 48, None, None, None, (17, 8, 6, 4)]),
    ],
)
def test_the_cameras_geometry_follows_the_matrix(sh, command, expected):
    camera()
    sh(f"warpix {command} in.jpg -o out.jpg")
    assert geometry("out.jpg") == expected


def test_a_side_may_outgrow_16_bits(sh):
    camera()
    sh("warpix resize --size 70000x1 in.jpg -o out.png")
    assert geometry("out.png")[:2] == [70000, 1]


def test_tags_that_an_earlier_resize_left_stale_keep_the_sensors_width(sh):
    camera(size=(640, 480))
    sh("warpix resize --scale 0.5 in.jpg -o out.jpg")
    assert geometry("out.jpg")[:4] == [32, 24, 100, 50]


def test_turning_upright_turns_the_tags(sh):
    camera(orientation=6)
    sh("warpix rotate -a 0 in.jpg -o out.jpg; warpix rotate -a 0 --ignore-orientation in.jpg -o stored.jpg")
    assert geometry("out.jpg") == [48, 64, 1000, 2000, 50, (37, 20, 4, 8)]
    assert Image.open("out.jpg").info["dpi"] == (100, 300)
    assert Image.open("stored.jpg").info["dpi"] == (300, 100)


@pytest.mark.parametrize("preview", [b"", THUMBNAIL, b"\0" + THUMBNAIL[1:]])
def test_a_maker_note_keeps_its_place_unless_it_holds_a_preview(sh, preview):
    camera(note=b"lens: 50 mm" + preview)
    sh("warpix crop --box 0,0,8,8 in.jpg -o out.jpg")
    before, after = (Image.open(name).info["exif"] for name in ("in.jpg", "out.jpg"))
    assert after.find(b"lens") == (-1 if preview else before.find(b"lens"))
    assert THUMBNAIL[-40:] not in after


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "tif"])
def test_strip_removes_the_bytes(sh, kind):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Path("in.jpg").write_bytes(encoded(PHOTO, "jpeg", exif=exif_block(), icc_profile=profile))
    sh(f"""warpix rotate -a 0 in.jpg -o kept.{kind}
           for what in gps all; do warpix rotate -a 0 --strip $what in.jpg -o $what.{kind}; done""")
    for name, expected in (("kept", [1, 1, 1]), ("gps", [0, 1, 1]), ("all", [0, 0, 0])):
        file = Path(f"{name}.{kind}").read_bytes()
        found = [SECRET in file, b"Maker" in file, bool(Image.open(f"{name}.{kind}").info.get("icc_profile"))]
        assert found == expected, name


def test_strip_all_keeps_the_palette_of_labels(sh):
    mask = Image.fromarray(PHOTO[..., 0] % 2)
    mask.putpalette([1, 2, 3, 4, 5, 6])
    mask.save("in.png", dpi=(300, 300))
    sh("warpix rotate -a 90 --mask --strip all in.png -o out.png")
    assert Image.open("out.png").getpalette() == [1, 2, 3, 4, 5, 6]
    assert "dpi" not in Image.open("out.png").info


@pytest.mark.parametrize("source", ["png", "jpg"])
def test_the_printed_size_holds_between_formats(sh, source):
    Image.fromarray(PHOTO).save(f"in.{source}", dpi=(300, 200))
    sh(f"""warpix resize --scale 0.5 in.{source} then rotate -a 90 -o out.webp
           warpix resize --scale 2 out.webp -o out.png; warpix rotate -a 90 out.png -o out.jpg""")
    assert [Image.open("out.webp").getexif()[tag] for tag in (282, 283, 296)] == [100, 150, 2]
    assert Image.open("out.png").info["dpi"] == pytest.approx((200, 300), abs=0.02)
    assert Image.open("out.jpg").info["dpi"] == (300, 200)


def test_an_aspect_without_a_unit_is_carried_and_none_is_made_up(sh):
    png_with(b"pHYs" + struct.pack(">IIB", 2, 1, 0))
    Image.fromarray(PHOTO).save("plain.jpg")
    sh("warpix rotate -a 90 in.png -o out.png; warpix resize --size 9x30 plain.jpg -o plain.png")
    assert Image.open("out.png").info["aspect"] == (1, 2)
    assert b"pHYs" not in Path("plain.png").read_bytes()


SRGB_PRIMARIES = b"cHRM" + struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)


@pytest.mark.parametrize(
    ("chunks", "lost"),
    [
        ([b"gAMA" + struct.pack(">I", 100000)], "gAMA"),
        ([b"cICP\x09\x10\0\1"], "cICP"),
        ([b"cHRM" + struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)], "cHRM"),
        ([b"gAMA" + struct.pack(">I", 45455), SRGB_PRIMARIES], None),
        ([b"sRGB\1", b"cICP\1\x0d\0\1"], None),
    ],
)
def test_colour_chunks_are_carried_or_missed_aloud(sh, chunks, lost):
    png_with(*chunks)
    sh("warpix rotate -a 5 --strict in.png -o out.png; warpix sobel --range auto in.png -o edges.png")
    for chunk in chunks:
        assert chunk in Path("out.png").read_bytes()
        assert chunk not in Path("edges.png").read_bytes()
    record = json.loads(sh("warpix rotate -a 5 --json in.png -o out.jpg").stdout)
    assert lost in record["warning"] if lost else "warning" not in record


def test_what_a_format_has_no_room_for_is_a_warning(sh):
    Image.fromarray(PHOTO).save("wide.png", icc_profile=bytes(16) + b"RGB Display P3")
    Image.fromarray(PHOTO).save("long.png", exif=exif_block(note=bytes(64000)) + bytes(2000))
    assert "ICC profile" in sh("warpix rotate -a 5 wide.png -o out.tga").stderr
    sh("warpix rotate -a 5 --strict wide.png long.png -f jpg -o fits/")
    Image.fromarray(PHOTO).save("long.png", exif=exif_block(note=bytes(65535) + b"1"))
    assert "EXIF" in sh("warpix rotate -a 5 long.png -o out.jpg").stderr
