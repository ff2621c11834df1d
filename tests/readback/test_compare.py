"""`compare` on bands, no-data and converted channels, and its warnings and limits."""

import json
import os
import pathlib
import shutil
import zipfile

import numpy as np
import pytest
import tifffile
from PIL import Image


def compared(sh, words, code):
    return json.loads(sh(f"warpix compare --json {words}", code).stdout)


def noise(*shape):
    return np.random.default_rng(1).integers(1, 200, shape, np.uint8)


def test_ignoring_everything_is_a_warning(sh):
    Image.fromarray(noise(8, 8)).save("a.png")
    Image.new("L", (8, 8)).save("b.png")
    for other in ("a.png", "b.png"):
        assert (
            "covers the whole" in sh(f"warpix compare a.png {other} --ignore 0,0,8,4 --ignore 0,4,9,9").stderr
        )
        sh(f"warpix compare a.png {other} --ignore 0,0,8,8 --strict", 3)
    assert "warning" not in compared(sh, "a.png b.png --ignore 0,0,8,7", 1)


def test_channels_are_converted_first(sh):
    grey = Image.fromarray(noise(8, 8))
    for mode in ("L", "RGB", "RGBA"):
        grey.convert(mode).save(f"{mode}.png")
    sh("warpix compare L.png RGB.png", 1)
    for channels in ("grey", "Gray", "rgb", "rgba"):
        sh(
            f"warpix compare L.png RGBA.png --channels {channels}; warpix compare RGB.png L.png --channels {channels}"
        )
    Image.new("RGB", (8, 8), (255, 0, 0)).save("red.png")
    Image.new("L", (8, 8), 70).save("dark.png")
    assert compared(sh, "red.png dark.png --channels grey", 1)["max_difference"] == 6
    Image.new("RGBA", (8, 8)).save("clear.png")
    assert "--background" in sh("warpix compare red.png clear.png --channels rgb", 3).stderr
    sh("warpix compare red.png clear.png --channels rgb --background 255,0,0")


@pytest.mark.parametrize("bands", [2, 4, 7])
def test_every_band_is_compared(sh, bands):
    golden = noise(16, 20, bands).astype(np.float32) / 256
    actual = golden.copy()
    actual[3, 5, [0, -1]] += 2
    actual[9, 6, -1] -= 1
    np.save("a.npy", golden)
    np.save("b.npy", actual)
    tifffile.imwrite("a.tif", golden, photometric="minisblack", planarconfig="contig")
    for side in ("a.npy", "a.tif"):
        record = compared(sh, f"{side} b.npy --diff d.png --html r.html", 1)
        assert (record["differing"], record["max_difference"], record["box"]) == (2, 2, [5, 3, 2, 7])
        assert record["psnr"] == pytest.approx(10 * np.log10(golden.size / 9))
        assert np.argwhere((np.array(Image.open("d.png")) == (230, 0, 0)).all(2)).tolist() == [[3, 5], [9, 6]]
        assert pathlib.Path("r.html").read_text().count("<img ") == 3


def save_heights(name, samples, no_data):
    tifffile.imwrite(name, samples, extratags=[(42113, "s", 0, str(no_data), True)])


def test_a_gap_equals_only_a_gap(sh):
    heights = np.full((4, 4), 100, np.float32)
    heights[:2] = -9999
    save_heights("a.tif", heights, -9999)
    save_heights("nan.tif", np.where(heights < 0, np.nan, heights), "nan")
    assert "no-data is NaN where the golden's is -9999" in compared(sh, "a.tif nan.tif", 0)["warning"]
    heights[3, 3] = 101
    save_heights("b.tif", heights, -9999)
    record = compared(sh, "a.tif b.tif", 1)
    assert "1 of 8 pixels" in record["message"]
    assert record["psnr"] == pytest.approx(10 * np.log10(8))
    heights[0, 0] = -9998
    save_heights("b.tif", heights, -9999)
    assert compared(sh, "a.tif b.tif --tolerance 5", 1)["box"] == [0, 0, 1, 1]


def test_warnings_of_reading_reach_the_records(sh):
    picture = Image.fromarray(noise(24, 24)).resize((96, 96))
    picture.save("whole.jpg")
    pathlib.Path("open.jpg").write_bytes(pathlib.Path("whole.jpg").read_bytes()[:-2])
    assert compared(sh, "open.jpg whole.jpg", 0)["warning"].startswith("golden open.jpg: ")
    assert not compared(sh, "whole.jpg open.jpg", 0)["warning"].startswith("golden")
    for command in (
        "match -r",
        "homography -r",
        "align -o out.png --json -r",
        "corners --region",
        "features --region",
    ):
        assert " open.jpg: " in json.loads(sh(f"warpix {command} open.jpg whole.jpg").stdout)["warning"]
        sh(f"warpix {command} open.jpg whole.jpg --strict", 2)


def test_wide_integers_are_not_said_to_be_rounded(sh):
    ids = np.full((4, 4), 2**40 + 1)
    np.save("a.npy", ids)
    np.save("b.npy", ids + np.eye(4, dtype=int))
    assert compared(sh, "a.npy b.npy --strict", 1)["differing"] == 4


def test_an_archive_that_inflates_too_far_is_refused_from_its_headers(sh):
    np.savez("a.npz", descriptors=np.zeros(4, np.uint8))
    with (
        zipfile.ZipFile("b.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("descriptors.npy", "w") as member,
    ):
        np.save(member, np.zeros(257 << 20, np.uint8))
    for command in ("compare a.npz b.npz", "match -r b.npz a.npz"):
        assert "inflates to 257 MiB, over the limit of 256 MiB" in sh(f"warpix {command}", 3).stderr
    assert "(269484032,)" in sh("warpix compare a.npz b.npz --memory 4G", 1).stdout


def test_a_full_page_lists_failures_without_pictures(sh):
    os.mkdir("golden")
    os.mkdir("actual")
    Image.fromarray(noise(64, 64, 4)).save("a.tif")
    Image.fromarray(noise(64, 64, 4)[::-1]).save("b.tif")
    for number in range(1400):
        shutil.copy("a.tif", f"golden/{number:04}.tif")
        shutil.copy("b.tif", f"actual/{number:04}.tif")
    sh("warpix compare golden actual --html r.html", 1)
    page = pathlib.Path("r.html").read_text()
    shown, listed = page.split("Without pictures")
    assert 56 << 20 < len(page) < 57 << 20
    assert page.count("<article") == 1400
    assert shown.count("<img ") == 3 * shown.count("<article")
    assert "<img " not in listed
