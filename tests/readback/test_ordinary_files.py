"""Files with harmless flaws, HEIC and AVIF, formats that are not read, and how PNG is stored."""

import io
import json
import struct
import subprocess
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

HEIF = Path(__file__).resolve().parents[2] / "data" / "heif"
ROWS, COLUMNS = np.mgrid[:18, :21]
RAMPS = np.dstack([COLUMNS * 12, ROWS * 14, ROWS * 0 + 90, 255 - COLUMNS * 9]).astype(np.uint8)
NOISE = np.random.default_rng(1).integers(0, 256, (12, 16, 3), np.uint8)
PHOTO = Image.fromarray(NOISE).resize((64, 48), Image.Resampling.BICUBIC)
JPEG_KINDS = [{}, {"progressive": True}, {"restart_marker_blocks": 2}, {"subsampling": 0, "optimize": True}]


def encoded(kind, image=PHOTO, **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def chunk(content, damage=0):
    return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content) ^ damage)


def read_all(sh, files, code):
    """The record of each file, and its pixels or None."""
    Path("in").mkdir()
    for number, file in enumerate(files):
        Path(f"in/{number:05}.png").write_bytes(file)
    records = map(json.loads, sh("warpix rotate -a 0 in -f npy -o out/ --json", code).stdout.splitlines())
    return [(record, np.load(record["output"]) if record["status"] == "ok" else None) for record in records]


@pytest.mark.parametrize("options", JPEG_KINDS)
def test_a_jpeg_with_all_its_pixels_is_read_with_a_warning(sh, options):
    file = encoded("jpeg", **options)
    flawed = [
        (file[:-2], "end marker"),
        (file[:-1], "end marker"),
        (file[:-2] + b"some stray bytes" + file[-2:], "stray"),
        (file.replace(b"\xff\xdb", b"junk\xff\xdb"), "stray"),
    ]
    (clean, expected), *results = read_all(sh, [file] + [file for file, _ in flawed], 0)
    assert "warning" not in clean
    for (record, pixels), (_, words) in zip(results, flawed, strict=True):
        assert words in record["warning"]
        assert np.array_equal(pixels, expected)
    sh("warpix rotate -a 0 --strict in/00001.png -o strict.png", 3)


@pytest.mark.parametrize("options", JPEG_KINDS)
def test_a_jpeg_that_is_cut_anywhere_fails_even_if_filled_up(sh, options):
    file = encoded("jpeg", **options)
    cuts = [file[:size] for size in range(2, len(file) - 2)]
    filled = [cut.ljust(len(file) + 999, b"\0") for cut in cuts[::7]]
    assert {record["status"] for record, _ in read_all(sh, cuts + filled, 3)} == {"error"}


def test_a_progressive_jpeg_that_ends_before_its_last_scan_is_a_warning(sh):
    file = encoded("jpeg", progressive=True)
    [(record, _)] = read_all(sh, [file[: file.rindex(b"\xff\xda")] + b"\xff\xd9"], 0)
    assert "last scans" in record["warning"]


def test_the_rest_of_a_damaged_scan_does_not_pass_for_stray_bytes(sh):
    file = encoded("jpeg", PHOTO.resize((256, 192)))
    places = range(file.index(b"\xff\xda") + 20, len(file) - 400, 23)
    results = read_all(sh, [file[:at] + file[at - 300 : at].strip(b"\xff") + file[at:] for at in places], 3)
    assert sum("damaged" in record.get("message", "") for record, _ in results) > len(places) / 4
    assert not any("warning" in record for record, _ in results)


@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_a_png_with_all_its_pixels_is_read_with_a_warning(sh, mode):
    file = encoded("png", PHOTO.convert(mode))
    text, gamma = chunk(b"tEXtComment\0hello", 1), chunk(b"gAMA\0\1\x86\xa0", 1)
    flawed = [file[:33] + text + file[33:], file[:-12] + text + file[-12:], file[:33] + gamma + file[33:]]
    for record, pixels in read_all(sh, [*flawed, file[:-12], file[:-3]], 0):
        assert "checksum" in record["warning"] or "end marker" in record["warning"]
        assert np.array_equal(pixels, PHOTO.convert(mode).convert("RGB"))
    sh("warpix rotate -a 0 in/00002.png -o out.png; ! grep -q gAMA out.png")


