"""Resizes, crops, tiles and arrays, against torchvision's definitions written out with NumPy and Pillow."""

import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]


def noise(name, width, height, channels=3, seed=0):
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, channels), "u1").squeeze()
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(name)
    return pixels


def load(name):
    return np.asarray(Image.open(name))


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def boxes(done):
    return np.array([[-r["matrix"][2], -r["matrix"][5], *r["output_size"]] for r in records(done.stdout)])


def centre_crop(image, width, height):
    short = [max(0, wanted - own) for wanted, own in ((height, image.shape[0]), (width, image.shape[1]))]
    image = np.pad(image, [(n // 2, (n + 1) // 2) for n in short] + [(0, 0)])
    top, left = round((image.shape[0] - height) / 2), round((image.shape[1] - width) / 2)
    return image[top : top + height, left : left + width]


@pytest.mark.parametrize(
    "flags, size",
    [
        ("--shorter 17", (28, 17)),
        ("--longer 18", (18, 10)),
        ("--shorter 60 --no-enlarge", (50, 30)),
        ("--size 18x40 --fit inside", (18, 11)),
        ("--size 80x20 --no-enlarge", (50, 20)),
        ("--size 99x99 --fit inside --no-enlarge", (50, 30)),
        ("--size 99x99 --fit pad --no-enlarge", (99, 99)),
        ("--size 40x40 --fit cover", (40, 40)),
        ("--size 40x40 --fit cover --no-enlarge", (40, 30)),
    ],
)
def test_sizes(sh, flags, size):
    noise("a.png", 50, 30)
    sh(f"warpix resize {flags} a.png -o b.png")
    assert Image.open("b.png").size == size


@pytest.mark.parametrize("fit, inner", [("pad", (41, 25)), ("cover", (67, 40))])
@pytest.mark.parametrize("scale", [1, 3])
def test_letterbox_and_cover_with_a_mask_that_follows(sh, fit, inner, scale):
    noise("a.png", 50 * scale, 30 * scale)
    Image.fromarray(noise("m/a.png", 50 * scale, 30 * scale, 1) % 9).save("m/a.png")
    sh(f"""warpix resize --size 41x40 --fit {fit} a.png -o b.png --json >moves.jsonl
           warpix transform --each moves.jsonl --mask --fill 255 m/ -o followed/
           warpix resize --size 41x40 --fit {fit} --mask --fill 255 m/ -o direct/""")
    expected = centre_crop(np.asarray(Image.open("a.png").resize(inner, Image.BILINEAR)), 41, 40)
    assert abs(load("b.png").astype(int) - expected).max() <= 1
    followed = load("followed/a.png")
    assert np.array_equal(followed == 255, centre_crop(np.ones((*inner[::-1], 1)), 41, 40)[..., 0] == 0)
    # Each takes the nearest label, or on a tie, either of the two.
    mask = load("m/a.png")
    places = [(np.arange(new) + 0.5) * old / new for new, old in zip(inner[::-1], mask.shape, strict=True)]
    rows, columns = ([(along + nudge).astype(int) for nudge in (-1e-6, 1e-6)] for along in places)
    nearest = centre_crop(np.dstack([mask[np.ix_(y, x)] for y in rows for x in columns]), 41, 40)
    for moved in (followed, load("direct/a.png")):
        assert np.array_equal((moved[..., None] == nearest).any(2), followed != 255)


def test_a_drafted_letterbox_has_the_size_of_the_full_one(sh):
    noise("a.jpg", 321, 167)
    done = sh("warpix resize --size 20x20 --fit pad --draft --fill 255 a.jpg -o b.png --json")
    assert records(done.stdout)[0]["size"] == [321, 167]
    assert list((load("b.png") == 255).all((1, 2))) == [True] * 5 + [False] * 10 + [True] * 5


def test_centre_crops(sh):
    images = {f"in/{side}.png": noise(f"in/{side}.png", side, 21 - side) for side in range(3, 19)}
    sh("warpix crop --size 8x9 in/ -o out/")
    for name, image in images.items():
        assert np.array_equal(load("out" + name[2:]), centre_crop(image, 8, 9))


def test_random_crops_take_every_place(sh):
    noise("a.png", 6, 2)
    found = boxes(sh("warpix crop --size 4x3 --at random --copies 600 a.png -n --json -o out/"))
    places, counts = np.unique(found[:, :2], axis=0, return_counts=True)
    assert places.tolist() == [[x, y] for x in (0, 1, 2) for y in (-1, 0)]
    assert abs(counts - 100).max() < 35


def test_random_areas_have_the_distribution_of_random_resized_crop(sh):
    noise("a.png", 500, 300, 1)
    left, top, width, height = boxes(sh("warpix crop --area 0.08:1 --copies 3000 a.png -n --json -o out/")).T
    assert min(left.min(), top.min()) == 0 and (left + width).max() == 500 and (top + height).max() == 300
    chance = np.random.default_rng(0)
    area, ratio = (
        150000 * chance.uniform(0.08, 1, 99999),
        np.exp(chance.uniform(*np.log([0.75, 1.333]), 99999)),
    )
    sides = np.sqrt([area * ratio, area / ratio]).round()
    sides = sides[:, (sides[0] <= 500) & (sides[1] <= 300)]
    for ours, theirs in zip((width, height), sides, strict=True):
        assert np.percentile(ours, (10, 50, 90)) == pytest.approx(np.percentile(theirs, (10, 50, 90)), abs=9)
    noise("wide.png", 101, 9)
    assert boxes(sh("warpix crop --area 0.9:1 wide.png -o b.png --json")).tolist() == [[44, 0, 12, 9]]


@pytest.mark.parametrize("copies", ["convert", "transform --shift 0,0 --copies 1"])
def test_the_random_steps_of_a_chain_are_independent(sh, copies):
    for number in range(640):
        Path(f"{number}.pgm").write_bytes(b"P5 5 1 255 abcde")
    chain = f"{copies} . then crop --size 4x1 --at random then crop --size 3x1 --at random"
    done = sh(f"warpix {chain} then transform --flip h:0.5 then transform --flip v:0.25 -n --json -o out/")
    m = np.array([record["matrix"] for record in records(done.stdout)])
    left = np.where(m[:, 0] < 0, m[:, 2] - 2, -m[:, 2])
    counts = np.unique([left, m[:, 0], m[:, 4]], axis=1, return_counts=True)[1]
    expected = 640 * np.einsum("i,j,k", (0.25, 0.5, 0.25), (0.5, 0.5), (0.25, 0.75)).ravel()
    assert (abs(counts - expected) < 3.5 * np.sqrt(expected)).all()


@pytest.mark.parametrize(
    "edge, lefts, tops",
    [("shift", (0, 6, 12, 13), (0, 3)), ("pad", (0, 6, 12, 18), (0, 4)), ("drop", (0, 6, 12), (0,))],
)
def test_tiles(sh, edge, lefts, tops):
    image = noise("a.png", 21, 9, 4)
    done = sh(f"warpix tile --size 8x6 --overlap 2 --edge {edge} a.png -o tiles/ --json | tee tiles.jsonl")
    corners = [[x, y] for y in tops for x in lefts]
    assert [(r["copy"], r["tile"]) for r in records(done.stdout)] == list(enumerate(corners))
    padded = np.pad(image, ((0, 9), (0, 9), (0, 0)))
    for x, y in corners:
        assert np.array_equal(load(f"tiles/a_{x}_{y}.png"), padded[y : y + 6, x : x + 8])
    done = sh("warpix untile --each tiles.jsonl tiles/ -o whole/")
    if edge == "drop":
        image[6:] = image[:, 20:] = 0
    assert np.array_equal(load("whole/a.png"), image)
    assert ("no tile covers 69 pixels" in done.stderr) == (edge == "drop")


def test_tiles_of_pages_and_floats_come_back_exactly(sh):
    volume = np.random.default_rng(0).normal(0, 1e5, (3, 20, 30, 1)).astype("f4")
    volume[1, 5, 4:12, 0] = np.nan, np.inf, -np.inf, -0.0, 0, 1e-42, 3e38, np.nan
    np.save("a.npy", volume)
    sh("""warpix tile --size 9x9 --overlap 6 a.npy -o tiles/ --json >tiles.jsonl
          warpix tile --size 9x9 --overlap 6 a.npy -o reread/ --memory 1K; diff -r tiles reread
          rm tiles/a_6_3.npy; warpix tile --size 9x9 --overlap 6 a.npy -o tiles/ --resume; diff -r tiles reread
          warpix untile --each tiles.jsonl tiles/ -o b.npy""")
    assert np.load("b.npy").tobytes() == volume.tobytes()


def test_results_of_another_scale_and_type_are_blended(sh):
    noise("a.jpg", 24, 16)
    sh("warpix tile --size 16x16 --overlap 8 a.jpg -o tiles/ --json >tiles.jsonl; mkdir scores")
    np.save("scores/a_0_0.npy", np.full((8, 8), 0, "f4"))
    np.save("scores/a_8_0.npy", np.full((8, 8), 8, "f4"))
    sh(
        "warpix untile --each tiles.jsonl scores/ -o soft/; warpix untile --each tiles.jsonl --mask scores/ -o hard/"
    )
    assert np.load("soft/a.npy").tolist() == [[0, 0, 0, 0, 1, 3, 5, 7, 8, 8, 8, 8]] * 8
    assert np.load("hard/a.npy").tolist() == [[0] * 6 + [8] * 6] * 8


@pytest.mark.parametrize(
    "damage, cause",
    [
        ("rm tiles/a_8_0.png", "a.png: it lacks 1 of its 4 tiles, such as a_8_0.png"),
        ("truncate -s 99 tiles/a_8_0.png", "a.png is not written"),
        ("truncate -s 9 tiles/a_8_8.png", "a.png is not written"),
        ("warpix crop --size 8x7 a.png -o tiles/a_0_0.png", "8x7 is not in proportion"),
        ("warpix crop --size 4x4 a.png -o tiles/a_0_8.png", "and the first tile to a 16x16"),
    ],
)
def test_a_bad_tile_fails_its_image_alone(sh, damage, cause):
    noise("a.png", 16, 16)
    other = noise("b.png", 16, 16, seed=1)
    sh(f"warpix tile --size 8x8 a.png b.png -o tiles/ --json >tiles.jsonl; {damage}")
    done = sh("warpix untile --each tiles.jsonl tiles/ -o whole/ --json", 3)
    assert cause in done.stderr
    assert os.listdir("whole") == ["b.png"] and np.array_equal(load("whole/b.png"), other)
    assert all((r["status"] == "ok") == r["file"].startswith("b") for r in records(done.stdout))


def test_untile_shares_out_whole_images(sh):
    images = [noise(f"in/{number}.png", 12, 12, seed=number) for number in range(6)]
    sh("""warpix tile --size 5x5 in/ -o tiles/ --json >tiles.jsonl
          warpix untile --each tiles.jsonl tiles/ -n -o none/; test ! -e none
          for k in 0 1; do warpix untile --each tiles.jsonl tiles/ --shard $k/2 -o $k/; done
          mkdir all; mv -n 0/* 1/* all/; rmdir 0 1""")
    assert all(np.array_equal(load(f"all/{number}.png"), image) for number, image in enumerate(images))


@pytest.mark.parametrize("extension", ["jpg", "png"])
def test_tiles_do_not_depend_on_the_threads(sh, extension):
    noise("a.png", 70, 50)
    tile = f"warpix tile --size 16x16 a.png -f {extension} --json"
    sh(f"{tile} -j 1 -o out/ >one.jsonl; mv out one; {tile} -j 7 -o out/ | cmp - one.jsonl; diff -r one out")
    sh(f"{tile[:-7]} -j 7 >seven; {tile[:-7]} -j 1 | cmp - seven")


def test_tiles_replace_nothing(sh):
    noise("in/a.png", 16, 8)
    other = noise("in/a_8_0.png", 8, 8, seed=1)
    assert (
        "in/a_8_0.png is also an input" in sh("warpix tile --size 8x8 in/a.png in/a_8_0.png -o in/", 3).stderr
    )
    assert np.array_equal(load("in/a_8_0.png"), other)
    noise("a.jpg", 8, 8)
    assert "would be written here" in sh("warpix tile --size 8x8 in/a.png a.jpg -f png -o out/", 2).stderr
    assert "give -o a folder" in sh("warpix tile --size 8x8 a.jpg -o b.png", 2).stderr
    assert "no whole tile" in sh("warpix tile --size 9x8 --edge drop a.jpg -o out/", 3).stderr
    assert "--overlap" in sh("warpix tile --size 9x8 --overlap 8 a.jpg -o out/", 2).stderr
    assert "160000 tiles" in sh("warpix resize --size 400x400 a.jpg then tile --size 1x1 -o out/", 3).stderr


def test_masks_follow_thousands_of_tiles_in_proportionate_time(sh):
    mask = noise("a.png", 200, 200, 1)
    sh("""warpix tile --size 2x2 a.png -n --json -o tiles/ >tiles.jsonl
          timeout 20 warpix transform --each tiles.jsonl --mask a.png then pack -o tiles.npy""")
    assert np.array_equal(np.load("tiles.npy").reshape(100, 100, 2, 2).swapaxes(1, 2).reshape(200, 200), mask)


@pytest.mark.parametrize("dtype, white", [("u1", 255), ("u2", 65535), ("f4", 1)])
@pytest.mark.parametrize("layout, axes", [("nhwc", (0, 1, 2, 3)), ("nchw", (0, 3, 1, 2))])
def test_pack_gives_the_bits_of_to_tensor_and_normalize(sh, dtype, white, layout, axes):
    images = (np.random.default_rng(0).random((5, 7, 9, 3)) * white).astype(dtype)
    np.save("a.npy", images[0])
    tifffile.imwrite("b.tif", images[1:], photometric="rgb")
    pack = f"warpix pack --layout {layout} a.npy b.tif"
    done = sh(f"{pack} -o plain.npy --json; {pack} --mean 0.4,0.5,0.6 --std 0.3 >piped.npy")
    assert [record["index"] for record in records(done.stdout)] == [0, 1]
    plain = io.BytesIO()
    np.save(plain, np.ascontiguousarray(images.transpose(axes)))
    assert Path("plain.npy").read_bytes() == plain.getvalue()
    normalised = (images.astype("f4") / np.float32(white) - np.float32((0.4, 0.5, 0.6))) / np.float32(0.3)
    assert np.array_equal(np.load("piped.npy"), normalised.transpose(axes))


@pytest.mark.parametrize("flags", ["-j 1", "-j 8", "-j 8 --memory 1K"])
def test_pack_leaves_out_what_fails_and_says_where_the_rest_is(sh, flags):
    images = {f"{n:03}.png": noise(f"in/{n:03}.png", 12, 8 + (n == 77), seed=n) for n in range(1, 120)}
    Path("in/000.png").write_text("no image")
    os.truncate("in/040.png", 200)
    tifffile.imwrite("in/050.tif", images["001.png"])
    tifffile.imwrite("in/050.tif", images["077.png"], append=True)
    # In memory, the file is filled through a mapping.
    done = sh(f"""warpix transform --flip h:0.5 --copies 2 in/ then pack {flags} -o all.npy --json || test $? = 3
                  TMPDIR=/dev/shm warpix transform --flip h:0.5 --copies 2 in/ then pack {flags} >piped.npy || test $? = 3
                  cmp all.npy piped.npy""")
    assert "077.png: it is 12x9 8-bit RGB, but the first image, 001.png, is 12x8" in done.stderr
    assert "all.npy holds 234 images and leaves out 4 inputs" in done.stderr
    array, good = np.load("all.npy"), [r for r in records(done.stdout) if r["status"] == "ok"]
    assert [r["index"] for r in good] == list(range(len(array)))
    for record in good:
        assert np.array_equal(array[record["index"]], images[record["file"]][:, :: record["matrix"][0]])


def test_pack_with_the_flags_of_every_command(sh):
    for number in range(8):
        noise(f"in/{number}.png", 4, 4, seed=number)
    assert sh("warpix pack -n in/0.png -o all.npy; test ! -e all.npy").stdout == "in/0.png -> all.npy\n"
    sh("""for k in 0 1; do warpix pack in/ --shard $k/2 -o $k.npy; done
          warpix pack in/ -o all.npy; warpix convert in/ | warpix pack | cmp - all.npy
          warpix pack in/ -o /dev/stdout | cmp - all.npy""")
    parts = np.concatenate([np.load("0.npy"), np.load("1.npy")])
    assert sorted(parts.tolist()) == sorted(np.load("all.npy").tolist())
    Path("in/5.png").write_text("no image")
    assert "was not written" in sh("warpix pack in/ --fail-fast -o all.npy", 3).stderr
    assert (
        "File too large"
        in sh("trap '' XFSZ; ulimit -f 1; warpix resize --scale 9 in/ then pack -o all.npy", 3).stderr
    )
    assert len(np.load("all.npy")) == 8
    assert "do not suit" in sh("warpix pack in/0.png --mean 1,2 -o x.npy", 3).stderr
    for wrong in ("-o x.png", "-o out/", "--std 0 -o x.npy", "--mask --mean 1 -o x.npy", "--json", "-f png"):
        sh(f"warpix pack in/ {wrong}", 2)


@pytest.mark.parametrize(
    "dtype, bands, flags",
    [("f4", 7, ""), ("u2", 5, ""), ("i1", 1, "--mask"), ("u4", 1, "--mask"), ("i8", 1, "--mask")],
)
def test_bands_and_wide_labels_pass_through(sh, dtype, bands, flags):
    image = np.random.default_rng(0).integers(-(2**62), 2**62, (10, 14, bands)).astype(dtype)
    np.save("a.npy", image)
    sh(f"""warpix tile --size 6x6 --overlap 2 {flags} a.npy -o tiles/ --json >tiles.jsonl
           warpix untile --each tiles.jsonl {flags} tiles/ -o whole.npy
           warpix resize --size 14x14 --fit pad {flags} a.npy then crop --size 8x8 then pack --layout nchw -o b.npy""")
    assert np.load("whole.npy").dtype == dtype and np.load("whole.npy").tobytes() == image.tobytes()
    assert np.load("b.npy").dtype == dtype
    assert np.array_equal(np.load("b.npy")[0], image[1:9, 3:11].transpose(2, 0, 1))


def test_no_data_pads_tiles_and_is_packed_as_nan(sh):
    heights = np.full((4, 5), 100, "f4")
    heights[1, 3] = -9999
    tifffile.imwrite("a.tif", heights, extratags=[(42113, "s", 0, "-9999", True)])
    sh("""warpix tile --size 4x4 --edge pad a.tif then pack --mean 90 -o tiles.npy
          warpix tile --size 4x4 a.tif -o tiles/ --json >tiles.jsonl
          warpix untile --each tiles.jsonl tiles/ -o b.tif""")
    expected = np.pad(np.where(heights < 0, np.nan, 10), ((0, 0), (0, 3)), constant_values=np.nan)
    assert np.array_equal(np.hstack(np.load("tiles.npy")[..., 0]), expected, equal_nan=True)
    assert np.array_equal(tifffile.imread("b.tif"), heights)
