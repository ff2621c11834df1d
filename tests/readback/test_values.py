"""Bands, labels, no-data and colours, from file to file."""

import json

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def save(name, samples, dtype=np.uint8):
    Image.fromarray(np.array(samples, dtype)).save(name)


def pixels(name):
    return np.array(Image.open(name)).tolist()


def save_heights(name, no_data, columns=3, height=100):
    heights = np.full((8, 8), height, np.float32)
    heights[:, :columns] = no_data
    tifffile.imwrite(name, heights, extratags=[(42113, "s", 0, str(no_data))])


@pytest.mark.parametrize(
    "step", ["resize --scale 0.5", "rotate -a 30 --border replicate", "convolve --box 3"]
)
def test_data_is_not_taken_for_alpha(sh, step):
    np.save("flow.npy", np.dstack([np.full((8, 8), 3), np.zeros((8, 8))]).astype(np.float32))
    depth = np.tile([0] * 4 + [1500] * 4, (8, 1))
    np.save("rgbd.npy", np.dstack([np.full((8, 8, 3), 0.5), depth]).astype(np.float32))
    sh(f"warpix {step} flow.npy rgbd.npy -o out/")
    assert np.allclose(np.load("out/flow.npy"), [3, 0])
    assert np.allclose(np.load("out/rgbd.npy")[..., :3], 0.5)


def test_every_band_is_processed_alike(sh):
    bands = np.random.default_rng(1).integers(0, 9000, (6, 8, 7), np.uint16)
    tifffile.imwrite("bands.tif", bands, photometric="minisblack", planarconfig="contig")
    np.save("last.npy", bands[..., 6])
    steps = "rotate -a 20 --interp cubic then resize --scale 0.7 then convolve --gaussian 1"
    sh(f"warpix {steps} bands.tif last.npy -o out/; warpix stack bands.tif bands.tif -o same.tif")
    assert np.array_equal(tifffile.imread("out/bands.tif")[..., 6], np.load("out/last.npy"))
    assert np.array_equal(tifffile.imread("same.tif"), bands)
    assert np.allclose(json.loads(sh("warpix stats bands.tif").stdout)["mean"], bands.mean((0, 1)))
    assert "only the first three of its 7 bands" in sh("warpix corners bands.tif").stderr
    assert "neither grey nor RGB" in sh("warpix rotate -a 0 --channels rgb bands.tif -o rgb.tif", 3).stderr


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.uint32, np.int32, np.uint64, np.int64])
def test_labels_keep_their_values_and_type(sh, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    ids = np.array([[high, high - 1], [low + 1, 5]], dtype)
    tifffile.imwrite("ids.tif", ids)
    sh(f"""warpix rotate -a 90 --mask ids.tif then resize --scale 2 -o turned.tif
           warpix crop --box -1,0,2,1 --mask --fill {low + 1 if low else high - 2} ids.tif -o padded.tif""")
    turned = tifffile.imread("turned.tif")
    assert turned.dtype == dtype
    assert np.array_equal(turned, np.rot90(ids).repeat(2, 0).repeat(2, 1))
    assert tifffile.imread("padded.tif").tolist() == [[low + 1 if low else high - 2, high]]


@pytest.mark.parametrize("no_data", [-9999, float("nan")])
def test_no_data_takes_no_weight_and_stays_marked(sh, no_data):
    save_heights("heights.tif", no_data)
    record = json.loads(sh("warpix stats heights.tif").stdout)
    assert (record["mean"], record["count"], record["no_data"]) == ([100], [40], [24])
    for step in ["resize --scale 0.5", "rotate -a 30 --interp cubic", "convolve --gaussian 1"]:
        sh(f"warpix {step} heights.tif -o out.tif")
        with rasterio.open("out.tif") as result:
            heights = result.read(1, masked=True)
        assert heights.mask[0, 0], step
        assert heights.count() > 0, step
        assert np.allclose(heights.compressed(), 100), step
    save_heights("other.tif", no_data, columns=1, height=200)
    sh("warpix stack heights.tif other.tif -o mean.tif")
    with rasterio.open("mean.tif") as result:
        assert result.read(1, masked=True)[0, :4].tolist() == [None, 200, 200, 150]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--depth 8 --background 255", [255] * 3),
        ("--depth 8 --background 65535", [255] * 3),
        ("--depth float --background 1", [1] * 3),
        ("--background 255", [255] * 3),
        ("--background '#FF0080'", [65535, 0, 128 * 257]),
        ("--background white --channels rgba", [65535] * 4),
        ("--background 255,0,0 --depth 8 --channels grey", 76),
    ],
)
def test_a_background_is_in_the_units_of_the_result(sh, flags, expected):
    tifffile.imwrite(
        "clear.tif", np.zeros((4, 4, 4), np.uint16), photometric="rgb", extrasamples=["unassalpha"]
    )
    for step in ["rotate -a 0", "convolve --box 1", "stack"]:
        sh(f"warpix {step} {flags} clear.tif -o out.tif")
        assert tifffile.imread("out.tif")[0, 0].tolist() == expected, step


