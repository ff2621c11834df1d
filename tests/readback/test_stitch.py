"""stitch on parts of generated scenes, whose places and levels are known."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

PLACES = [(0, 0), (150, 10), (10, 130), (160, 140)]
WIDTH, HEIGHT = 220, 190


def scene(seed=0, shape=(330, 380), channels=3):
    """Detail at every scale, from 0.1 to 0.7."""
    random = np.random.default_rng(seed)
    layers = [s * cv2.GaussianBlur(random.normal(size=(*shape, 1)), (0, 0), s) for s in (1.5, 3, 9)]
    grey = cv2.normalize(sum(layers), None, 0.1, 0.7, cv2.NORM_MINMAX)
    return (grey[..., None] * np.linspace(1, 0.8, channels)).astype(np.float32)


def parts_of(picture):
    return [picture[y : y + HEIGHT, x : x + WIDTH].copy() for x, y in PLACES]


def covered():
    mask = np.zeros((330, 380), bool)
    for x, y in PLACES:
        mask[y : y + HEIGHT, x : x + WIDTH] = True
    return mask


def save(parts):
    for number, part in enumerate(parts):
        np.save(f"{number}.npy", part)


def stitch(sh, flags, code=0):
    return [json.loads(line) for line in sh(f"warpix stitch --json {flags}", code).stdout.splitlines()]


def as_bytes(picture):
    return np.round(255 * picture).astype(np.uint8)


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.float32])
def test_keeps_the_depth_and_is_transparent_elsewhere(sh, kind):
    white = 1 if kind is np.float32 else np.iinfo(kind).max
    picture = (scene() * white).astype(kind)
    save(parts_of(picture))
    stitch(sh, "?.npy -o out.tif")
    expected = np.dstack([picture, np.full(picture.shape[:2], white, kind)]) * covered()[..., None]
    np.testing.assert_array_equal(tifffile.imread("out.tif"), expected, strict=True)


def test_bands_keep_their_values_and_gaps_are_nan(sh):
    picture = scene(channels=6) - 0.3
    save(parts_of(picture))
    stitch(sh, "?.npy -o out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), np.where(covered()[..., None], picture, np.nan))


@pytest.mark.parametrize(
    ("flags", "corner"),
    [
        ("-o out.jpg", [0, 0, 0]),
        ("--background white -o out.jpg", [255, 255, 255]),
        ("--fill '#0000ff' -o out.png", [255, 0, 0]),
        ("--channels grey -o out.png", 0),
    ],
)
def test_fills_what_no_image_covers(sh, flags, corner):
    save(parts_of(as_bytes(scene())))
    stitch(sh, f"?.npy {flags}")
    np.testing.assert_allclose(
        cv2.imread(flags.split()[-1], cv2.IMREAD_UNCHANGED)[0, -1], corner, atol=6, strict=False
    )


def test_evens_out_gains_and_vignetting_unless_told_not_to(sh):
    picture = scene()
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    falloff = 1 - 0.3 * ((x - 109.5) ** 2 + (y - 94.5) ** 2) / (110**2 + 95**2)
    gains = np.array([(1, 1, 1), (1.3, 1.2, 1.1), (0.7, 0.7, 0.8), (0.9, 1, 1.1)])
    parts = [
        (part * falloff[..., None] * gain).astype(np.float32) for part, gain in zip(parts_of(picture), gains)
    ]
    save(parts)
    records = stitch(sh, "?.npy -r 0.npy --fill 0 -o out.npy")
    np.testing.assert_allclose([record["gains"] for record in records], 1 / gains, rtol=0.01)
    np.testing.assert_allclose(np.load("out.npy")[covered()], picture[covered()], rtol=0.03)
    stitch(sh, "?.npy -r 0.npy --fill 0 --keep-levels -o out.npy")
    np.testing.assert_array_equal(np.load("out.npy")[:50, :50], parts[0][:50, :50])


def test_gains_do_not_clip(sh):
    picture = scene(channels=1) * np.linspace(0.5, 3, 380)[:, None]
    save([as_bytes(0.95 * part / part.max()) for part in parts_of(picture)])
    stitch(sh, "?.npy --fill 0 -o out.npy")
    assert np.mean(np.load("out.npy") == 255) < 0.005


def test_records_map_the_files_also_after_a_chain(sh):
    picture = as_bytes(scene())
    parts = parts_of(picture)
    parts[1] = np.rot90(parts[1])
    save(parts)
    sh("warpix resize --scale 1.5 ?.npy then stitch -r 0.npy --json -o out.png >records.json")
    record = json.loads(Path("records.json").read_text().splitlines()[1])
    assert (record["model"], record["anchor"], record["size"]) == ("similarity", "0.npy", [HEIGHT, WIDTH])
    corners = cv2.perspectiveTransform(
        np.float64([[(0, 0), (189, 219)]]), np.reshape(record["matrix"], (3, 3))
    )
    np.testing.assert_allclose(corners[0], 1.5 * np.array([(369, 10), (150, 199)]) + 0.25, atol=0.2)


def test_bad_inputs_fail_alone(sh):
    picture = as_bytes(scene())
    save(parts_of(picture))
    Path("4.npy").write_text("no image")
    np.save("5.npy", picture.astype(np.uint16))
    np.save("6.npy", picture[..., 0])
    np.save("7.npy", np.stack([picture, picture]))
    np.save("8.npy", picture[:1, :1])
    np.save("9.npy", np.zeros((HEIGHT, WIDTH, 3), np.uint8))
    records = stitch(sh, "?.npy --fill 0 -o out.npy", 3)
    assert [record["status"] for record in records] == 4 * ["ok"] + 4 * ["error"] + 2 * ["no-model"]
    assert "16-bit" in records[5]["message"]
    assert "2 pages" in records[7]["message"]
    np.testing.assert_array_equal(np.load("out.npy"), picture * covered()[..., None])
    sh("warpix stitch ?.npy --fail-fast -o none.png", 3)
    sh("warpix stitch [0-3].npy -r 4.npy -o none.png", 3)
    sh("warpix stitch [0-3].npy --max-pixels 100000 -o none.png", 3)
    sh("warpix stitch [0-3].npy --dry-run -o none.png")
    assert not Path("none.png").exists()


@pytest.mark.parametrize("copies", [1, 2])
def test_one_image_or_its_copies_give_that_image(sh, copies):
    picture = as_bytes(scene())
    save([picture] * copies)
    stitch(sh, "?.npy --fill 0 -o out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), picture)


def test_the_anchor_chooses_the_group(sh):
    save(parts_of(as_bytes(scene()))[:3] + parts_of(as_bytes(scene(1)))[:2])
    for flags, placed in (("", [0, 1, 2]), ("-r 4.npy", [3, 4])):
        records = stitch(sh, f"?.npy {flags} -o out.png", 1)
        assert [i for i, record in enumerate(records) if record["status"] == "ok"] == placed


def with_logo(picture, x, y):
    logo = np.kron(np.random.default_rng(7).integers(0, 2, (12, 24, 1)), np.full((5, 5, 1), 255))
    picture = picture.copy()
    picture[y : y + 60, x : x + 120] = logo
    return picture


@pytest.mark.parametrize("step", [0, 15])
def test_a_logo_does_not_join_different_pictures(sh, step):
    save([with_logo(as_bytes(0.4 * scene(i)), 20 + step * i, 20 + step * i) for i in range(3)])
    assert [record["status"] for record in stitch(sh, "?.npy -o out.png", 1)] == 3 * ["no-model"]


def test_a_logo_does_not_join_blank_pictures(sh):
    y, x = np.mgrid[:330, :380, :1][:2]
    save([with_logo(as_bytes(0.5 + 0.3 * np.sin(along / 40)), 20, 20) for along in (x, y)])
    assert [record["status"] for record in stitch(sh, "?.npy -o out.png", 1)] == 2 * ["no-model"]


def test_a_logo_does_not_hide_the_overlap(sh):
    picture = as_bytes(scene(shape=(330, 560)))
    save([with_logo(picture[:, left : left + 380], 20, 20) for left in (0, 180)])
    assert stitch(sh, "?.npy -o out.png")[1]["matrix"] == [1, 0, 180, 0, 1, 0, 0, 0, 1]


def test_a_shore_between_things_that_change_is_joined_with_a_warning(sh):
    pictures = [as_bytes(scene(i, (400, 600))) for i in range(2)]
    pictures[1][140:260] = pictures[0][140:260]
    save([pictures[0][:, :500], pictures[1][:, 100:]])
    records = stitch(sh, "?.npy -o out.png")
    np.testing.assert_allclose(records[1]["matrix"], [1, 0, 100, 0, 1, 0, 0, 0, 1], atol=0.2)
    assert "does not match" in records[0]["warning"]


@pytest.mark.parametrize("count", [8, 12])
def test_a_view_too_wide_for_a_plane_is_refused(sh, count):
    wall = as_bytes(scene(shape=(240, 1257), channels=1))
    y, x = np.mgrid[-100:100, -130:130].astype(np.float32)
    across, along = 200 * np.arctan2(x, 200), 120 + 200 * y / np.hypot(x, 200)
    save(
        [
            cv2.remap(wall, across + 1257 * i / 12, along, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)
            for i in range(count)
        ]
    )
    assert "too wide for a plane" in sh("warpix stitch *.npy -o out.png", 3).stderr
    stitch(sh, "[0-2].npy -o out.png")


def test_a_mosaic_larger_than_memory_is_not_held(sh):
    """Nine tiles of 25 MB, and a mosaic of 150 MB."""
    small = scene(shape=(640, 640), channels=1)
    for number, (y, x) in enumerate(np.ndindex(3, 3)):
        part = cv2.resize(
            small[192 * y :, 192 * x :][:256, :256], None, fx=10, fy=10, interpolation=cv2.INTER_CUBIC
        )
        np.save(f"{number}.npy", part)
    command = "warpix stitch ?.npy --fill 0 --memory 100M --device cpu -o out.tif"
    # A child starts with the peak of the process that it was forked from, so a fresh Python runs it.
    measure = (
        "import os, resource, sys; assert not os.system(sys.argv[1]); print(resource.getrusage(-1).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", measure, command]))
    assert peak < 200_000
    assert tifffile.imread("out.tif").shape == (6400, 6400)


def test_warns_of_a_model_that_is_too_simple(sh):
    picture = as_bytes(scene(shape=(400, 600)))
    turned = cv2.warpAffine(
        picture, cv2.getRotationMatrix2D((300, 200), 1.2, 1), (600, 400), borderMode=cv2.BORDER_REFLECT
    )
    save([picture[:, :450], turned[:, 150:]])
    assert "--model" in stitch(sh, "?.npy --model shift -o out.png")[0]["warning"]
    sh("warpix stitch ?.npy --model shift --strict -o out.png", 3)
    assert "warning" not in stitch(sh, "?.npy -o out.png")[0]


def test_the_anchor_keeps_its_place_on_the_map(sh):
    for number, (part, (x, y)) in enumerate(zip(parts_of(as_bytes(scene())), PLACES)):
        tags = [(33550, "d", 3, (2, 2, 0)), (33922, "d", 6, (0, 0, 0, 1000 + 2 * x, 5000 - 2 * y, 0))]
        tifffile.imwrite(f"{number}.tif", part, extratags=tags)
    stitch(sh, "?.tif -r 3.tif -o out.tif")
    with tifffile.TiffFile("out.tif") as file:
        column, row, _, east, north, _ = file.pages[0].tags[33922].value
    assert (east - 2 * column, north + 2 * row) == (1000, 5000)
