"""--sequence, --smooth, --channel and --on-failure, on windows that are cut from a larger picture."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFilter
from results import records

HEIGHT, WIDTH = 96, 128
# The last five share nothing with the first.
DRIFT = [(20 * i + i % 3, 3 * i + i % 2) for i in range(12)]


def world(seed):
    noise = Image.fromarray(np.random.default_rng(seed).integers(0, 256, (240, 520), np.uint8))
    smooth = np.asarray(noise.filter(ImageFilter.GaussianBlur(2)), float)
    return (128 + 40 * (smooth - smooth.mean()) / smooth.std()).clip(0, 255)


WORLDS = [world(1), world(2)]


def view(place, scene=0):
    x, y = place
    noise = np.random.default_rng([x, y]).normal(0, 2, (HEIGHT, WIDTH))
    return (WORLDS[scene][y : y + HEIGHT, x : x + WIDTH] + noise).clip(0, 255).astype(np.uint8)


BLANK = np.full((HEIGHT, WIDTH), 9, np.uint8)


def save(frames, folder="in"):
    Path(folder).mkdir(exist_ok=True)
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(f"{folder}/f{index}.png")


def pgm(frame):
    return b"P5\n%d %d\n255\n" % frame.shape[::-1] + frame.tobytes()


def shifts(matrices):
    """Where the matrices move the corners, which must be the same for all four."""
    corners = np.array([[0, 0, 1], [WIDTH, 0, 1], [0, HEIGHT, 1], [WIDTH, HEIGHT, 1]], float).T
    moved = np.reshape(matrices, (-1, 3, 3)) @ corners
    moves = moved[:, :2] / moved[:, 2:] - corners[:2]
    assert np.ptp(moves, axis=2).max() < 0.3
    return moves.mean(axis=2)


def assert_placed(matrices, places, within=0.05):
    assert np.abs(shifts(matrices) - places).max() < within


def matrices(found):
    return [record["matrix"] for record in found if "matrix" in record]


def test_drift_is_followed_in_the_order_of_the_numbers(sh):
    save(map(view, DRIFT))
    sh("tar --sort=name -cf in.tar -C in .")
    found = records(sh("warpix homography --sequence in"))
    assert [record["file"] for record in found] == [f"f{i}.png" for i in range(12)]
    assert_placed(matrices(found), DRIFT)
    assert all(matrix[:2] + matrix[6:] == [1, 0, 0, 0, 1] for matrix in matrices(found))
    for inputs in ["in/*.png -j 1", "in -j 5 --memory 1M", "in.tar"]:
        assert records(sh(f"warpix homography --sequence {inputs}")) == found
    backwards = records(sh("warpix homography --sequence in/f11.png in/f10.png in/f9.png"))
    assert_placed(matrices(backwards), np.subtract(DRIFT[:8:-1], DRIFT[11]))
    sh("tar -cf mixed.tar -C in f0.png f2.png f1.png")
    assert "its own order" in sh("warpix homography --sequence mixed.tar").stderr


@pytest.mark.parametrize("flags", ["--no-refine --model shift", "--model similarity", "-r ref.png"])
def test_other_settings_follow_it_too(sh, flags):
    save(view((x + 5, y + 7)) for x, y in DRIFT[:9])
    Image.fromarray(view((0, 0))).save("ref.png")
    found = records(sh(f"warpix homography --sequence in {flags}"))
    assert_placed(matrices(found), np.add(DRIFT[:9], (5, 7) if "-r " in flags else 0), 0.3)


@pytest.mark.parametrize(("side", "within"), [(1, 0.1), (2, 0.5)], ids=["hot pixels", "dust"])
def test_what_is_on_the_sensor_holds_back_no_slow_drift(sh, side, within):
    places = [(i, 0) for i in range(8)]
    marks = np.random.default_rng(3).random((HEIGHT // side, WIDTH // side)) < 0.015
    marks = np.kron(marks, np.ones((side, side), np.uint8))
    save(view(place) // 4 + 160 * marks for place in places)
    assert_placed(matrices(records(sh("warpix homography --sequence --features pixels in"))), places, within)


def test_a_folder_a_stack_and_a_stream_give_the_same_pixels(sh):
    frames = [view(place) for place in DRIFT[:6]]
    save(frames)
    tifffile.imwrite("in.tif", np.array(frames), photometric="minisblack")
    Path("in.pgm").write_bytes(b"".join(map(pgm, frames)))
    for flags in ["", "--smooth 2"]:
        for number, source in enumerate(["in", "in.tif", "<in.pgm -j 1", "<in.pgm -j 4"]):
            sh(f"warpix align --sequence {flags} {source} >{number}.pgm && cmp 0.pgm {number}.pgm")
    sh(
        "warpix align --sequence in -o out; warpix homography --sequence in | warpix transform --each - in -o each"
    )
    sh("diff -r out each")
    x, y = DRIFT[3]
    difference = np.asarray(Image.open("out/f3.png"), float) - frames[0]
    assert difference[y + 1 :, x + 1 :].std() < 3.5


def test_smoothing_keeps_the_pan_up_to_the_ends(sh):
    pan = np.array([(10 + 9 * i, 10 + 2 * i) for i in range(24)])
    shaken = pan + np.resize([(3, -2), (-3, -2), (-3, 2), (3, 2)], pan.shape)
    save(map(view, shaken.tolist()))
    steadied = shaken - shifts(matrices(records(sh("warpix homography --sequence --smooth 8 in"))))
    assert np.abs(steadied - pan).max() < 0.7
    assert np.abs(np.diff(steadied, axis=0) - (9, 2)).max() < 0.25


def test_steadying_starts_again_after_a_cut(sh):
    save([BLANK] + [view(place, scene) for scene in (0, 1) for place in [(0, 0), (9, 4), (18, 8)]])
    found = records(sh("warpix homography --sequence --smooth 3 --features sift in", 1))
    assert [record["status"] for record in found] == ["no-model"] + ["ok"] * 6
    assert [i for i, record in enumerate(found) if "starts again" in record.get("warning", "")] == [1, 4]
    assert_placed(matrices(found), 0, 0.2)


def test_bad_frames_fail_alone_or_are_kept(sh):
    save([view(DRIFT[0]), view(DRIFT[1]), BLANK, BLANK, view(DRIFT[2]), view((0, 0), 1), view((4, 2), 1)])
    Path("in/f3.png").write_bytes(Path("in/f0.png").read_bytes()[:900])
    align = "warpix align --sequence --features sift in --json"
    found = records(sh(f"{align} -o out", 3))
    assert [r["status"] for r in found] == ["ok", "ok", "no-model", "error", "ok", "no-model", "no-model"]
    assert_placed(matrices(found), DRIFT[:3])
    assert sorted(path.name for path in Path("out").iterdir()) == ["f0.png", "f1.png", "f4.png"]

    Path("in/f3.png").unlink()
    kept = records(sh(f"{align} --on-failure keep -o kept"))
    assert ["no model" in record.get("warning", "") for record in kept] == [0, 0, 1, 0, 1, 1]
    assert_placed(matrices(kept), [*DRIFT[:2], DRIFT[1], DRIFT[2], DRIFT[2], np.add(DRIFT[2], (4, 2))], 0.2)
    sh(f"{align} --on-failure keep --strict -o strict; test ! -e strict/f2.png", 3)
    sh(
        "warpix align -r in/f0.png in/f2.png --on-failure keep -o same.png && warpix compare same.png in/f2.png"
    )


def test_a_kept_page_is_named(sh):
    tifffile.imwrite("in.tif", np.array([view(DRIFT[0]), view(DRIFT[1]), BLANK]), photometric="minisblack")
    for source in ["--sequence", "-r in.tif"]:
        align = f"warpix align {source} in.tif --features sift --json -o out.tif"
        assert "(page 3)" in records(sh(align, 1))[0]["message"]
        (record,) = records(sh(f"{align} --on-failure keep"))
        assert record["warning"].startswith("page 3: no model")
        assert_placed(record["page_matrices"], [DRIFT[0], DRIFT[1], DRIFT[1]], 0.2)


def test_shards_resuming_and_cropping_see_all_frames(sh):
    save(map(view, DRIFT[:5]))
    align = "warpix align --sequence in --json"
    sh(f"{align} -n -o out; test ! -e out; {align} -o out")
    sh(f"for k in 0 1 2; do {align} --shard $k/3 -o parts; done; diff -r out parts")
    assert {record["status"] for record in records(sh(f"{align} --resume -o out"))} == {"skipped"}
    # Every matrix changes with the first frame.
    Path("in/f0.png").unlink()
    assert {record["status"] for record in records(sh(f"{align} --resume -o out"))} == {"ok"}

    cropped = records(sh(f"{align} --crop -o cropped"))
    left, top = np.subtract(DRIFT[4], DRIFT[1])
    assert np.abs(np.subtract(cropped[0]["output_size"], (WIDTH - left, HEIGHT - top))).max() <= 1
    pictures = [np.asarray(Image.open(record["output"]), float) for record in cropped]
    assert np.std(pictures, axis=0).mean() < 2.5


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("align in -o out", "--sequence"),
        ("align -r in/f0.png --smooth 3 in -o out", "--smooth needs --sequence"),
        ("align -r in/f0.png --sequence --smooth 3 in -o out", "together"),
        ("align --sequence --crop -o out <in/f0.png", "stdin"),
        ("align --sequence <(cat in/f0.png) -o out", "pipe"),
        ("rotate -a 1:5 --copies 2 in then align --sequence -o out", "copies"),
        ("homography --sequence in --draw out", "together"),
    ],
)
def test_what_a_sequence_cannot_have_is_wrong_usage(sh, line, cause):
    save([BLANK])
    assert cause in sh(f"warpix {line}", 2).stderr


def hyperstack(axes):
    """Channel 1 drifts, and channel 0 shows a still scene. The slices are alike."""
    stack = np.array([[[view((0, 0), 1), view(place)]] * 2 for place in DRIFT[:3]], np.uint16) * 16
    return stack.transpose(["TZCYX".index(axis) for axis in axes])


@pytest.mark.parametrize(
    ("name", "axes", "imagej"),
    [
        ("a.tif", "TZCYX", True),
        ("a.ome.tif", "TCZYX", False),
        ("a.ome.tif", "CZTYX", False),
        ("a.tif", "ZTCYX", False),
    ],
)
def test_channels_and_slices_move_together(sh, name, axes, imagej):
    stack = hyperstack(axes)
    tifffile.imwrite(name, stack, imagej=imagej, photometric="minisblack", metadata={"axes": axes})
    times = np.indices(stack.shape[:3])[axes.index("T")].ravel()
    for source in ["--sequence", f"-r {name} --model shift"]:
        (record,) = records(sh(f"warpix align {source} --channel 1 {name} --strict --json -o out/"))
        assert_placed(record["page_matrices"], np.array(DRIFT)[times])
        (report,) = records(sh(f"warpix homography {source} --channel 1 {name}"))
        assert report["page_matrices"] == record["page_matrices"]
        with tifffile.TiffFile(f"out/{name}") as file:
            assert (file.series[0].axes, file.series[0].shape) == (axes, stack.shape)
    assert_placed(matrices(records(sh(f"warpix homography --sequence {name}"))), 0)
    assert "it has 2 channels" in sh(f"warpix homography --sequence --channel 2 {name}", 3).stderr


def test_a_stack_keeps_its_pixel_size_and_its_masks_follow(sh):
    plane = {"PositionX": [1.0] * 12, "PositionY": [2.0] * 12}
    metadata = {"axes": "TZCYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "Plane": plane}
    tifffile.imwrite("a.ome.tif", hyperstack("TZCYX"), photometric="minisblack", metadata=metadata)
    done = sh("warpix align --sequence --channel 1 a.ome.tif -o out/ --json >moves.json")
    text = tifffile.tiffcomment("out/a.ome.tif")
    assert "stage positions were dropped" in done.stderr
    assert 'PhysicalSizeX="0.5"' in text and "PositionX" not in text

    Path("masks").mkdir()
    masks = np.zeros((3, HEIGHT, WIDTH), np.uint8)
    for mask, (x, y) in zip(masks, DRIFT, strict=False):
        mask[50 - y, 100 - x] = 7
    tifffile.imwrite("masks/a.ome.tif", masks, photometric="minisblack")
    sh("warpix transform --each moves.json --mask masks -o moved")
    assert np.argwhere(tifffile.imread("moved/a.ome.tif") == 7).tolist() == [[t, 50, 100] for t in range(3)]
    for pages in (1, 2, 4, 5):
        tifffile.imwrite(
            "masks/a.ome.tif", np.resize(masks, (pages, HEIGHT, WIDTH)), photometric="minisblack"
        )
        assert "is for 12 pages" in sh("warpix transform --each moves.json --mask masks -o other", 3).stderr
        assert not Path("other/a.ome.tif").exists()
    assert len(sh("warpix homography --sequence --channel 1 a.ome.tif -f csv").stdout.splitlines()) == 13
    assert "holds one" in sh("warpix homography --sequence --channel 1 a.ome.tif -f txt", 3).stderr


def test_masks_for_time_points_are_refused_where_time_runs_fastest(sh):
    tifffile.imwrite("a.tif", hyperstack("ZCTYX"), photometric="minisblack", metadata={"axes": "ZCTYX"})
    sh("warpix homography --sequence --channel 1 a.tif >moves.json; mkdir masks")
    tifffile.imwrite("masks/a.tif", np.array([BLANK] * 3), photometric="minisblack")
    assert "is for 12 pages" in sh("warpix transform --each moves.json --mask masks -o moved", 3).stderr


def test_files_are_time_points_or_sequences_of_their_own(sh):
    Path("in").mkdir()
    for time, point in enumerate(hyperstack("TZCYX")):
        tifffile.imwrite(f"in/t{time}.tif", point[0, ::-1], imagej=True, metadata={"axes": "CYX"})
    tifffile.imwrite("in/t1b.tif", np.array([view((0, 0), 1), view((5, 3), 1)]), photometric="minisblack")
    found = records(sh("warpix homography --sequence in"))
    assert_placed(found.pop(2)["page_matrices"], [(0, 0), (5, 3)])
    assert_placed(matrices(found), DRIFT[:3])
    assert "one time point" in sh("warpix homography --sequence in/t0.tif").stderr


def test_a_channel_of_a_colour_image_can_lead(sh):
    save(np.dstack([view((0, 0), 1), view((0, 0), 1), view(place)]) for place in DRIFT[:3])
    for source in ["--sequence", "-r in/f0.png --model shift"]:
        assert_placed(matrices(records(sh(f"warpix homography {source} --channel 2 in"))), DRIFT[:3])


def test_positions_in_one_file_are_no_sequence(sh):
    with tifffile.TiffWriter("a.ome.tif") as file:
        for _ in range(2):
            file.write(np.array([BLANK] * 2), metadata={"axes": "TYX"})
    assert "each position" in sh("warpix align --sequence a.ome.tif -o out/", 3).stderr


@pytest.mark.parametrize("threads", ["1", "3"])
def test_frames_flow_out_while_stdin_is_open(threads):
    line = ["timeout", "60", "warpix", "align", "-q", "--sequence", "--smooth", "2", "-j", threads]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        size = len(pgm(BLANK))
        for index, place in enumerate(DRIFT[:7]):
            process.stdin.write(pgm(view(place)))
            process.stdin.flush()
            due = {4: 3, 5: 1, 6: 1}.get(index, 0) * size
            assert len(process.stdout.read(due)) == due
        process.stdin.close()
        assert len(process.stdout.read()) == 2 * size
    assert process.returncode == 0