def test_a_deeper_result_holds_a_finer_background(sh):
    save("clear.png", [[[9, 0]]])
    sh("warpix rotate -a 0 --depth 16 --background 1000,2000,3000 --channels rgb clear.png -o out.npy")
    assert np.load("out.npy").tolist() == [[[1000, 2000, 3000]]]


def test_a_deeper_result_keeps_what_a_filter_would_clip(sh):
    save("row.png", [[0, 255, 0]])
    sh("""warpix convolve --kernel 1,0,-1 --border constant --depth float row.png -o slope.npy
          warpix convolve --kernel 0.5,0,0 --depth 16 row.png -o half.npy""")
    assert np.load("slope.npy").tolist() == [[-1, 0, 1]]
    assert np.load("half.npy").tolist() == [[32768, 0, 32768]]


@pytest.mark.parametrize(
    ("fill", "grey", "rgb"),
    [
        ("255,0,0", [76, 9], [[255, 0, 0], [1, 2, 3]]),
        ("#ff0000", [76, 9], [[255, 0, 0], [1, 2, 3]]),
        ("White", [255, 9], [[255, 255, 255], [1, 2, 3]]),
        ("transparent", [[0, 0], [9, 255]], [[0, 0, 0, 0], [1, 2, 3, 255]]),
    ],
)
def test_one_fill_suits_a_mixed_folder(sh, fill, grey, rgb):
    save("grey.png", [[9]])
    save("rgb.png", [[[1, 2, 3]]])
    sh(f"warpix crop --box -1,0,2,1 --fill '{fill}' grey.png rgb.png -o out/")
    assert (pixels("out/grey.png"), pixels("out/rgb.png")) == ([grey], [rgb])


def test_channels_convert_any_step_and_lose_no_alpha(sh):
    save("grey.png", [[0, 0, 255, 255]])
    save("veil.png", [[[1, 2, 3, 254]]])
    sh("warpix sobel --channels rgb grey.png -o edges.png")
    assert pixels("edges.png") == [[[level] * 3 for level in (0, 255, 255, 0)]]
    assert "--background" in sh("warpix rotate -a 0 --channels rgb veil.png -o out.png", 3).stderr
    assert "--mask" in sh("warpix rotate -a 0 --channels rgb --mask grey.png -o out.png", 2).stderr
    for wrong in ["--fill '#12345'", "--fill red", "--background transparent"]:
        assert "#rrggbb" in sh(f"warpix rotate -a 0 {wrong} grey.png -o out.png", 2).stderr


def test_a_total_is_over_all_pixels(sh):
    random = np.random.default_rng(2)
    images = [random.integers(0, 20 * n, (3 * n, 5, 3), np.uint8) for n in range(1, 13)]
    sh("mkdir set")
    for index, image in enumerate(images):
        save(f"set/{index:02}.png", image)
    text = sh("warpix stats --total -j 1 set").stdout
    assert sh("warpix stats --total -j 7 set").stdout == text
    total = json.loads(text)
    samples = np.concatenate(images).reshape(-1, 3)
    assert (total["files"], total["count"]) == (12, [len(samples)] * 3)
    assert np.allclose([total["mean"], total["stddev"]], [samples.mean(0), samples.std(0)], rtol=1e-12)
    assert np.allclose(
        [total["unit_mean"], total["unit_stddev"]], [samples.mean(0) / 255, samples.std(0) / 255]
    )
    assert sh("warpix stats --total -f csv set").stdout.count("\ntotal,") == 3

    save("set/grey.png", [[7]])
    failed = sh("warpix stats --total set", 3)
    assert "grey.png: it is 1x1 8-bit grey" in failed.stderr
    assert failed.stdout.endswith(text)
    assert json.loads(sh("warpix rotate -a 0 --channels rgb set then stats --total").stdout)["files"] == 13