def test_a_png_that_lacks_pixels_or_their_transparency_fails(sh):
    file, clear = encoded("png"), encoded("png", transparency=(1, 2, 3))
    half = file[:33] + chunk(file[37:900])
    damaged = [
        half,
        half + file[-12:],
        clear.replace(b"tRNS\0\1", b"tRNS\0\2"),
        clear.replace(b"tRNS", b"tRNW"),
    ]
    assert [record["status"] for record, _ in read_all(sh, damaged, 3)] == ["error"] * 4


def test_black_and_white_is_stored_as_one_bit_when_small(sh):
    bits = np.where(np.array(PHOTO)[:, :61, 0] > 128, 255, 0).astype(np.uint8)
    Image.fromarray(bits).save("bits.png")
    bits[-1, -1] = 254
    Image.fromarray(bits).save("grey.png")
    sh("""warpix rotate -a 180 --compression small bits.png grey.png -o out/; pngcheck out/*
          for name in bits grey; do warpix rotate -a 180 --mask out/$name.png -o back.png
                                    warpix compare $name.png back.png; done""")
    assert [Image.open(f"out/{name}.png").mode for name in ("bits", "grey")] == ["1", "L"]
    assert np.array_equal(Image.open("out/bits.png").convert("L").rotate(180), Image.open("bits.png"))


@pytest.mark.parametrize("compression", ["fast", "small"])
def test_no_chunk_of_a_png_is_over_a_mebibyte(sh, compression):
    np.save("in.npy", np.random.default_rng(1).integers(0, 256, (1000, 1100), np.uint8))
    sh(f"warpix rotate -a 0 --compression {compression} in.npy -o out.png")
    file, at, sizes = Path("out.png").read_bytes(), 8, []
    while at < len(file):
        sizes.append(int.from_bytes(file[at : at + 4], "big"))
        at += sizes[-1] + 12
    assert max(sizes) == 2**20


def test_formats_that_are_not_read_are_named(sh):
    Path("a.jp2").write_bytes(imagecodecs.jpeg2k_encode(NOISE))
    Path("a.jxl").write_bytes(imagecodecs.jpegxl_encode(NOISE))
    Path("a.exr").write_bytes(b"v/1\1\2\0\0\0channels\0")
    Path("a.dcm").write_bytes(bytes(128) + b"DICM")
    with tifffile.TiffWriter("a.nef") as file:
        file.write(NOISE, subifds=1)
        file.write(NOISE[..., 0], photometric="cfa", subfiletype=1)
    tiff = encoded("tiff")
    first = int.from_bytes(tiff[4:8], "little")
    table = tiff[first : first + 6 + 12 * tiff[first]]
    Path("a.cr2").write_bytes(b"II*\0" + struct.pack("<I", len(tiff)) + b"CR\2\0" + tiff[12:] + table)
    kinds = {"jp2": "JPEG 2000", "jxl": "JPEG XL", "exr": "EXR", "dcm": "DICOM", "nef": "raw", "cr2": "raw"}
    for extension, kind in kinds.items():
        assert f"{kind} images are not read" in sh(f"warpix rotate -a 0 a.{extension} -o a.png", 3).stderr


needs_libheif = pytest.mark.skipif(
    "not installed" in subprocess.run(["warpix", "info"], capture_output=True, text=True, check=True).stdout,
    reason="libheif is not installed",
)


def assert_shows(path, expected):
    pixels = imagecodecs.png_decode(Path(path).read_bytes())
    assert (pixels.shape, pixels.dtype) == (expected.shape, expected.dtype)
    assert np.abs(pixels - expected.astype(float)).max() <= np.iinfo(pixels.dtype).max * 0.03


