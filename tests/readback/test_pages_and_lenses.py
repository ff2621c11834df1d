"""transform --quad, rotate -a auto and undistort, beside OpenCV."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from results import read, records

DATA = Path(__file__).parents[2] / "data"
SCENE = cv2.imread(str(DATA / "samples/scene.png"))
SMOOTH = cv2.GaussianBlur(SCENE, (0, 0), 1)
CAMERA = np.array([[330, 0, 203.5], [0, 328, 146.25], [0, 0, 1]])
BARREL = [-0.28, 0.09, 0.001, -0.002, -0.01]
LENSES = [BARREL, [0.2, 0.05, -0.003, 0.001, 0], [0.9, 0.1, 0.001, 0, 0.01, 1.2, 0.3, 0.02] + [0] * 6]


def public(name):
    if "WARPIX_TEST_DATA" not in os.environ:
        pytest.skip("WARPIX_TEST_DATA is not set")
    return Path(os.environ["WARPIX_TEST_DATA"]) / name


@pytest.mark.parametrize(
    "corners",
    [
        [62, 31, 350, 48, 371, 280, 35, 262],
        [350, 48, 371, 280, 35, 262, 62, 31],
        # A road, whose horizon lies below the image's centre.
        [180, 220, 220, 220, 380, 290, 20, 290],
    ],
)
def test_a_quad_is_opencvs_perspective_warp(sh, corners):
    cv2.imwrite("a.png", SMOOTH)
    quad = ",".join(map(str, corners))
    (record,) = records(sh(f"warpix transform --quad {quad} --size 200x150 a.png --json -o b.png"))
    ends = [[0, 0], [199, 0], [199, 149], [0, 149]]
    matrix = cv2.getPerspectiveTransform(np.float32(corners).reshape(4, 2), np.float32(ends))
    assert record["matrix"] == pytest.approx(matrix.ravel(), rel=1e-6, abs=1e-9)
    assert cv2.absdiff(read("b.png"), cv2.warpPerspective(SMOOTH, matrix, (200, 150))).max() <= 2

    Path("moves.jsonl").write_text(json.dumps(record))
    Path("a.csv").write_text(f"x,y\n{corners[4]},{corners[5]}\n")
    sh("warpix transform --each moves.jsonl a.png -o c.png; cmp b.png c.png")
    sh("warpix labels --each moves.jsonl a.csv -o moved/")
    assert np.loadtxt("moved/a.csv", delimiter=",", skiprows=1) == pytest.approx(ends[2], abs=1e-3)


def test_an_upright_quad_is_a_crop_and_a_crossed_one_is_refused(sh):
    cv2.imwrite("a.png", SCENE)
    sh("warpix transform --quad 10,20,109,20,109,69,10,69 a.png -o b.png")
    assert np.array_equal(read("b.png"), SCENE[20:70, 10:110])
    assert "bottom right" in sh("warpix transform --quad 10,20,109,20,10,69,109,69 a.png -o b.png", 2).stderr
    assert "outside" in sh("warpix transform --quad 10,20,1090,20,1090,690,10,690 a.png -o b.png").stderr
    assert "8 numbers" in sh("warpix transform --quad 1,2,3,4 a.png -o b.png", 2).stderr


def skewed_page(rng, degrees):
    """Columns of words, turned counter-clockwise, under uneven light and noise."""
    page = np.full((1500, 1100), 235, "u1")
    columns, pitch = rng.integers(1, 3), rng.integers(22, 50)
    for column in range(columns):
        for y in range(200 + rng.integers(pitch), rng.integers(600, 1300), pitch):
            letters = rng.choice(list("etaoinshrdlupgyTM    "), rng.integers(1000, 1400) // columns // pitch)
            place = (150 + 420 * column, y)
            cv2.putText(
                page, "".join(letters), place, cv2.FONT_HERSHEY_SIMPLEX, pitch / 40, 30, 1, cv2.LINE_AA
            )
    turn = cv2.getRotationMatrix2D((550, 750), degrees, 1)
    page = cv2.warpAffine(page, turn, (1100, 1500), flags=cv2.INTER_CUBIC, borderValue=235)
    return (page * np.linspace(0.6, 1, 1100) + rng.normal(0, 3, page.shape)).clip(0, 255).astype("u1")


def test_skews_are_found_within_a_tenth_of_a_degree(sh):
    rng = np.random.default_rng(7)
    skews = [0, 0.15, -0.3, 44, -44.5, *rng.uniform(-8, 8, 5), *rng.uniform(-40, 40, 4)]
    os.mkdir("in")
    for number, skew in enumerate(skews):
        page = skewed_page(rng, skew)
        cv2.imwrite(f"in/{number:02}.jpg", np.rot90(page) if number == 6 else page)
    found = records(sh("warpix rotate -a auto in --json -o out/"))
    assert [-record["angle"] for record in found] == pytest.approx(skews, abs=0.1)
    sh(f"warpix rotate -a {found[5]['angle']} in/05.jpg -o a.jpg; cmp a.jpg out/05.jpg")
    again = records(sh("warpix rotate -a auto in --json -o out/ --resume"))
    assert [(one["status"], one["matrix"]) for one in again] == [("skipped", one["matrix"]) for one in found]


def test_public_scans_are_levelled(sh):
    found = records(sh(f"warpix rotate -a auto {public('scenes/scans')} --json -o out/"))
    assert [record["angle"] for record in found] == pytest.approx([-6, 3, 3], abs=0.7)
    assert [
        record["angle"] for record in records(sh("warpix rotate -a auto out --json -o again/"))
    ] == pytest.approx([0] * 3, abs=0.1)


def test_what_has_no_lines_has_no_model(sh):
    rng = np.random.default_rng(8)
    blobs = cv2.GaussianBlur(rng.normal(128, 400, (500, 700)), (0, 0), 3)
    specks = np.where(rng.random((900, 700)) < 1e-5, 0, 240)
    pictures = [
        np.full((900, 700), 255),
        rng.normal(230, 3, (900, 700)),
        rng.uniform(0, 255, (300, 900)),
        blobs,
        specks,
        np.zeros((1, 1)),
    ]
    os.mkdir("in")
    for number, picture in enumerate(pictures):
        cv2.imwrite(f"in/{number}.jpg", picture.clip(0, 255).astype("u1"))
    found = records(sh("warpix rotate -a auto in --json -o out/", 1))
    assert [record["status"] for record in found] == ["no-model"] * len(pictures)
    assert not list(Path("out").glob("*"))


def test_each_page_has_its_angle_and_a_blank_one_stays(sh):
    rng = np.random.default_rng(9)
    blank = np.full((1500, 1100), 230, "u1")
    tifffile.imwrite("a.tif", [skewed_page(rng, 2), blank, skewed_page(rng, -3)], photometric="minisblack")
    (record,) = records(sh("warpix rotate -a auto --canvas same a.tif --json -o b.tif"))
    assert record["page_angle"] == pytest.approx([-2, 0, 3], abs=0.1) and "page 2" in record["warning"]
    assert len(record["page_matrices"]) == 3 and np.array_equal(tifffile.imread("b.tif")[1], blank)
    tifffile.imwrite("blank.tif", [blank, blank], photometric="minisblack")
    assert "output" not in records(sh("warpix rotate -a auto blank.tif --json -o c.tif", 1))[0]
    assert not os.path.exists("c.tif")
    assert "last step" in sh("warpix rotate -a auto a.tif then sobel -o c.tif", 2).stderr


def calibrate(path, lens, **more):
    storage = cv2.FileStorage(path, cv2.FILE_STORAGE_WRITE)
    entries = {"camera_matrix": CAMERA, "distortion_coefficients": np.array(lens, float)}
    for name, value in ({"image_width": 400, "image_height": 300} | entries | more).items():
        if value is not None:
            storage.write(name, value)
    storage.release()


@pytest.mark.parametrize(("lens", "path"), list(zip(LENSES, ["c.yml", "c.xml", "c.json"], strict=True)))
@pytest.mark.parametrize("canvas", ["same", "fit", "inner"])
def test_undistort_is_opencvs(sh, lens, path, canvas):
    calibrate(path, lens)
    cv2.imwrite("a.png", SCENE)
    (record,) = records(
        sh(f"warpix undistort --camera {path} --canvas {canvas} a.png --strict --json -o b.png")
    )
    camera, size = np.reshape(record["camera_matrix"], (3, 3)), record["output_size"]
    assert "matrix" not in record and (camera[:, :2] == CAMERA[:, :2]).all()
    x, y = cv2.initUndistortRectifyMap(CAMERA, np.array(lens), None, camera, size, cv2.CV_32FC1)
    assert cv2.absdiff(read("b.png"), cv2.remap(SCENE, x, y, cv2.INTER_LINEAR)).max() <= 1
    inside = (x >= -0.01) & (x <= 399.01) & (y >= -0.01) & (y <= 299.01)
    if canvas == "same":
        cv2.imwrite("a.png", SMOOTH)
        sh(f"warpix undistort --camera {path} a.png -o b.png")
        assert cv2.absdiff(read("b.png"), cv2.undistort(SMOOTH, CAMERA, np.array(lens)))[inside].max() <= 2
    elif canvas == "inner":
        assert inside.all() and min(x.min(), y.min(), 399 - x.max(), 299 - y.max()) < 1.5
    else:
        for corner in (0, 0), (399, 0), (0, 299), (399, 299), (200, 0), (0, 150):
            assert np.hypot(x - corner[0], y - corner[1]).min() < 1


def test_calibrations_are_read_as_ros_and_scripts_save_them(sh):
    calibrate("c.yml", BARREL)
    Path("ros.yaml").write_text(
        f"image_width: 400\nimage_height: 300\ncamera_name: front\n"
        f"camera_matrix:\n  rows: 3\n  cols: 3\n  data: {CAMERA.ravel().tolist()}\ndistortion_model: plumb_bob\n"
        f"distortion_coefficients:\n  rows: 1\n  cols: 5\n  data: {BARREL}\n"
    )
    Path("lists.json").write_text(json.dumps({"mtx": CAMERA.tolist(), "dist": [BARREL]}, indent=2), "utf-16")
    cv2.imwrite("a.png", SCENE)
    sh("warpix undistort --camera c.yml a.png -o b.png")
    sh("warpix undistort --camera ros.yaml a.png --strict -o c.png; cmp b.png c.png")
    assert "image_width" in sh("warpix undistort --camera lists.json a.png -o c.png; cmp b.png c.png").stderr
    assert (
        "for about"
        in sh("warpix resize --scale 2 a.png then undistort --camera lists.json -o c.png", 3).stderr
    )
    assert (
        "for 400x300"
        in sh("warpix resize --scale 0.9 a.png then undistort --camera c.yml -o c.png", 3).stderr
    )


@pytest.mark.parametrize(
    ("lens", "more", "cause"),
    [
        (BARREL[:4], {"fisheye_model": 1}, "fisheye"),
        (BARREL[:4], {"distortion_model": "equidistant"}, "equidistant"),
        (BARREL[:4], {"camera_model": "OPENCV_FISHEYE"}, "fisheye"),
        ([0.01] * 12, {}, "thin prism"),
        (BARREL[:3], {}, "3 numbers"),
        (BARREL, {"camera_matrix": CAMERA.T.copy()}, "row by row"),
        (BARREL, {"camera_matrix": None}, "no camera_matrix"),
        (BARREL, {"K": 2 * CAMERA}, "twice"),
    ],
)
def test_other_calibrations_are_refused(sh, lens, more, cause):
    calibrate("c.yml", lens, **more)
    message = sh(f"warpix undistort --camera c.yml {DATA}/samples/scene.png -o b.png", 2).stderr
    assert "c.yml" in message and cause in message


def test_a_chain_carries_the_camera_and_moves_no_labels(sh):
    calibrate("c.yml", BARREL)
    cv2.imwrite("a.png", SCENE)
    done = sh("warpix undistort --camera c.yml a.png then crop --box 10,20,100,100 --json -o b.png")
    assert records(done)[0]["camera_matrix"] == [330, 0, 193.5, 0, 328, 126.25, 0, 0, 1]
    Path("moves.jsonl").write_text(done.stdout)
    assert "matrix" in sh("! warpix transform --each moves.jsonl a.png -o c.png").stderr


@pytest.mark.parametrize("canvas", ["same", "fit"])
def test_a_pole_that_a_zero_cancels_is_no_fold(sh, canvas):
    """As cv2.calibrateCamera fits the rational model to a mild lens."""
    lens = [
        -54.925463855,
        750.165254583,
        0.00134,
        -0.00111,
        111.674573526,
        -54.671539795,
        736.215715321,
        303.270615744,
    ]
    calibrate("c.yml", lens)
    cv2.imwrite("a.png", np.full((300, 400), 200, "u1"))
    sh(f"warpix undistort --camera c.yml --canvas {canvas} --strict a.png -o b.png")
    assert (read("b.png") == 200).sum() > 0.99 * 300 * 400


def test_lists_may_stand_as_pyyaml_writes_them_and_json_may_hold_null(sh):
    rows = "".join("- - " + "\n  - ".join(map(str, row)) + "\n" for row in CAMERA)
    Path("c.yaml").write_text(
        f"camera_matrix:\n{rows}d:\n" + "".join(f"- {k}\n" for k in BARREL) + "height: 300\nwidth: 400\n"
    )
    Path("c.json").write_text(json.dumps({"name": None, "K": CAMERA.tolist(), "D": BARREL, "xi": None}))
    cv2.imwrite("a.png", SCENE)
    sh(f"warpix undistort --camera {DATA}/camera.yml a.png -o b.png")
    sh("for c in c.yaml c.json; do warpix undistort --camera $c a.png -o c.png; cmp b.png c.png; done")


def test_a_fax_is_turned_as_on_paper_and_ink_may_be_alpha(sh):
    page = skewed_page(np.random.default_rng(10), 3.3)
    fax = cv2.resize(page, None, fx=1, fy=0.5, interpolation=cv2.INTER_AREA)
    tifffile.imwrite("a.tif", fax, resolution=(200, 100), resolutionunit="INCH")
    cv2.imwrite("b.png", np.dstack([0 * page] * 3 + [255 - page]))
    found = records(sh("warpix rotate -a auto a.tif b.png --json -o out/"))
    assert [record["angle"] for record in found] == pytest.approx([-3.3, -3.3], abs=0.1)
    assert found[0]["matrix"][1] == pytest.approx(-4 * found[0]["matrix"][3])


def test_no_ghost_shows_where_the_model_folds_back(sh):
    calibrate("c.yml", [-1, 0, 0, 0, 0])
    cv2.imwrite("a.png", np.full((300, 400), 200, "u1"))
    assert "folds back" in sh("warpix undistort --camera c.yml a.png -o b.png").stderr
    assert (read("b.png")[0, 0], read("b.png")[150, 200]) == (0, 200)
