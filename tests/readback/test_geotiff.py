"""A GeoTIFF's place on the map, as GDAL reads it."""

import json

import numpy as np
import pytest
import rasterio
import tifffile
from rasterio.control import GroundControlPoint
from rasterio.transform import Affine

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

NORTH_UP = Affine(10, 0, 500000, 0, -10, 4000000)
KEYS = (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633))
MAPS = [
    "resize --scale 0.5",
    "resize --size 5x9",
    "rotate -a 90",
    "rotate -a 17",
    "transform --flip v --shift 2,1",
]


def write_map(raster="Area", **place):
    with rasterio.open("a.tif", "w", "GTiff", 12, 8, 1, crs="EPSG:32633", dtype="uint16", **place) as file:
        file.update_tags(AREA_OR_POINT=raster)
        file.write(np.ones((1, 8, 12), np.uint16))


def write_tags(*tags, **options):
    tifffile.imwrite(
        "a.tif", np.arange(96, dtype=np.uint8).reshape(8, 12), extratags=[KEYS, *tags], **options
    )


def run(sh, step):
    """The map that was applied, in GDAL's raster coordinates, which start at the first pixel's corner."""
    matrix = json.loads(sh(f"warpix {step} --strict a.tif -o b.tif --json").stdout)["matrix"]
    return Affine.translation(0.5, 0.5) @ Affine(*matrix[:6]) @ Affine.translation(-0.5, -0.5)


def test_half_the_pixels_are_twice_as_large(sh):
    write_tags((33550, "d", 3, (10, 10, 0)), (33922, "d", 6, (0, 0, 0, 500000, 4000000, 0)), byteorder=">")
    run(sh, "resize --scale 0.5")
    with tifffile.TiffFile("b.tif") as file:
        assert file.pages[0].tags[33550].value == (20, 20, 0)
        assert file.pages[0].tags[33922].value == (0, 0, 0, 500000, 4000000, 0)


@pytest.mark.parametrize("step", MAPS)
@pytest.mark.parametrize("raster", ["Area", "Point"])
@pytest.mark.parametrize("transform", [NORTH_UP, NORTH_UP @ Affine.rotation(30)])
def test_every_point_keeps_its_place(sh, transform, raster, step):
    write_map(raster, transform=transform)
    moved = run(sh, step)
    with rasterio.open("b.tif") as file:
        assert (file.transform @ moved).almost_equals(transform, 1e-6)
        assert (file.crs.to_epsg(), file.tags()["AREA_OR_POINT"]) == (32633, raster)


@pytest.mark.parametrize("north", [7, -7])
def test_a_tie_point_may_be_anywhere_and_a_scale_of_any_sign(sh, north):
    write_tags((33550, "d", 3, (5, north, 0)), (33922, "d", 6, (3, 2, 0, 500000, 4000000, 0)))
    moved = run(sh, "rotate -a 90")
    with rasterio.open("a.tif") as before, rasterio.open("b.tif") as after:
        assert (after.transform @ moved).almost_equals(before.transform, 1e-6)


@pytest.mark.parametrize("raster", ["Area", "Point"])
def test_control_points_move(sh, raster):
    write_map(
        raster, gcps=[GroundControlPoint(r, c, 50 * c, r * r) for r, c in ((0, 0), (7, 1), (2, 11), (8, 9))]
    )
    moved = run(sh, "transform --scale 0.5 --shear 10")
    with rasterio.open("a.tif") as before, rasterio.open("b.tif") as after:
        for old, new in zip(before.gcps[0], after.gcps[0], strict=True):
            assert (new.col, new.row, new.x, new.y) == pytest.approx(
                (*(moved @ (old.col, old.row)), old.x, old.y)
            )


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_place_follows_the_turn_upright(sh, orientation):
    write_tags(
        (33550, "d", 3, (5, 7, 0)), (33922, "d", 6, (0, 0, 0, 900, 800, 0)), (274, "H", 1, orientation)
    )
    run(sh, "rotate -a 0")
    with rasterio.open("a.tif") as before, rasterio.open("b.tif") as after:
        for value in (0, 17, 95):
            places = [file.xy(*np.argwhere(file.read(1) == value)[0]) for file in (before, after)]
            assert places[1] == pytest.approx(places[0])


def test_what_cannot_follow_is_dropped_with_a_warning(sh):
    write_tags((33550, "d", 3, (5, 7, 0)), (33922, "d", 6, (0, 0, 0, 9, 8, 0)), (50844, "d", 92, (1,) * 92))
    for step, warning, tags in (
        ("rotate -a 0", "", {33550, 33922, 34735, 50844}),
        ("resize --scale 2", "RPC", {33550, 33922, 34735}),
        ("transform -m 1,0,0,0,1,0,0.01,0,1", "affine", set()),
        ("rotate -a 0 --strip gps", "", set()),
        ("rotate -a 0 --strip all", "", set()),
    ):
        found = json.loads(sh(f"warpix {step} a.tif -o b.tif --json").stdout).get("warning", "")
        assert warning in found
        assert bool(found) == bool(warning)
        with tifffile.TiffFile("b.tif") as file:
            assert {tag.code for tag in file.pages[0].tags if tag.code > 33000} == tags
    assert "place on the map" in sh("warpix rotate -a 0 a.tif -o b.png").stderr
    sh("warpix rotate -a 0 --strict --strip gps a.tif -o b.png")


def test_band_names_and_scales_stay_and_statistics_go(sh):
    write_map(transform=NORTH_UP)
    with rasterio.open("a.tif", "r+") as file:
        file.scales, file.offsets, file.units, file.descriptions = [0.5], [3], ["m"], ["a<b"]
        file.update_tags(1, STATISTICS_MEAN=1)
        file.update_tags(SITE="here")
    run(sh, "resize --scale 0.5")
    with rasterio.open("b.tif") as file:
        assert (file.scales, file.offsets, file.units, file.descriptions) == ((0.5,), (3,), ("m",), ("a<b",))
        assert (file.tags()["SITE"], file.tags(1)) == ("here", {})
    assert "scale and offset" in sh("warpix rotate -a 0 --depth 8 --strip gps a.tif -o b.tif").stderr
    with rasterio.open("b.tif") as file:
        assert (file.scales, file.descriptions, "SITE" in file.tags()) == ((1,), ("a<b",), False)
