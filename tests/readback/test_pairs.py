"""--features auto and pixels, on pairs whose answers are known."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

METHODS = ("auto", "sift", "orb", "stars", "pixels")
DATA = Path(os.environ.get("WARPIX_TEST_DATA", "")).resolve()
needs_data = pytest.mark.skipif(not os.environ.get("WARPIX_TEST_DATA"), reason="no WARPIX_TEST_DATA")
CORNERS = np.array([(0, 0), (319, 0), (319, 239), (0, 239)])


def texture(seed, sigma=2, shape=(280, 360)):
    smooth = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), (0, 0), sigma)
    return (smooth - smooth.min()) / np.ptp(smooth)


def views(scene):
    """The second lies at (-7, -4) on the first."""
    return scene[20:260, 20:340], scene[16:256, 13:333]


def noisy(frames, noise, kind=np.uint8):
    rng = np.random.default_rng(0)
    return [(frame + rng.normal(0, noise, frame.shape)).round().astype(kind) for frame in frames]


def locate(sh, frames, flags="", code=0):
    for name, frame in zip("ab", frames, strict=True):
        tifffile.imwrite(f"{name}.tif", frame)
    return json.loads(sh(f"warpix homography -r a.tif b.tif {flags}", code).stdout)


def mapped(matrix, points):
    return cv2.perspectiveTransform(np.array([points], float), np.reshape(matrix, (3, 3)).astype(float))[0]


def distances(a, b):
    return np.linalg.norm(a - b, axis=1)


def assert_shift(record, within=0.1):
    assert distances(mapped(record["matrix"], CORNERS), CORNERS - (7, 4)).max() < within


def stamp(frame, kind):
    if kind == "date":
        cv2.putText(frame, "2024-05-17 14:32", (160, 225), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255, 1, cv2.LINE_AA)
    else:
        frame[180:228, 240:304] = 255 * (texture(9, 2, (48, 64)) > 0.5)
    return frame


@pytest.mark.parametrize("method", ["auto", "pixels"])
def test_one_stuck_pixel_hides_nothing(sh, method):
    frames = noisy(views(500 + 400 * texture(1)), 2, np.uint16)
    for frame in frames:
        frame[100, 100] = 65535
    assert_shift(locate(sh, frames, f"--features {method}"))


def test_fourteen_grey_levels_are_enough(sh):
    frames = noisy(views(20 + 14 * texture(2)), 0.3)
    assert "no features" in locate(sh, frames, "--features sift", 1)["message"]
    for flags, way in (("", "stretched"), ("--features pixels", "pixels")):
        record = locate(sh, frames, flags)
        assert record["found_by"] == way
        assert_shift(record)


@pytest.mark.parametrize("sigma", [12, 25])
def test_smooth_frames(sh, sigma):
    assert_shift(locate(sh, noisy(views(60 + 100 * texture(3, sigma)), 2)))


def test_auto_goes_on_to_pixels_where_noise_drowns_the_features(sh):
    record = locate(sh, noisy(views(100 + 40 * texture(3, 3)), 12))
    assert record["found_by"] == "pixels"
    assert_shift(record, 0.3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sigma", [0.1, 0.7, 1.5])
def test_hot_spots_are_never_the_answer_while_stars_move(sh, method, sigma):
    def spots(seed, count, width, shape):
        points = np.random.default_rng(seed).random(shape) < count / np.prod(shape)
        blurred = cv2.GaussianBlur(1.0 * points, (0, 0), width)
        return blurred / blurred.max()

    hot = 30000 * spots(1, 300, sigma, (240, 320))
    frames = noisy([1000 + 15000 * sky + hot for sky in views(spots(2, 60, 1.6, (280, 360)))], 20, np.uint16)
    may_refuse = "" if method in ("auto", "stars") else "|| [ $? = 1 ]"
    record = locate(sh, frames, f"--features {method} {may_refuse}")
    if record["status"] != "no-model":
        assert_shift(record, 0.3)


def test_a_textured_pair_keeps_the_record_of_sift(sh):
    frames = noisy(views(10 + 235 * texture(4)), 1)
    assert locate(sh, frames) == locate(sh, frames, "--features sift")


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_floats_may_have_any_range_and_gaps(sh, scale):
    frames = [(scale * (5 + view)).astype(np.float32) for view in views(texture(5, 4))]
    frames[0][50:90, 60:120] = np.nan
    frames[1][100, 100:103] = np.inf, -np.inf, np.nan
    for method in ("auto", "pixels"):
        assert_shift(locate(sh, frames, f"--features {method}"), 0.2)


def test_large_frames_are_searched_at_a_lower_resolution(sh):
    scene = cv2.resize(texture(6, 3), (2100, 1400), interpolation=cv2.INTER_CUBIC)
    frames = noisy([20 + 14 * scene[4:, 7:], 20 + 14 * scene[:-4, :-7]], 0.5)
    assert_shift(locate(sh, frames, "--features pixels"))


@pytest.mark.parametrize("method", ["auto", "pixels"])
@pytest.mark.parametrize("pattern", ["dust", "logo", "date"])
def test_the_scene_moves_behind_a_fixed_pattern(sh, method, pattern):
    frames = views(120 + 30 * texture(7, 3))
    if pattern == "dust":
        specks = cv2.GaussianBlur(1.0 * (np.random.default_rng(1).random((240, 320)) < 5e-4), (0, 0), 2)
        frames = noisy([frame * (1 - 8 * specks) for frame in frames], 1)
    else:
        frames = [stamp(frame, pattern) for frame in noisy(frames, 1)]
    assert_shift(locate(sh, frames, f"--features {method}"))


@pytest.mark.parametrize("contrast", [25, 120, 230])
@pytest.mark.parametrize("move", [2, 4, 7])
def test_a_homography_does_not_bend_to_meet_a_logo(sh, contrast, move):
    scene = 10 + contrast * texture(11, 4)
    frames = noisy([scene[move : move + 240, :320], scene[:240, :320]], 1)
    found = locate(sh, [stamp(frame, "logo") for frame in frames])["matrix"]
    assert distances(mapped(found, CORNERS), CORNERS - (0, move)).max() < 0.2


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["logo", "date"])
def test_a_shared_stamp_is_no_model(sh, method, kind):
    for contrast in (15, 220):
        frames = noisy([15 + contrast * texture(seed, 4, (240, 320)) for seed in (1, 2)], 1)
        record = locate(sh, [stamp(frame, kind) for frame in frames], f"--features {method}", 1)
        assert record["status"] == "no-model" and "found_by" not in record


@pytest.mark.parametrize("method", ["auto", "pixels"])
def test_hot_pixels_do_not_hold_back_a_small_shift(sh, method):
    scene = 500 + 200 * texture(8)
    hot = 20000 * (np.random.default_rng(1).random((240, 320)) < 0.004)
    frames = noisy([scene[1:241, 2:322] + hot, scene[:240, :320] + hot], 5, np.uint16)
    found = mapped(locate(sh, frames, f"--features {method}")["matrix"], CORNERS)
    assert distances(found, CORNERS - (2, 1)).max() < 0.1


@pytest.mark.parametrize("method", ["auto", "pixels"])
def test_one_object_on_a_blank_ground_is_no_logo(sh, method):
    y, x = np.mgrid[:280, :360]
    planet = np.clip(40 - np.hypot(x - 180, y - 140), 0, 1)
    frames = noisy(views(15 + planet * (40 + 180 * texture(10))), 2)
    assert_shift(locate(sh, frames, f"--features {method} --model shift"))


def disc(radius, rim, shape=(240, 320)):
    y, x = np.ogrid[: shape[0], : shape[1]]
    return (1 - np.tanh((np.hypot(x - shape[1] / 2, y - shape[0] / 2) - radius) / (2 * rim))) / 2


@pytest.mark.parametrize("method", ["auto", "pixels"])
@pytest.mark.parametrize(("rim", "ground"), [(0.1, 0), (2, 0), (1, 245)])
@pytest.mark.parametrize("move", [0, 1])
def test_a_round_field_around_different_pictures_is_no_model(sh, method, rim, ground, move):
    field = disc(110, rim)
    a, b = (ground + field * (100 + 30 * texture(seed, 8, field.shape) - ground) for seed in (1, 2))
    frames = noisy([5 + a, 5 + np.roll(b, move, 0)], 1)
    assert locate(sh, frames, f"--features {method}", 1)["status"] == "no-model"


@pytest.mark.parametrize(
    ("method", "contrast", "sigma"),
    [("auto", 20, 5), ("pixels", 20, 5), ("auto", 150, 2), ("sift", 150, 2), ("orb", 150, 2)],
)
@pytest.mark.parametrize("rim", [0.1, 2])
@pytest.mark.parametrize("move", [(0, 0), (3, 2), (7, 4)])
def test_the_scene_moves_behind_a_field_stop(sh, method, contrast, sigma, rim, move):
    scene = 90 + contrast * texture(3, sigma)
    seen = (scene[:240, :320], scene[move[1] :, move[0] :][:240, :320])
    record = locate(sh, noisy([5 + disc(110, rim) * view for view in seen], 1), f"--features {method}")
    assert distances(mapped(record["matrix"], CORNERS), CORNERS + move).max() < 0.2


@pytest.mark.parametrize("method", ["auto", "pixels"])
@pytest.mark.parametrize("contrast", [0, 10, 120])
@pytest.mark.parametrize("move", [(1, 0), (2, 1), (7, 4), (30, 12)])
def test_a_large_planet_is_no_field_stop(sh, method, contrast, move):
    scene = 15 + disc(80, 1, (280, 360)) * (100 + contrast * texture(10, 3))
    frames = noisy([scene[:240, :320], scene[move[1] :, move[0] :][:240, :320]], 1)
    found = locate(sh, frames, f"--features {method} --model shift")["matrix"]
    assert distances(mapped(found, CORNERS), CORNERS + move).max() < 0.1
    same = locate(sh, [frames[0]] * 2, f"--features {method}")["matrix"]
    assert distances(mapped(same, CORNERS), CORNERS).max() < 0.01


def test_auto_says_that_every_way_failed(sh):
    blank = [np.full((64, 64), 9, np.uint8)] * 2
    assert locate(sh, blank, "--features sift", 1)["message"] == "no model: the reference has no features"
    assert (
        "no features; the other ways of --features auto found nothing" in locate(sh, blank, "", 1)["message"]
    )


def test_near_misses_of_another_plane_are_no_noise(sh):
    rng = np.random.default_rng(2)
    wall, rest = rng.uniform((300, 200), (600, 450), (150, 2)), rng.uniform(0, (1000, 750), (300, 2))
    turns = rng.uniform(0, 2 * np.pi, 300)
    parallax = rng.uniform(8, 20, (300, 1)) * np.c_[np.cos(turns), np.sin(turns)]
    targets = np.r_[wall + rng.normal(0, 0.3, wall.shape), rest + parallax] + (30, 10)
    Path("matches.json").write_text(json.dumps({"points": np.c_[np.r_[wall, rest], targets].tolist()}))
    found = json.loads(sh("warpix homography matches.json").stdout)["matrix"]
    assert distances(mapped(found, wall), wall + (30, 10)).mean() < 0.5


@needs_data
def test_every_step_around_the_castle_has_a_model(sh):
    records = sh(f"warpix match --pairs 1 '{DATA}/scenes/castle' | warpix homography -").stdout.splitlines()
    assert [json.loads(record)["status"] for record in records] == ["ok"] * 10


def test_pixels_refuse_what_leaves_the_shift_open(sh):
    y, x = np.mgrid[:280, :360]
    for scene in (np.sin(x / 3) * np.sin(y / 3), np.tanh(x - 150 + y / 3)):
        locate(sh, noisy(views(100 + 30 * scene), 1), "--features pixels", 1)


@pytest.mark.parametrize("form", ["json", "csv"])
def test_fits_of_pairs_name_their_reference(sh, form):
    Path("in/sub").mkdir(parents=True)
    scene = (255 * texture(4)).astype(np.uint8)
    for name, left in (("a", 0), ("b.1", 10), ("sub/c", 30)):
        cv2.imwrite(f"in/{name}.png", scene[:, left : left + 320])
    sh(f"warpix match --pairs all in/a.png in/b.1.png in/sub/c.png -o m.{form}")
    pairs = [("a.png", "b.1.png"), ("a.png", "c.png"), ("b.1.png", "c.png")]
    records = map(json.loads, sh(f"warpix homography m.{form}").stdout.splitlines())
    assert [(record["file"], record["reference"]) for record in records] == pairs
    rows = [row.split(",")[:3] for row in sh(f"warpix homography m.{form} -f csv").stdout.splitlines()]
    assert rows == [["file", "reference", "status"], *([*pair, "ok"] for pair in pairs)]
    sh(f"warpix homography m.{form} --model shift -f txt -o out/ --draw out/")
    for name, shift in (("a_to_b.1", -10), ("a_to_c", -30), ("b.1_to_c", -20)):
        assert np.loadtxt(f"out/{name}.txt")[0, 2] == pytest.approx(shift, abs=0.1)
        assert Path(f"out/{name}.png").exists()
    assert "a.png to c.png" in sh(f"warpix homography m.{form} --min-inliers 99999", 1).stderr
    plain = sh(f"warpix match -r in/a.png in/b.1.png -f {form} | warpix homography -f csv -").stdout
    assert plain.startswith("file,status,")


def test_pixels_need_images(sh):
    locate(sh, noisy(views(10 + 235 * texture(4)), 1))
    sh("warpix features b.tif -o b.npz")
    assert "need images" in sh("warpix homography -r a.tif b.npz --features pixels", 3).stderr
    assert "contradicts" in sh("warpix homography -r b.npz a.tif --features pixels", 2).stderr


def test_matches_in_a_narrow_strip_under_a_steep_view(sh):
    rng = np.random.default_rng(1)
    truth = [1, 0.1, 20, 0, 0.11, 400, 0, 1e-4, 1]
    points = rng.uniform(0, 1000, (120, 2))
    targets = mapped(truth, points) + rng.normal(0, 0.5, points.shape)
    targets[60:] = rng.uniform(0, 1000, (60, 2))
    np.save("pairs.npy", np.c_[points, targets])
    found = json.loads(sh("warpix homography pairs.npy").stdout)["matrix"]
    assert distances(mapped(found, points), mapped(truth, points)).mean() < 0.5


@needs_data
@pytest.mark.parametrize("method", ["auto", "sift", "orb", "pixels"])
def test_the_far_ends_of_a_focus_stack_are_right_or_have_no_model(sh, method):
    ends = DATA / "scenes/focus_ends"
    line = f"warpix homography -r '{ends}/5.jpg' '{ends}/9.jpg' --features {method} || [ $? = 1 ]"
    record = json.loads(sh(line).stdout)
    if record["status"] != "no-model":
        found = mapped(record["matrix"], [(0, 0), (1023, 0), (1023, 767), (0, 767)])
        assert distances(found, [(35, 36), (984, 39), (987, 749), (33, 752)]).max() < 6


@needs_data
@pytest.mark.parametrize("number", [5, 6])
def test_steep_views_of_graf_both_ways(sh, number):
    graf = DATA / "oxford/graf"
    first, steep = f"'{graf}/img1.png'", f"'{graf}/img{number}.png'"
    onto, back = (
        np.reshape(json.loads(sh(f"warpix homography {a} -r {b}").stdout)["matrix"], (3, 3))
        for a, b in ((first, steep), (steep, first))
    )
    corners = [(0, 0), (799, 0), (799, 639), (0, 639)]
    expected = mapped(np.loadtxt(graf / f"H1to{number}.txt"), corners)
    for found in (onto, np.linalg.inv(back)):
        assert distances(mapped(found, corners), expected).mean() < 5