@needs_libheif
def test_heic_is_read_upright_with_its_alpha_depth_and_metadata(sh):
    sh(f"""warpix rotate -a 0 --strict '{HEIF}' -o out/
           warpix rotate -a 0 --ignore-orientation '{HEIF}/turned.heic' -o stored.png""")
    assert_shows("out/turned.png", np.rot90(RAMPS[..., :3], -1))
    assert_shows("stored.png", RAMPS[..., :3])
    assert_shows("out/alpha.png", RAMPS)
    assert_shows("out/deep.png", RAMPS.astype(np.uint16) * 257)
    assert b"cICP\x09\x10\0\1" in Path("out/deep.png").read_bytes()
    turned = Image.open("out/turned.png")
    assert [turned.getexif().get(tag, 1) for tag in (271, 274, 282, 283)] == ["Maker", 1, 100, 300]
    assert turned.info["icc_profile"] in (HEIF / "turned.heic").read_bytes()


@needs_libheif
@pytest.mark.parametrize("orientation", range(1, 9))
def test_avif_is_turned_upright_once(sh, orientation):
    exif = Image.Exif()
    exif.update({271: "Maker", 274: orientation})
    for kind, options in (("avif", {"quality": 100, "subsampling": "4:4:4"}), ("png", {})):
        Image.fromarray(RAMPS).save(f"in.{kind}", exif=exif.tobytes(), **options)
        sh(f"warpix rotate -a 0 in.{kind} -o {kind}.png")
    sh("warpix rotate -a 0 --ignore-orientation in.avif -o stored.png")
    assert_shows("avif.png", np.array(Image.open("png.png")))
    assert_shows("stored.png", RAMPS)
    assert Image.open("avif.png").getexif().get(274, 1) == 1


@needs_libheif
@pytest.mark.parametrize("bits", [10, 12])
def test_deep_avif_has_16_bits(sh, bits):
    levels = np.round(RAMPS[..., :3] / 255 * (2**bits - 1)).astype(np.uint16)
    Path("in.avif").write_bytes(imagecodecs.avif_encode(levels, level=100, bitspersample=bits))
    sh("warpix rotate -a 0 in.avif -o out.png")
    assert_shows("out.png", RAMPS[..., :3].astype(np.uint16) * 257)


@needs_libheif
def test_heif_that_is_cut_animated_or_too_large_is_refused(sh):
    files = [(HEIF / "alpha.heic").read_bytes(), encoded("avif")]
    animated = encoded("avif", save_all=True, append_images=[PHOTO.rotate(5)])
    results = read_all(
        sh, [animated] + [file[:size] for file in files for size in range(12, len(file), 13)], 3
    )
    assert {record["status"] for record, _ in results} == {"error"}
    assert "animated" in results[0][0]["message"]
    assert "--max-pixels" in sh(f"warpix rotate -a 0 --max-pixels 99 '{HEIF}/alpha.heic' -o x.png", 3).stderr


@pytest.mark.parametrize("excess", [1, 50_000_000])
def test_a_png_that_inflates_past_its_size_is_refused(sh, excess):
    def chunk(kind, content):
        return (
            struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 64, 64, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes(64 * 65 + excess)))
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))
    assert "more pixel data" in sh("warpix convert a.png -o b.png", 3).stderr


@pytest.mark.parametrize(("ink", "paper"), [([20, 40, 200], [250, 250, 240]), ([0] * 3, [255] * 3)])
def test_hatching_is_searched_for_repeats(sh, ink, paper):
    y, x = np.mgrid[:540, :960]
    stripes = np.where(((x + y) % 7 < 3)[..., None], ink, paper).astype("u1")
    Image.fromarray(stripes).save("a.png")
    sh("warpix convert a.png -o b.png")
    assert np.array_equal(Image.open("b.png"), stripes)
    assert Path("b.png").stat().st_size < stripes.size / 100
