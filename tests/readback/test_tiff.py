"""Bands, labels, no-data and bilevel pages, as GDAL, tifffile, NumPy and Pillow read them."""

import json

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def noise(shape, dtype):
    """Any bits for integers, and 0 to 1 for floats."""
    rng = np.random.default_rng(1)
    if np.dtype(dtype).kind == "f":
        return rng.random(shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def first_page(path):
    with tifffile.TiffFile(path) as file:
        return file.pages[0]


def with_no_data(path, array, text, **options):
    tifffile.imwrite(path, array, extratags=[(42113, "s", 0, text)], **options)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    ("photometric", "extras"),
    [
        ("minisblack", [0]),
        ("minisblack", [0, 0]),
        ("minisblack", [0, 0, 0]),
        ("minisblack", [0] * 6),
        ("minisblack", [0] * 255),
        ("rgb", [0]),
        ("rgb", [2, 0]),
    ],
)
def test_bands_keep_their_values_and_meaning(sh, photometric, extras, planar):
    bands = noise((20, 18, len(extras) + (3 if photometric == "rgb" else 1)), np.uint16)
    bands[:9, :, -1] = 0
    stored = np.moveaxis(bands, 2, 0) if planar else bands
    layout = "separate" if planar else "contig"
    tifffile.imwrite(
        "a.tif", stored, photometric=photometric, extrasamples=extras, planarconfig=layout, tile=(16, 16)
    )
    sh("warpix rotate --strict -a 90 a.tif -o b.tif --compression small; warpix rotate -a 90 a.tif -o b.npy")
    with rasterio.open("a.tif") as before, rasterio.open("b.tif") as after:
        assert after.colorinterp == before.colorinterp
        np.testing.assert_array_equal(np.moveaxis(after.read(), 0, 2), np.rot90(bands))
    assert first_page("b.tif").photometric == first_page("a.tif").photometric
    assert list(first_page("b.tif").extrasamples) == extras
    np.testing.assert_array_equal(np.load("b.npy"), np.rot90(bands))


def test_bands_are_turned_upright_and_have_a_limit(sh):
    bands = noise((3, 5, 7), np.float32)
    tifffile.imwrite(
        "a.tif", bands, photometric="minisblack", planarconfig="contig", extratags=[(274, "H", 1, 6)]
    )
    sh("warpix rotate -a 0 a.tif > b.npy; warpix rotate -a 0 b.npy -o b.tif")
    np.testing.assert_array_equal(tifffile.imread("b.tif"), np.rot90(bands, -1))
    assert "write tif or npy" in sh("warpix rotate -a 0 --depth 8 a.tif -o b.png", 3).stderr
    tifffile.imwrite(
        "c.tif", np.zeros((2, 2, 257), np.uint8), photometric="minisblack", planarconfig="contig"
    )
    assert "1 to 256" in sh("warpix rotate -a 0 c.tif -o d.tif", 3).stderr


@pytest.mark.parametrize(
    ("channels", "last", "dtype", "order", "alpha"),
    [
        (2, 1, "<f4", "C", False),
        (2, 200, "u1", "C", True),
        (4, 200, "u1", "C", True),
        (4, 1, "<f4", "C", True),
        (4, 1, ">f8", "F", True),
        (4, 1.5, "<f4", "C", False),
        (4, -1, ">f8", "F", False),
        (4, np.nan, "<f2", "C", False),
    ],
)
def test_the_last_channel_of_an_array_is_judged_over_all_pages(sh, channels, last, dtype, order, alpha):
    array = np.full((2, 70, 70, channels), 9, dtype, order)
    array[..., -1] = 0
    array[-1, -1, -1, -1] = last
    np.save("a.npy", array)
    sh("cat a.npy | warpix rotate -a 0 -o b.tif")
    assert list(first_page("b.tif").extrasamples) == [2 if alpha else 0]
    sh(f"warpix rotate -a 0 a.npy --last-channel {'data' if alpha else 'alpha'} -o b.tif")
    assert list(first_page("b.tif").extrasamples) == [0 if alpha else 2]


def test_flow_and_depth_are_not_alpha(sh):
    np.save("flow.npy", np.dstack([np.full((8, 8), 3), np.zeros((8, 8))]).astype(np.float32))
    np.save(
        "rgbd.npy",
        np.dstack([np.full((8, 8, 3), 0.5), np.tile([0] * 4 + [1500] * 4, (8, 1))]).astype(np.float32),
    )
    sh("warpix resize --scale 0.5 flow.npy rgbd.npy -o out/")
    np.testing.assert_allclose(np.load("out/flow.npy"), np.broadcast_to([3, 0], (4, 4, 2)), atol=1e-6)
    np.testing.assert_allclose(np.load("out/rgbd.npy")[..., :3], 0.5, atol=1e-6)


