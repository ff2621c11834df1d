"""OME, ImageJ and tifffile stacks, as tifffile reads them."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

CELLS = np.random.default_rng(1).integers(0, 4000, (3, 2, 16, 12), np.uint16)
SIZES = {"axes": "TCYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25}


def series_of(path):
    with tifffile.TiffFile(path) as file:
        return [(series.kind, series.axes, series.shape) for series in file.series]


def ome_of(path):
    return tifffile.xml2dict(tifffile.tiffcomment(path))["OME"]


def edit_description(path, old, new):
    text = tifffile.tiffcomment(path)
    assert old in text
    tifffile.tiffcomment(path, text.replace(old, new).encode())


@pytest.mark.parametrize(
    ("step", "shape", "sides", "dtype"),
    [
        ("resize --scale 0.5", (8, 6), (1, 0.5), "uint16"),
        ("rotate -a 90 --depth float", (12, 16), (0.25, 0.5), "float"),
        ("resize --size 6x16 --depth 8 --compression small", (16, 6), (1, 0.25), "uint8"),
    ],
)
def test_ome_keeps_its_axes_and_physical_size(sh, step, shape, sides, dtype):
    tifffile.imwrite(
        "a.ome.tif", CELLS, byteorder=">", metadata={**SIZES, "Channel": {"Name": ["a>b", "GFP"]}}
    )
    sh(f"warpix {step} --strict a.ome.tif -o b.ome.tif")
    assert series_of("b.ome.tif") == [("ome", "TCYX", (3, 2, *shape))]
    pixels = ome_of("b.ome.tif")["Image"]["Pixels"]
    assert (pixels["PhysicalSizeX"], pixels["PhysicalSizeY"], pixels["Type"]) == (*sides, dtype)
    assert [channel["Name"] for channel in pixels["Channel"]] == ["a>b", "GFP"]


def test_ome_follows_series_and_samples(sh):
    with tifffile.TiffWriter("a.ome.tif") as file:
        for _ in range(2):
            file.write(
                np.ones((5, 3, 6, 8), np.uint8),
                photometric="rgb",
                planarconfig="separate",
                metadata={"axes": "ZSYX"},
            )
    sh("warpix rotate --strict -a 90 a.ome.tif -o b.tif; warpix sobel --strict a.ome.tif -o c.tif")
    assert series_of("b.tif") == [("ome", "ZYXS", (5, 8, 6, 3))] * 2
    assert series_of("c.tif") == [("ome", "ZYX", (5, 6, 8))] * 2


def test_ome_that_names_its_own_file_survives_a_new_name(sh):
    tifffile.imwrite("a.ome.tif", CELLS, metadata=SIZES)
    own = f'><UUID FileName="a.ome.tif">{ome_of("a.ome.tif")["UUID"]}</UUID></TiffData>'
    edit_description("a.ome.tif", 'PlaneCount="6"/>', 'PlaneCount="6"' + own)
    sh("warpix rotate --strict -a 90 a.ome.tif -o b.ome.tif")
    assert "UUID" not in tifffile.tiffcomment("b.ome.tif")
    np.testing.assert_array_equal(tifffile.imread("b.ome.tif"), np.rot90(CELLS, axes=(2, 3)))


def test_ome_loses_what_cannot_stay_true_with_a_warning(sh):
    tifffile.imwrite(
        "a.ome.tif", CELLS, metadata={**SIZES, "Plane": {"PositionX": [4.0] * 6, "DeltaT": [2.0] * 6}}
    )
    assert (
        "Position"
        in sh("warpix resize --strict --scale 2 a.ome.tif -o b.tif; grep -ao Position b.tif").stdout
    )
    edit_description("a.ome.tif", "</Image>", '<ROIRef ID="ROI:0"/></Image><ROI ID="ROI:0"><Union/></ROI>')
    said = sh("warpix transform --shear 20 a.ome.tif -o b.tif").stderr
    for words, name in (("pixel size", "PhysicalSize"), ("stage positions", "Position"), ("regions", "ROI")):
        assert words in said
        assert name not in tifffile.tiffcomment("b.tif")
    assert ome_of("b.tif")["Image"]["Pixels"]["Plane"][5]["DeltaT"] == 2
    assert "axes and pixel size" in sh("warpix rotate -a 0 a.ome.tif -o b.npy").stderr

    edit_description("a.ome.tif", 'SizeT="3"', 'SizeT="6"')  # The other half is in another file.
    assert "OME metadata was dropped" in sh("warpix rotate -a 0 a.ome.tif -o b.tif").stderr
    sh("warpix rotate --strict --strip all -a 0 a.ome.tif -o c.tif")
    assert series_of("b.tif") == series_of("c.tif") == [("generic", "IYX", (6, 16, 12))]


def write_imagej(**more):
    metadata = {"axes": "ZCYX", "unit": "um", "spacing": 3, "min": 5, "max": 900, **more}
    tifffile.imwrite("a.tif", CELLS, imagej=True, byteorder=">", resolution=(2, 2), metadata=metadata)


def test_imagej_keeps_its_axes_labels_and_layout(sh):
    luts = [np.full((3, 256), value, np.uint8) for value in (1, 2)]
    write_imagej(Labels=list("abcdeµ"), LUTs=luts, Ranges=(1.0, 2.0, 3.0, 4.0), xorigin=2, yorigin=5)
    sh("warpix rotate --strict -a 90 a.tif -o b.tif")
    turned = np.rot90(CELLS, axes=(2, 3))
    with tifffile.TiffFile("b.tif") as file:
        np.testing.assert_array_equal(file.asarray(), turned)
        found = file.imagej_metadata
        # ImageJ itself reads all pages from the first one's offset.
        assert Path("b.tif").read_bytes()[file.pages[0].dataoffsets[0] :].startswith(turned.tobytes())
    assert (found["Labels"], found["Ranges"], found["max"]) == (list("abcdeµ"), (1, 2, 3, 4), 900)
    assert (found["xorigin"], found["yorigin"]) == (5, 10)
    np.testing.assert_array_equal(found["LUTs"], luts)
    sh("warpix rotate -a -90 b.tif -o c.tif --compression small; warpix compare a.tif c.tif")
    assert series_of("c.tif") == [("imagej", "ZCYX", CELLS.shape)]


def test_imagej_pixels_grow_and_its_overlays_go(sh):
    write_imagej(Overlays=b"Iout")
    assert "overlays" in sh("warpix resize --scale 0.5 --depth 8 a.tif -o b.tif").stderr
    with tifffile.TiffFile("b.tif") as file:
        assert file.pages[0].resolution == (1, 1)
        assert (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == ("um", 3)
        assert not {"Overlays", "min", "max"} & set(file.imagej_metadata)
    assert "pixel size" in sh("warpix transform --shear 20 a.tif -o b.tif").stderr
    assert "unit" not in tifffile.tiffcomment("b.tif")


def test_a_projection_keeps_the_pixel_size_only(sh):
    write_imagej()
    tifffile.imwrite("a.ome.tif", CELLS, metadata=SIZES)
    sh("warpix stack --op max a.tif -o b.tif; warpix stack --op max a.ome.tif -o b.ome.tif")
    assert series_of("b.tif") + series_of("b.ome.tif") == [
        ("imagej", "YX", (16, 12)),
        ("ome", "YX", (16, 12)),
    ]
    assert "unit=um" in tifffile.tiffcomment("b.tif")
    assert ome_of("b.ome.tif")["Image"]["Pixels"]["PhysicalSizeY"] == 0.25


def test_tifffile_keeps_its_axes(sh):
    tifffile.imwrite("a.tif", CELLS, metadata={"axes": "TCYX"})
    sh("warpix resize --strict --scale 0.5 a.tif -o b.tif")
    assert series_of("b.tif") == [("shaped", "TCYX", (3, 2, 8, 6))]
