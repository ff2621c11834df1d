import json
from pathlib import Path

import numpy as np
import pytest
import tifffile

SCENE = Path(__file__).resolve().parents[2] / "data/samples/scene.png"


@pytest.fixture
def small(sh):
    sh(f"mkdir in; warpix resize --width 160 '{SCENE}' -o in/a.png; warpix convert in/a.png -o b.jpg")
    return sh


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("rotate -a 5 --quality 80 in -o out/", "--quality"),
        ("rotate -a 5 --quality 80 b.jpg > out", "--quality"),
        ("rotate -a 5 --quality 80 in then sobel -o out.tar", "--quality"),
        ("sobel --subsampling 444 b.jpg -f webp -o out/", "--subsampling"),
        ("convert --compression small in -f jpg -o out/", "--compression"),
        ("rotate -a 5 --fill 9 --border wrap in -o out/", "--fill"),
        ("resize --size 9x9 --fill 9 in -o out/", "--fill"),
        ("crop --area 0.5:1 --border wrap in -o out/", "--border"),
        ("transform --shift 9,0 --canvas fit in -o out/", "--shift"),
        ("rotate -a 5 --seed 1 in -o out/", "--seed"),
        ("rotate -a 5 --interp cubic in then crop --size 9x9 --mask -o out/", "--interp"),
        ("convolve --box 3 --normalize in -o out/", "--normalize"),
        ("corners --threshold 9 in -o out/", "--threshold"),
        ("corners --resume in -o out.csv", "--resume"),
        ("stack --resume in -o out.png", "--resume"),
        ("convert --resume in -o out.tar", "--resume"),
        ("homography -r b.jpg --inlier-mask in -o out.csv", "--inlier-mask"),
        ("match -r b.jpg -k 2 --no-cross-check in -o out/", "--no-cross-check"),
    ],
)
def test_a_flag_without_effect_warns_and_is_wrong_usage_if_strict(small, line, flag):
    assert f"{flag} has no effect" in small(f"warpix {line} --strict", 2).stderr
    assert not [path for path in Path().glob("out*") if path.is_dir() or path.stat().st_size]
    assert small(f"warpix {line} -q").stderr.startswith(f"warpix: warning: {flag} has no effect ")


@pytest.mark.parametrize(
    "line",
    [
        "rotate -a 5 --quality 80 --compression small in b.jpg -o out/",
        "rotate -a 5 --quality 80 -o out/ < b.jpg",
        "rotate -a 5 --quality 80 -f JPEG in > out",
        "transform --flip h:0.5 --seed 1 --fill 9 in -o out/ --resume",
        "resize --size 9x9 --fit pad --fill 9 --mask --interp nearest in -o out/",
        "corners --method fast --threshold 9 in",
        "homography -r b.jpg --inlier-mask in -o out.csv --json",
    ],
)
def test_a_flag_with_an_effect_passes(small, line):
    assert small(f"warpix {line} --strict -q").stderr == ""


def test_a_long_run_prints_a_few_of_a_kind_and_counts_the_rest(small):
    small("mkdir cut; for i in {1..8}; do head -c -2 b.jpg > cut/$i.jpg; done")
    done = small("warpix convert cut -o out/ --json -q")
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert [record["status"] for record in records] == ["ok"] * 8
    text = records[7]["warning"]
    printed = [f"warpix: cut/{i}.jpg: warning: {text}" for i in range(1, 6)]
    assert done.stderr.splitlines() == [*printed, f"warpix: warning: 3 more like this: {text}"]
    assert "8 failed" in small("warpix convert cut -o strict/ --strict", 3).stderr
    assert not Path("strict").exists()


def test_a_last_channel_that_npy_would_give_back_as_another_thing(sh):
    tifffile.imwrite("bands.tif", np.ones((4, 4, 4), "u2"), photometric="rgb", extrasamples=["unspecified"])
    tifffile.imwrite(
        "alpha.tif", np.ones((4, 4, 2), "f4"), photometric="minisblack", extrasamples=["unassalpha"]
    )
    assert "--last-channel data" in sh("warpix convert bands.tif > a.npy").stderr
    assert "--last-channel alpha" in sh("warpix convert alpha.tif -o a.npy").stderr
    assert "cannot hold 2 bands" in sh("warpix convert a.npy --depth 8 -o a.png", 3).stderr
    sh("warpix convert a.npy --last-channel alpha --strict -o b.npy")


def test_maps_of_two_places_and_a_kernel_that_changes_units(sh):
    scale = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.1</Item></GDALMetadata>'
    for name, east in ("a", 0), ("b", 900):
        place = [(33550, "d", 3, (10, 10, 0)), (33922, "d", 6, (0, 0, 0, east, 0, 0)), (42112, "s", 0, scale)]
        tifffile.imwrite(f"{name}.tif", np.ones((4, 4), "f4"), extratags=place)
    assert "b.tif: warning: its place on the map" in sh("warpix stack a.tif b.tif -o c.tif").stderr
    sh("warpix stack a.tif a.tif -o c.tif --strict; warpix convolve --gaussian 1 a.tif -o c.tif --strict")
    assert b"SCALE" in Path("c.tif").read_bytes()
    assert "scale and offset" in sh("warpix convolve --kernel 1,2,1 a.tif -o c.tif").stderr
    assert b"SCALE" not in Path("c.tif").read_bytes()


def test_what_is_easy_to_mistake(small):
    assert "divide it" in small("warpix pack in --mean 124 --std 58 -o a.npy").stderr
    assert (
        "line 1" in small("printf 'a -b 5\\n0 1 2\\n1 0 1\\n' | warpix transform -m - in -o out/", 2).stderr
    )
    assert "EXR: 1" in small("touch in/b.exr; warpix convert in -o out/ -q").stderr


def test_a_depth_that_clips_measurements_warns(sh):
    tifffile.imwrite("heights.tif", np.array([[-5000, 4998]], np.int16))
    assert "run from -5000 to 4998" in sh("warpix convert heights.tif --depth 16 -o a.png").stderr
    np.save("overshoot.npy", np.array([[-0.2, 1.3, np.nan]], np.float32))
    sh("warpix convert --strict overshoot.npy --depth 8 -o a.png")
    sh("warpix adjust --strict --range -5000:5000 heights.tif --depth 8 -o a.png")


@pytest.mark.parametrize(
    "words",
    [
        "adjust --gamma 2 --depth 8 a.tif",
        "adjust --colormap turbo a.tif",
        "adjust --brightness 1.2 a.tif",
        "align -r a.tif b.tif --depth 8",
        "rotate -a auto --depth 8 lines.tif",
        "stack a.tif b.tif --depth 16",
        "stitch a.tif b.tif --depth 8",
    ],
)
def test_every_command_that_clips_measurements_warns(sh, words):
    texture = np.kron(np.random.default_rng(1).random((40, 50)), np.ones((6, 6))).astype(np.float32)
    lines = np.ones((300, 300), np.float32)
    lines[20:280:20, 30:270] = 0
    for white in (1, 500):
        for name, image in {"a": texture[:, :240], "b": texture[:, 60:], "lines": lines}.items():
            tifffile.imwrite(f"{name}.tif", image * white)
        assert ("values run from" in sh(f"warpix {words} -o out.tif").stderr) == (white != 1)


def test_adjusting_measurements_without_loss_does_not_warn(sh):
    tifffile.imwrite("heights.tif", np.array([[0, 900]], np.float32))
    sh("warpix adjust --strict --gamma 2 heights.tif -o a.tif")
    sh("warpix adjust --strict --brightness 0.001 heights.tif --depth 8 -o a.png")