def test_premultiplied_alpha_is_not_divided_out_of_data(sh):
    tifffile.imwrite("a.tif", np.array([[[10, 20, 30, 51]]], np.uint8), photometric="rgb", extrasamples=[1])
    sh("warpix rotate -a 0 a.tif -o b.tif; warpix rotate -a 0 --last-channel data a.tif -o c.tif")
    assert (tifffile.imread("b.tif").ravel().tolist(), first_page("b.tif").extrasamples) == (
        [50, 100, 150, 51],
        (2,),
    )
    assert (tifffile.imread("c.tif").ravel().tolist(), first_page("c.tif").extrasamples) == (
        [10, 20, 30, 51],
        (0,),
    )


@pytest.mark.parametrize("bands", [(), (3,)])
@pytest.mark.parametrize("dtype", ["i1", "i2", "u4", "i4", "u8", "i8"])
def test_labels_keep_their_values_and_type(sh, dtype, bands):
    ids = noise((5, 6, *bands), np.dtype(dtype))
    stored = np.moveaxis(ids, 2, 0) if bands else ids
    tifffile.imwrite(
        "a.tif", stored, byteorder=">", photometric="minisblack", planarconfig="separate" if bands else None
    )
    np.save("a.npy", np.asfortranarray(ids.astype(">" + dtype)))
    for source in ("a.tif", "a.npy"):
        turn = f"warpix rotate --strict --mask -a 90 {source}"
        sh(f"{turn} -o b.tif --compression small; {turn} > b.npy")
        for found in (tifffile.imread("b.tif"), np.load("b.npy")):
            np.testing.assert_array_equal(found, np.rot90(ids), strict=True)
    assert "write tif or npy" in sh("warpix rotate --mask -a 90 a.tif -o b.png", 3).stderr


@pytest.mark.parametrize(
    ("dtype", "value", "rounded"),
    [("u4", 2**24 + 1, True), ("i8", -(2**40) - 1, True), ("u4", 2**24 + 2, False), ("i8", -(2**63), False)],
)
def test_only_an_integer_that_is_rounded_is_a_warning(sh, dtype, value, rounded):
    ids = np.array([[7, value]], dtype)
    tifffile.imwrite("a.tif", ids)
    np.save("b.npy", ids)
    records = sh("warpix rotate -a 90 a.tif b.npy -o out/ --json").stdout.splitlines()
    assert ["--mask" in json.loads(line).get("warning", "") for line in records] == [rounded] * 2


@pytest.mark.parametrize(
    ("dtype", "gap", "text"),
    [
        ("f4", -9999, "-9999"),
        ("f4", np.nan, "nan"),
        ("f4", -np.inf, "-inf"),
        ("f4", np.finfo("f4").min, "-3.4028234663852886e+38"),
        ("f4", np.finfo("f4").min, "-3.402823e+38"),
        ("f8", np.finfo("f8").min, "-1.7976931348623157e+308"),
        ("f8", -0.1, "-0.1"),
        ("i2", -32768, "-32768"),
        ("i4", -2147483647, "-2147483647"),
        ("u1", 255, " 255"),
    ],
)
def test_no_data_stays_marked(sh, dtype, gap, text):
    heights = np.full((8, 8), 100, dtype)
    heights[:, :4] = gap
    with_no_data("a.tif", heights, text)
    sh("warpix resize --strict --scale 0.5 --strip all a.tif -o b.tif")
    with rasterio.open("b.tif") as file:
        found = file.read(1, masked=True)
    assert found.mask.tolist() == [[True, True, False, False]] * 4
    np.testing.assert_allclose(found.compressed(), 100, rtol=1e-6)


def test_no_data_follows_what_reading_does_to_samples(sh):
    with_no_data("white.tif", np.array([[5, 9]], np.uint8), "5", photometric="miniswhite")
    with_no_data("never.tif", np.array([[0, 241]], np.uint8), "-9999")
    with_no_data("ids.tif", np.array([[2**32 - 1, 2**32 - 2]], np.uint32), "4294967295")
    with rasterio.open("odd.tif", "w", "GTiff", 2, 1, 1, dtype="uint16", nbits=12, nodata=4095) as file:
        file.write(np.array([[[4095, 9]]], np.uint16))
    sh("warpix rotate -a 0 white.tif never.tif odd.tif -o out/; warpix rotate -a 0 --mask ids.tif -o out/")
    for name, value in (("white", 250), ("never", None), ("odd", 65535), ("ids", 2**32 - 1)):
        with rasterio.open(f"out/{name}.tif") as file:
            assert (file.nodata, file.read_masks(1).tolist()) == (value, [[255 if value is None else 0, 255]])
    assert "cannot mark no-data" in sh("warpix rotate -a 0 white.tif -o b.png").stderr


