#!/usr/bin/env python3
"""Writes data/formats: a tiny file of each unusual kind, and checksums of the pixels that files must give.

The pixels come from the array that was saved, or from Pillow, tifffile or OpenCV, and never from warpix.
It also writes data/heif, whose pixels depend on libheif's version, and so are held against their formula.
With WARPIX_TEST_DATA set, the checksums of its formats/ folder are written too.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
import pillow_heif
import tifffile
from PIL import Image, ImageCms, ImageOps, ImageSequence

Array: TypeAlias = np.ndarray[Any, Any]
FOLDER = Path(__file__).resolve().parent.parent / "data" / "formats"
HEIGHT, WIDTH = 18, 21
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH]
RGBA = np.dstack([COLUMNS * 12, ROWS * 14, (ROWS * COLUMNS) % 256, 255 - COLUMNS * 9]).astype(np.uint8)
RGB, GREY = RGBA[..., :3].copy(), RGBA[..., 2].copy()
DEEP = RGBA.astype(np.uint16) * 251
INDICES = ((COLUMNS // 3 + ROWS) % 16).astype(np.uint8)
PALETTE = (np.arange(48).reshape(16, 3) * 37 % 256).astype(np.uint8)
REFUSED = {"12bit.jpg", "animated.webp"}


def by_pillow(path: Path, mode: str | None = None) -> list[Array]:
    with Image.open(path) as file:
        pages = [ImageOps.exif_transpose(page) or page for page in ImageSequence.Iterator(file)]
    plain = {"1": "L", "P": "RGB", "CMYK": "RGB"}
    return [np.array(page.convert(mode or plain.get(page.mode, page.mode))) for page in pages]


def by_opencv(path: Path) -> Array:
    pixels = np.asarray(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]] if pixels.ndim == 3 else pixels


def png_pixels(path: Path) -> Array:
    data = path.read_bytes()
    depth, kind, transparent = data[24], data[25], data.find(b"tRNS")
    if kind == 0 and transparent >= 0:  # Neither library gives this alpha at every depth.
        grey = by_opencv(path)
        white = np.iinfo(grey.dtype).max
        key = int.from_bytes(data[transparent + 4 : transparent + 6], "big") * white // (2**depth - 1)
        return np.dstack([grey, np.where(grey == key, 0, white).astype(grey.dtype)])
    if depth == 16:
        return by_opencv(path)[..., [0, 3]] if kind == 4 else by_opencv(path)
    return by_pillow(path, "RGBA" if transparent >= 0 else None)[0]


def public_pixels(path: Path) -> list[Array]:
    if path.suffix == ".png":
        return [png_pixels(path)]
    if path.name in {"rgb-3c-16b.tiff", "predictor-3-rgb-f32.tif", "hopper_16bit.pgm", "hopper.pfm"}:
        return [by_opencv(path)]
    if path.name == "palette-1c-8b.tiff":  # Its colours have 16 bits.
        with tifffile.TiffFile(path) as file:
            return [np.asarray(file.pages.first.colormap).T[file.asarray()]]
    if path.name == "minisblack-2c-8b-alpha.tiff":  # Its grey is multiplied by alpha.
        grey, alpha = tifffile.imread(path).astype(int)
        return [np.dstack([(grey * 255 + alpha // 2) // np.maximum(alpha, 1), alpha]).astype(np.uint8)]
    if path.name == "rgb16-565.bmp":  # OpenCV shifts the 5 or 6 bits up; warpix scales them to 255.
        levels = np.array([32, 64, 32])
        return [np.floor(by_opencv(path) // (256 // levels) * 255.0 / (levels - 1) + 0.5).astype(np.uint8)]
    if path.name == "Info_1_Bit.bmp":  # Its palette is grey.
        return by_pillow(path, "L")
    if path.name.startswith(("16bit", "int16")) or "16b" in path.name or "float" in path.name:
        pixels = tifffile.imread(path)
        return [pixels if pixels.dtype == np.uint16 else pixels.astype(np.float32)]
    return by_pillow(path)


def pillow_samples() -> Iterator[tuple[str, list[Array]]]:
    indexed = Image.fromarray(INDICES)
    indexed.putpalette(PALETTE.tobytes())
    rgb, rgba, grey, bits = (Image.fromarray(a) for a in (RGB, RGBA, GREY, GREY > 99))
    inks = Image.frombytes("CMYK", (WIDTH, HEIGHT), RGBA.tobytes())
    exif = Image.Exif()
    exif.update({271: "Maker", 274: 6})
    exif.get_ifd(34665)[36867] = "2001:02:03 04:05:06"
    exif.get_ifd(34853)[1] = "N"
    samples: list[tuple[str, Image.Image, dict[str, Any]]] = [
        ("progressive.jpg", rgb, {"progressive": True}),
        ("cmyk.jpg", inks, {}),
        ("turned.jpg", rgb, {"exif": exif}),
        ("turned.png", rgb, {"exif": exif}),
        ("turned.webp", rgb, {"exif": exif}),
        ("palette.png", indexed, {}),
        ("alpha.webp", rgba, {}),
        ("jpeg.tif", rgb, {"compression": "jpeg"}),
        ("fax.tif", bits, {"compression": "group4"}),
        ("cmyk_lzw.tif", inks, {"compression": "tiff_lzw"}),
        ("palette.tif", indexed, {"compression": "packbits"}),
        ("bits.pbm", bits, {}),
        ("bits.bmp", bits, {}),
        ("palette.bmp", indexed, {}),
        ("runs.tga", rgba, {"compression": "tga_rle"}),
        ("grey.tga", grey, {}),
        ("palette.tga", indexed, {}),
        ("opaque.gif", indexed, {}),
    ]
    for name, image, options in samples:
        image.save(FOLDER / name, **options)
        yield name, by_pillow(FOLDER / name)
    rgb.convert("YCbCr").save(FOLDER / "jpeg_ycbcr.tif", compression="jpeg")
    yield "jpeg_ycbcr.tif", [by_opencv(FOLDER / "jpeg_ycbcr.tif")]
    rgb.convert("YCbCr").save(FOLDER / "ycbcr.tif")
    yield "ycbcr.tif", [by_opencv(FOLDER / "ycbcr.tif")]
    grey.save(FOLDER / "grey_transparent.png", transparency=0)
    yield "grey_transparent.png", by_pillow(FOLDER / "grey_transparent.png", "LA")
    indexed.save(FOLDER / "transparent.gif", transparency=3, optimize=False)
    yield "transparent.gif", [np.dstack([PALETTE[INDICES], INDICES * 0 + 255]) * (INDICES != 3)[..., None]]
    for name in ("animated.gif", "animated.png", "animated.webp"):
        rgb.save(FOLDER / name, save_all=True, append_images=[indexed.convert("RGB")])


def tifffile_samples() -> Iterator[tuple[str, list[Array]]]:
    def save(name: str, pixels: Array, **options: Any) -> str:
        tifffile.imwrite(FOLDER / name, pixels, compression="zlib", **options)
        return name

    planes = DEEP.transpose(2, 0, 1)
    yield save("planar_tiles.tif", planes, photometric="rgb", planarconfig="separate", tile=(16, 16)), [DEEP]
    yield save("big_endian.tif", DEEP[..., :3], byteorder=">", bigtiff=True, rowsperstrip=5), [DEEP[..., :3]]
    yield save("white_is_zero.tif", DEEP[..., 0], photometric="miniswhite"), [~DEEP[..., 0]]
    yield save("turned.tif", GREY, extratags=[(274, "H", 1, 8, False)]), [np.rot90(GREY)]
    for kind in ("i1", "i2", "u4", "i8", "f2", "f8"):
        values = (GREY[:4, :5] - (0.0 if kind == "u4" else 3.25)).astype(kind)
        yield save(f"{kind}.tif", values), [values.astype(np.float32)]
    with tifffile.TiffWriter(FOLDER / "pages_and_preview.tif") as file:
        for pixels, preview in ((GREY, 0), (GREY[::4, ::4], 1), (RGB[:5], 0)):
            file.write(pixels, subfiletype=preview, metadata=None)
    yield "pages_and_preview.tif", [GREY, RGB[:5]]


def bmp(header: bytes, palette: bytes, pixels: bytes) -> bytes:
    start = 14 + len(header) + len(palette)
    return b"BM" + struct.pack("<3I", start + len(pixels), 0, start) + header + palette + pixels


def packed_samples() -> Iterator[tuple[str, list[Array]]]:
    """Kinds that none of the libraries writes."""

    def save(name: str, content: bytes) -> str:
        (FOLDER / name).write_bytes(content)
        return name

    rows = np.pad(INDICES[::-1] + 240, ((0, 0), (0, 3))).tobytes()
    core = struct.pack("<I4H", 12, WIDTH, HEIGHT, 1, 8)
    yield save("core.bmp", bmp(core, bytes(720) + PALETTE[:, ::-1].tobytes(), rows)), [PALETTE[INDICES]]
    masks = struct.pack(
        "<I2i2H10I", 56, WIDTH, -HEIGHT, 1, 32, 3, *[0] * 5, *[255 << s for s in (0, 8, 16, 24)]
    )
    yield save("masks.bmp", bmp(masks, b"", RGBA.tobytes())), [RGBA]
    quads = np.pad(PALETTE[:, ::-1], ((0, 0), (0, 1))).tobytes()
    runs = bytes([2, 0x12, 0, 3, 0x34, 0x50, 0, 0, 0, 2, 2, 0, 3, 0x67, 0, 1])
    header = struct.pack("<I2i2H6I", 40, 5, 2, 1, 4, 2, *[0] * 5)
    yield save("runs4.bmp", bmp(header, quads, runs)), [PALETTE[[[0, 0, 6, 7, 6], [1, 2, 3, 4, 5]]]]
    for name, pixels in (("rgb.psd", RGB), ("deep.psd", DEEP[..., :3])):
        header = b"8BPS" + struct.pack(
            ">H6xH2I2H3IH", 1, 3, HEIGHT, WIDTH, 8 * pixels.itemsize, 3, 0, 0, 0, 0
        )
        yield save(name, header + pixels.transpose(2, 0, 1).byteswap().tobytes()), [pixels]


def other_samples() -> Iterator[tuple[str, list[Array]]]:
    sampling = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_411]
    cv2.imwrite(str(FOLDER / "411.jpg"), RGB, sampling)
    yield "411.jpg", by_pillow(FOLDER / "411.jpg")
    floats = RGB[:6].astype(np.float32) / 7
    for name, pixels in (
        ("runs.hdr", floats),
        ("rgb.pfm", floats),
        ("deep.png", DEEP),
        ("deep.ppm", DEEP[..., :3]),
    ):
        cv2.imwrite(str(FOLDER / name), pixels)
        yield name, [by_opencv(FOLDER / name)]
    pages = np.stack([DEEP[:4, :5], DEEP[4:8, :5]])
    np.save(FOLDER / "fortran.npy", np.asfortranarray(pages.astype(">u2")))
    yield "fortran.npy", list(pages)
    np.save(FOLDER / "doubles.npy", GREY[:4, :5] / -7)
    yield "doubles.npy", [(GREY[:4, :5] / -7).astype(np.float32)]


def write_heif_samples(folder: Path) -> None:
    """Red rises by 12 to the right, green by 14 downwards, blue is 90 and alpha falls by 9 to the right."""
    folder.mkdir(exist_ok=True)
    pixels = RGBA.copy()
    pixels[..., 2] = 90
    deep = pixels.astype(np.uint16) * 257
    exif = Image.Exif()
    exif.update({271: "Maker", 274: 6, 282: 300, 283: 100})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    samples: list[tuple[str, str, Array, dict[str, Any]]] = [
        ("turned.heic", "RGB", pixels[..., :3], {"exif": exif.tobytes(), "icc_profile": profile}),
        ("alpha.heic", "RGBA", pixels, {}),
        ("deep.heic", "RGBA;16", deep, {"color_primaries": 9, "transfer_characteristics": 16}),
    ]
    for name, mode, array, options in samples:
        file = pillow_heif.from_bytes(mode, (WIDTH, HEIGHT), array.tobytes())
        file.save(folder / name, quality=95, chroma=444, **options)


def write_checksums(name: str, files: list[tuple[str, list[Array]]]) -> None:
    """A line is the file, WxHxCxBYTES of each page, and the CRC-32 of all samples."""
    lines = []
    for path, pages in sorted(files, key=lambda file: file[0]):
        shapes = ",".join(
            "{1}x{0}x{2}x{3}".format(*np.atleast_3d(page).shape, page.itemsize) for page in pages
        )
        lines.append(f"{path} {shapes} {zlib.crc32(b''.join(page.tobytes() for page in pages)):08x}\n")
    (FOLDER / name).write_text("".join(lines))


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    write_heif_samples(FOLDER.parent / "heif")
    write_checksums(
        "checksums.txt", [*pillow_samples(), *tifffile_samples(), *packed_samples(), *other_samples()]
    )
    if "WARPIX_TEST_DATA" in os.environ:
        root = Path(os.environ["WARPIX_TEST_DATA"]) / "formats"
        paths = [p for p in root.rglob("*.*") if p.name not in REFUSED and p.parent.name != "invalid"]
        write_checksums("public_checksums.txt", [(str(p.relative_to(root)), public_pixels(p)) for p in paths])


if __name__ == "__main__":
    main()
