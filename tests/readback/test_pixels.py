"""adjust, threshold, combine, the median, canny, integral and --slack, beside NumPy, OpenCV and scikit-image."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from results import read, records
from skimage import filters

SAMPLES = Path(__file__).parents[2] / "data/samples"
SCENE = cv2.imread(str(SAMPLES / "scene.png"))
GREY = cv2.cvtColor(SCENE, cv2.COLOR_BGR2GRAY)
DEEP = (GREY.astype("u2") * 50 + np.random.default_rng(1).integers(0, 50, GREY.shape)).astype("u2")


def test_percentiles_are_numpys_and_go_into_the_record(sh):
    heights = np.random.default_rng(2).normal(-40, 300, (50, 70)).astype("f4")
    heights[::9, ::4] = np.nan
    np.save("a.npy", heights)
    (record,) = records(sh("warpix adjust --range 2%:98% --depth 8 a.npy --json -o a.png"))
    low, high = np.nanpercentile(heights.astype("f8"), [2, 98])
    assert record["range"] == pytest.approx([low, high], rel=1e-12)
    assert (
        np.abs(read("a.png") - np.nan_to_num(np.clip((heights - low) / (high - low), 0, 1)) * 255).max()
        < 0.501
    )


def test_gamma_rounds_once_to_the_new_depth(sh):
    cv2.imwrite("a.png", GREY)
    sh("warpix adjust --gamma 2.2 --depth 16 a.png -o b.png")
    assert np.abs(read("b.png") - 65535 * (GREY / 255) ** (1 / 2.2)).max() < 0.55


def test_drawn_factors_are_recorded_and_can_be_given_back(sh):
    cv2.imwrite("a.png", SCENE)
    flags = "--brightness 0.5:1.5 --contrast 0.5:1.5 --saturation 0:2 --gamma 0.5:2 --copies 3 --seed 4"
    drawn = records(sh(f"warpix adjust {flags} a.png --json -o out/"))
    assert len({record["brightness"] for record in drawn}) == 3
    given = " ".join(
        f"--{name} {drawn[2][name]}" for name in ("brightness", "contrast", "saturation", "gamma")
    )
    sh(f"warpix adjust {given} a.png -o b.png; cmp b.png out/a_2.png")


@pytest.mark.parametrize("name", ["viridis", "magma", "inferno", "plasma", "cividis", "turbo"])
def test_colour_maps_are_opencvs(sh, name):
    cv2.imwrite("a.png", GREY)
    sh(f"warpix adjust --colormap {name} a.png -o b.png")
    assert (read("b.png") == cv2.applyColorMap(GREY, getattr(cv2, f"COLORMAP_{name.upper()}"))).all()


def test_coolwarm_has_the_colours_of_its_paper(sh):
    np.save("a.npy", np.linspace(-1, 1, 5, dtype="f4")[None])
    sh("warpix adjust --range -1:1 --colormap coolwarm a.npy -o b.npy")
    published = [[59, 76, 192], [141, 176, 254], [221, 221, 221], [244, 154, 123], [180, 4, 38]]
    assert np.abs(np.load("b.npy")[0] - np.array(published)).max() <= 2


def test_tables_are_read_as_users_save_them(sh):
    table = np.random.default_rng(3).integers(0, 256, (256, 3))
    cv2.imwrite("a.png", GREY)
    np.save("t.npy", table.astype("u1"))
    np.savetxt("shares.txt", table / 255)
    np.savetxt(
        "sheet.csv",
        table,
        "%d",
        ";",
        "\r\n",
        header="My table\r\n\r\nR;G;B",
        comments="",
        encoding="utf-8-sig",
    )
    for name in "t.npy", "shares.txt", "sheet.csv":
        sh(f"warpix adjust --lut {name} a.png -o b.npy")
        assert (np.load("b.npy") == table[GREY]).all()
    np.save("row.npy", np.arange(65536)[::-1])
    cv2.imwrite("deep.png", DEEP)
    sh("warpix adjust --lut row.npy deep.png -o b.png")
    assert (read("b.png") == 65535 - DEEP).all()
    assert (
        "--lut has 256 rows, and the image is 16-bit"
        in sh("warpix adjust --lut t.npy deep.png -o b.png", 3).stderr
    )


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (np.arange(255), "255 rows"),
        (np.ones((256, 4)), "4 columns"),
        (np.arange(256) + 1, "level 255 is 256"),
    ],
)
def test_a_wrong_table_is_refused(sh, table, cause):
    np.savetxt("t.txt", table)
    message = sh(f"warpix adjust --lut t.txt {SAMPLES}/scene.png -o b.png", 2).stderr
    assert "t.txt" in message and cause in message


@pytest.mark.parametrize("image", [GREY, DEEP])
def test_otsu_is_opencvs(sh, image):
    cv2.imwrite("a.png", image)
    (record,) = records(sh("warpix threshold --otsu a.png --json -o b.png"))
    level, binary = cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)
    assert record["threshold"] == level
    assert read("b.png").dtype == "u1" and (read("b.png") == binary).all()


def test_otsu_of_floats_is_scikit_images(sh):
    image = DEEP.astype("f4") / 7 - 100
    np.save("a.npy", image)
    (record,) = records(sh("warpix threshold --otsu a.npy --json -o b.png"))
    assert record["threshold"] == pytest.approx(filters.threshold_otsu(image), rel=1e-5)


def test_each_page_and_each_tile_has_its_threshold(sh):
    pages = np.stack([GREY, GREY // 2, GREY // 3])
    tifffile.imwrite("a.tif", pages, photometric="minisblack")
    levels = [cv2.threshold(page, 0, 255, cv2.THRESH_OTSU)[0] for page in pages]
    tiles = records(sh("warpix threshold --otsu a.tif then tile --size 256x256 --json -o out/"))
    assert [(tile["threshold"], tile["page_threshold"]) for tile in tiles] == [(levels[0], levels)] * 4


@pytest.mark.parametrize(("image", "window"), [(GREY, 15), (GREY, 201), (DEEP, 31), (GREY[:20, :9], 51)])
def test_sauvola_is_scikit_images(sh, image, window):
    cv2.imwrite("a.png", image)
    sh(f"warpix threshold --sauvola {window} --k 0.3 a.png -o b.png")
    assert ((read("b.png") == 255) == (image > filters.threshold_sauvola(image, window, 0.3))).all()


@pytest.mark.parametrize("image", [GREY, SCENE, DEEP])
@pytest.mark.parametrize("side", [3, 5])
def test_the_median_is_opencvs(sh, image, side):
    cv2.imwrite("a.png", image)
    sh(f"warpix convolve --median {side} a.png -o b.png")
    assert (read("b.png") == cv2.medianBlur(image, side)).all()


@pytest.mark.parametrize("image", [GREY, SCENE])
def test_canny_is_opencvs_at_any_depth(sh, image):
    cv2.imwrite("a.png", image)
    sh("warpix canny --low 20.5 --high 150 a.png -o b.png")
    assert (read("b.png") == cv2.Canny(image, 20.5, 150, L2gradient=True)).all()
    cv2.imwrite("deep.png", image.astype("u2") * 256)
    sh(f"warpix canny --low {20.5 * 256} --high {150 * 256} deep.png -o c.png; cmp b.png c.png")


def test_integrals_are_numpys(sh):
    os.mkdir("in")
    arrays = {
        "grey": GREY,
        "colour": SCENE.astype("u2") * 257,
        "floats": GREY / np.float32(7),
        "pages": np.stack([SCENE, SCENE // 2]),
    }
    for name, array in arrays.items():
        np.save(f"in/{name}.npy", array)
    sh("warpix integral in/ -o out/; warpix integral in/grey.npy | cmp - out/grey.npy")
    for name, array in arrays.items():
        sums, rows = np.load(f"out/{name}.npy"), int(name == "pages")
        assert sums.dtype == ("f8" if name == "floats" else "i8")
        assert np.array_equal(sums, array.astype(sums.dtype).cumsum(rows).cumsum(rows + 1))


def test_division_by_zero_is_defined(sh):
    np.save("a.npy", np.array([[0, 9, 100, 100]], "u1"))
    np.save("b.npy", np.array([[0, 0, 200, 50]], "u1"))
    sh("warpix combine --op divide --with b.npy a.npy -o c.npy")
    assert np.load("c.npy").tolist() == [[0, 255, 128, 255]]
    sh("warpix combine --op divide --with b.npy a.npy --depth float -o c.npy")
    assert np.array_equal(np.load("c.npy"), [[np.nan, np.inf, 0.5, 2]], equal_nan=True)


def test_a_folder_pairs_by_name_and_a_bad_partner_fails_only_its_input(sh):
    sh("mkdir -p in/sub masks/sub")
    for name in "sub/good", "lonely", "small", "twice", "broken":
        cv2.imwrite(f"in/{name}.bmp", SCENE)
    mask = (GREY > 99).astype("u1")
    for name, image in {
        "sub/good.png": mask,
        "small.png": mask[1:],
        "twice.png": mask,
        "twice.tif": mask,
    }.items():
        cv2.imwrite(f"masks/{name}", image)
    Path("masks/broken.png").write_bytes(Path("masks/twice.png").read_bytes()[:200])
    done = sh("warpix combine --op mask --with masks --fill transparent in -f png --json -o out/", 3)
    messages = {record["file"]: record.get("message") for record in records(done)}
    assert messages["lonely.bmp"] == "--with masks has no image named lonely"
    assert messages["small.bmp"] == "it is 400x300, and masks/small.png is 400x299"
    assert messages["twice.bmp"] == "--with has both masks/twice.png and masks/twice.tif"
    assert messages["broken.bmp"].startswith("--with masks/broken.png: ")
    assert (read("out/sub/good.png") == np.dstack([SCENE, mask * 255]) * mask[..., None]).all()
    assert "masks/" in sh("warpix combine --op mask --with masks in -f png -o masks/", 2).stderr


def test_resume_redoes_only_the_input_whose_partner_changed(sh):
    sh("mkdir in with")
    for path in "in/a", "in/b", "with/a", "with/b":
        cv2.imwrite(f"{path}.png", GREY)
    line = "warpix combine --op subtract --with with in -o out/ --resume --json"
    sh(line)
    cv2.imwrite("with/b.png", GREY // 2)
    assert [record["status"] for record in records(sh(line))] == ["skipped", "ok"]
    assert (read("out/b.png") == GREY - GREY // 2).all()


def test_pages_pair_in_order_or_share_one(sh):
    pages = np.stack([GREY, GREY // 2, GREY // 3])
    for name, image in {"a": pages, "b": pages[::-1], "two": pages[:2], "one": pages[1]}.items():
        tifffile.imwrite(f"{name}.tif", image, photometric="minisblack")
    sh("warpix combine --op min --with b.tif a.tif then combine --op max --with one.tif -o c.tif")
    assert (tifffile.imread("c.tif") == np.maximum(np.minimum(pages, pages[::-1]), pages[1])).all()
    assert (
        "it has 2 pages, and the input has 3"
        in sh("warpix combine --op add --with two.tif a.tif -o c.tif", 3).stderr
    )


def test_over_puts_the_image_with_alpha_on_top(sh):
    alpha = np.tile(np.arange(400) % 256, (300, 1))
    cv2.imwrite("top.png", np.dstack([SCENE[::-1], alpha]).astype("u1"))
    cv2.imwrite("ground.png", SCENE)
    sh("warpix combine --op over --with top.png ground.png -o a.png")
    sh("warpix combine --op over --with ground.png top.png -o b.png")
    share = alpha[..., None] / 255
    for name in "a.png", "b.png":
        assert np.abs(read(name) - (SCENE[::-1] * share + SCENE * (1 - share))).max() < 0.501


def test_a_table_may_hold_the_results_units(sh):
    cv2.imwrite("deep.png", DEEP)
    cv2.imwrite("a.png", GREY)
    down, up = np.minimum(np.arange(65536) // 40, 255), np.arange(256) ** 2
    np.save("down.npy", down)
    np.save("up.npy", up)
    sh("warpix adjust --lut down.npy --depth 8 deep.png -o b.png")
    sh("warpix adjust --lut up.npy --depth 16 a.png -o c.png")
    assert (read("b.png") == down[DEEP]).all() and (read("c.png") == up[GREY]).all()


def test_a_colour_map_drops_the_profile(sh):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(SCENE).save("a.png", icc_profile=profile)
    sh("warpix adjust --colormap turbo a.png -o b.png; warpix adjust --gamma 2 a.png -o c.png")
    assert ["icc_profile" in Image.open(name).info for name in ("b.png", "c.png")] == [False, True]


def test_a_huge_float_changes_only_the_windows_that_hold_it(sh):
    image = GREY / np.float32(255)
    image[200:, :] = 0
    np.save("a.npy", image)
    image[10, 10] = 1e20
    np.save("b.npy", image)
    sh("warpix threshold --sauvola 9 a.npy b.npy -f png -o out/")
    differs = read("out/a.png") != read("out/b.png")
    differs[6:15, 6:15] = False
    assert not differs.any() and not read("out/a.png")[200:].any()


def test_otsu_of_nothing_has_no_threshold(sh):
    cv2.imwrite("a.png", np.zeros((5, 5, 4), "u1"))
    assert records(sh("warpix threshold --otsu a.png --json -o b.png"))[0]["threshold"] is None


def with_gaps(name, samples, value):
    tifffile.imwrite(name, samples, extratags=[(42113, "s", 0, str(value))])


def test_gaps_are_transparent_beside_alpha_and_under_over(sh):
    with_gaps("gaps.tif", np.array([[255, 20, 30]], "u1"), 255)
    cv2.imwrite("plain.png", np.array([[7, 8, 0]], "u1"))
    cv2.imwrite("rgba.png", np.full((1, 3, 4), (1, 1, 1, 200), "u1"))
    sh("warpix combine --op mask --with plain.png --fill transparent gaps.tif -o a.npy")
    assert np.load("a.npy")[0].tolist() == [[0, 0], [20, 255], [0, 0]]
    sh("warpix combine --op add --with gaps.tif rgba.png -o b.npy")
    assert np.load("b.npy")[0, :, 3].tolist() == [0, 200, 200]
    sh("warpix combine --op over --with gaps.tif plain.png --strict -o c.npy")
    assert np.load("c.npy").tolist() == [[7, 20, 30]]


def test_floats_beside_integers_warn_and_their_gaps_stay(sh):
    with_gaps("b.tif", np.array([[-9999, 0.2]], "f4"), -9999)
    cv2.imwrite("a.png", np.array([[51, 51]], "u1"))
    assert (
        "1 counts as white" in sh("warpix combine --op add --with b.tif a.png --depth float -o c.tif").stderr
    )
    assert tifffile.imread("c.tif")[0] == pytest.approx([-9999, 0.4])


def test_damage_in_a_partner_is_a_warning(sh):
    sh("mkdir in with")
    cv2.imwrite("in/a.png", SCENE)
    data = cv2.imencode(".jpg", SCENE)[1].tobytes()
    Path("with/a.jpg").write_bytes(data[:-2] + b"0123456789abcdef" + data[-2:])
    assert "--with with/a.jpg" in sh("warpix combine --op min --with with in -o out/").stderr
    sh("warpix combine --op min --with with in -o strict/ --strict", 3)


def test_slack_lets_an_edge_move_and_no_dot_come_or_go(sh):
    golden = np.full((40, 60, 3), 255, "u1")
    golden[10:30, 10:30] = 200, 30, 30
    golden[20, 45] = 0
    moved = np.roll(golden, (1, -1), (0, 1))
    dotless = np.where(moved == 0, 255, moved).astype("u1")
    for name, image in {
        "golden": golden,
        "moved": moved,
        "far": np.roll(golden, 2, 1),
        "dotless": dotless,
        "dim": moved | 2,
    }.items():
        cv2.imwrite(f"{name}.png", image)
    sh("warpix compare golden.png moved.png", 1)
    sh("warpix compare golden.png moved.png --slack 1; warpix compare golden.png far.png --slack 2")
    sh("warpix compare golden.png far.png --slack 1", 1)
    sh("warpix compare golden.png dim.png --slack 1", 1)
    sh("warpix compare golden.png dim.png --slack 1 --tolerance 2")
    for pair in "golden.png dotless.png", "dotless.png golden.png":
        assert "1 of 2400 pixels" in sh(f"warpix compare {pair} --slack 1 --diff diff.png", 1).stdout
        assert np.argwhere((read("diff.png") == (0, 0, 230)).all(2)).tolist() == [[20, 45]]