def test_black_and_white_is_group_4_when_small(sh):
    page = np.kron(noise((30, 41), np.float32) > 0.5, np.ones((9, 7), bool))
    Image.fromarray(page).save(
        "a.tif", compression="group4", save_all=True, append_images=[Image.fromarray(~page)]
    )
    sh("warpix rotate -a 90 a.tif -o small.tif --compression small; warpix rotate -a 90 a.tif -o fast.tif")
    assert (first_page("small.tif").bitspersample, first_page("small.tif").compression) == (1, 4)
    np.testing.assert_array_equal(tifffile.imread("small.tif", key=[0, 1]), [np.rot90(page), np.rot90(~page)])
    np.testing.assert_array_equal(
        tifffile.imread("fast.tif", key=0), np.rot90(page) * np.uint8(255), strict=True
    )
    sh("warpix compare small.tif fast.tif")

    tifffile.imwrite("fax.tif", ~page, photometric="miniswhite")
    sh("warpix rotate -a 0 fax.tif -o b.tif --compression small")
    assert first_page("b.tif").photometric == 0
    np.testing.assert_array_equal(Image.open("b.tif"), page)


def test_labels_and_volumes_keep_8_bits(sh):
    volume = np.array([[[0, 255]], [[0, 7]]], np.uint8)
    tifffile.imwrite("volume.tif", volume, photometric="minisblack")
    tifffile.imwrite("mask.tif", volume[0])
    sh("warpix rotate -a 0 --compression small volume.tif -o out/")
    sh("warpix rotate -a 0 --compression small --mask mask.tif -o out/")
    np.testing.assert_array_equal(tifffile.imread("out/volume.tif"), volume, strict=True)
    np.testing.assert_array_equal(tifffile.imread("out/mask.tif"), volume[0], strict=True)


def test_resolution_goes_between_tiff_and_bmp(sh):
    Image.new("L", (4, 6)).save("a.tif", dpi=(204, 98))
    sh(
        "warpix rotate -a 0 a.tif -o b.bmp; warpix rotate -a 0 b.bmp -o c.tif; warpix rotate -a 90 a.tif -o d.tif"
    )
    for name, dpi in (("b.bmp", (204, 98)), ("c.tif", (204, 98)), ("d.tif", (98, 204))):
        assert [float(value) for value in Image.open(name).info["dpi"]] == pytest.approx(dpi, abs=0.02)


@pytest.mark.parametrize(
    "options",
    [
        {"rowsperstrip": 7},
        {"rowsperstrip": 50, "compression": "zlib", "predictor": True, "byteorder": ">"},
        {"tile": (256, 512), "compression": "lzw", "planarconfig": "separate"},
        {"tile": (256, 256), "compression": "jpeg"},
    ],
)
def test_threads_share_a_large_page(sh, options):
    jpeg = options.get("compression") == "jpeg"
    pixels = np.tile(noise((101, 67, 3), np.uint8 if jpeg else np.uint16), (50 if jpeg else 25, 39, 1))
    with tifffile.TiffWriter("a.tif", byteorder=options.pop("byteorder", None)) as file:
        for page in (pixels, pixels[::-1]):
            stored = np.moveaxis(page, 2, 0) if "planarconfig" in options else page
            file.write(stored, photometric="rgb", metadata=None, **options)
    sh("""for j in 1 3; do warpix convert -j $j a.tif -o $j.npy; done; cmp 1.npy 3.npy
          cat a.tif | warpix convert -j 3 -f npy | cmp - 1.npy
          tar -cf a.tar a.tif; warpix convert -j 3 a.tar -f npy -o out/; cmp out/a.npy 1.npy""")
    if not jpeg:
        np.testing.assert_array_equal(np.load("3.npy"), [pixels, pixels[::-1]])


def test_a_damaged_large_page_gives_one_message_on_any_threads(sh):
    tifffile.imwrite("a.tif", np.zeros((6000, 6000), np.uint8), rowsperstrip=50, compression="zlib")
    offsets = first_page("a.tif").dataoffsets
    with open("a.tif", "r+b") as file:
        for strip in (55, 61):
            file.seek(offsets[strip])
            file.write(b"\xff" * 20)
    messages = {sh(f"warpix convert -q -j {j} a.tif -o a.npy", 3).stderr for j in (1, 2)}
    assert len(messages) == 1 and "a.tif: bad TIFF" in messages.pop()
