"""YOLO labels, points and tiles through `labels`, and the commands of its manual."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
FLIP = [-1, 0, 99, 0, 1, 0]
SAME = [1, 0, 0, 0, 1, 0]


def record(matrix, name="a.jpg", size=(100, 50), **more):
    return json.dumps({"file": name, "size": size, "output_size": size, "matrix": matrix, **more}) + "\n"


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def rows(name):
    return [[float(word) for word in line.split()] for line in Path(name).read_text().splitlines()]


@pytest.fixture
def move(sh):
    """The numbers that one line becomes, and the record's warning."""

    def run(line, matrix=FLIP, flags=""):
        write("moves.jsonl", record(matrix))
        write("in/a.txt", line + "\n")
        said = json.loads(sh(f"warpix labels --each moves.jsonl in -o out --json {flags}").stdout)
        return [number for row in rows("out/a.txt") for number in row], str(said.get("warning", ""))

    return run


POSE = "0 0.3 0.5 0.2 0.4 0.25 0.4 0.35 0.6"
DIAMOND = "0 .5 .1 .7 .5 .5 .9 .3 .5"


@pytest.mark.parametrize(
    ("line", "flags", "expected", "warning"),
    [
        (POSE, "--kind pose --keypoints 2,2", "0 .7 .5 .2 .4 .75 .4 .65 .6", "--flip-index"),
        (POSE + " .9 7", "--keypoints 2,2 --flip-index 1,0", "0 .7 .5 .2 .4 .65 .6 .75 .4 .9 7", ""),
        (POSE, "", "0 .7 .5 .8 .4 .75 .4 .65 .6", "may be a pose"),
        (POSE, "--kind polygons", "0 .7 .5 .8 .4 .75 .4 .65 .6", ""),
        (POSE, "--kind boxes", "0 .7 .5 .2 .4 .25 .4 .35 .6", "look like coordinates"),
        ("0 .3 .5 .2 .4 .25 .4 2 0 0 0", "--flip-index 1,0", "0 .7 .5 .2 .4 0 0 0 .75 .4 2", ""),
        ("0 .3 .5 .2 .4 .25 .4 .9 .35 .6 .8", "", "0 .7 .5 .8 .4 .75 .4 .1 .35 .4 .8", "may be a pose"),
        ("0 .4 .5 .2 .3 .91 1", "--kind boxes", "0 .6 .5 .2 .3 .91 1", ""),
        ("0 .4 .5 .2 .3 .91 1", "", "0 .6 .5 .8 .3 .09 1", "track id"),
        ("0 .4 .5 .2 .3 .91 1\n0 .4 .5 .2 .3 .8 2", "", "0 .6 .5 .2 .3 .91 1 0 .6 .5 .2 .3 .8 2", ""),
        ("0 .4 .5 .2 .3 .91 0", "", "0 .6 .5 .8 .3 .09 0", "track id"),
        ("0 .4 .5 .2 .3 .91 0.0", "", "0 .6 .5 .8 .3 .09 0", ""),
        ("0 .5 .5 .2 .2 .1 .1 .93 .3 .3 .2 .88", "", "0 .5 .5 .8 .2 .9 .1 .07 .3 .7 .2 .88", "may be a pose"),
        ("0 .2 .2 .19 .21 .2 .8 .9 .9 .88", "", "0 .8 .2 .81 .21 .8 .8 .1 .9 .88", ""),
        ("0 .3 .5 .2 .4 .3 .4 2 .4 .6 2", "--keypoints 1,3", "0 .7 .5 .2 .4 .7 .4 2 .4 .6 2", "--keypoints"),
        (POSE, "--keypoints 1,2", "0 .7 .5 .2 .4 .75 .4 .35 .6", "--keypoints"),
        ("0 .1 .1 .9 .2 .4 .8 .75", "", "0 .9 .1 .1 .2 .6 .8 .75", ""),
        ("0 .1 .1 .9 .2 .4 .8 .75 12", "--kind polygons", "0 .9 .1 .1 .2 .6 .8 .75 12", ""),
        (DIAMOND + " .6 1", "--kind obb", "0 .5 .1 .3 .5 .5 .9 .7 .5 .6 1", ""),
    ],
)
def test_each_kind_of_line_is_flipped(move, line, flags, expected, warning):
    numbers, said = move(line, flags=flags)
    assert numbers == [float(word) for word in expected.split()]
    assert warning in said and bool(said) == bool(warning)


def test_keypoints_that_leave_the_canvas_become_invisible(move):
    right = [1, 0, 70, 0, 1, 0]
    assert move(POSE, right, "--keypoints 2,2")[0] == [0, 0.95, 0.5, 0.1, 0.4, 0.95, 0.4, 0, 0]
    assert move("0 .3 .5 .2 .4 .25 .4 1 .35 .6 2", right)[0] == [
        0,
        0.95,
        0.5,
        0.1,
        0.4,
        0.95,
        0.4,
        1,
        0,
        0,
        0,
    ]


@pytest.mark.parametrize("flags", ["", "--kind obb"])
def test_a_clipped_oriented_box_keeps_four_corners_in_their_order(move, flags):
    numbers, said = move(DIAMOND, [1, 0, 35, 0, 1, 0], flags)
    assert numbers[:3] + numbers[5:] == [0, 0.85, 0.1, 0.85, 0.9, 0.65, 0.5] and numbers[3:5] in (
        [1, 0.4],
        [1, 0.6],
    )
    assert ("may be a polygon" in said) == (not flags)
    tip = move(DIAMOND, [1, 0, 60, 0, 1, 0], flags)[0]
    assert len(tip) == 9 and {(0.9, 0.5), (1, 0.3), (1, 0.7)} < set(zip(tip[1::2], tip[2::2]))
    assert len(move(DIAMOND, [1, 0, 35, 0, 1, 0], "--kind polygons")[0]) == 11


def test_min_visible_is_a_share_of_the_area(move):
    quarter_left = [1, 0, 55, 0, 1, 0]
    assert move("0 .5 .5 .2 .2", quarter_left, "--min-visible 0.25")[0]
    assert not move("0 .5 .5 .2 .2", quarter_left, "--min-visible 0.26")[0]
    assert move("0 .5 .5 .2 .2", [0.3, 0.1, 0, 0, 0.3, 5, 0.001, 0, 1], "--min-visible 1")[0]


def test_boxes_stay_inside_however_they_are_added_up(move):
    boxes = np.random.default_rng(1).uniform(0.1, 0.9, (2000, 4))
    lines = "\n".join("0 " + " ".join(f"{value:.6f}" for value in box) for box in boxes)
    numbers = np.reshape(move(lines, [1.37, 0.1, -19, -0.1, 1.41, -7])[0], (-1, 5))
    assert len(numbers) > 1900
    for kind in np.float64, np.float32:
        centre, size = numbers[:, 1:3].astype(kind), numbers[:, 3:].astype(kind)
        assert (centre - size / 2).min() == 0 and (centre + size / 2).max() == 1
    assert (numbers[:, 1:3] - numbers[:, 3:] / 2 + numbers[:, 3:]).max() == 1


def test_a_folder_that_mixes_kinds_warns_alike_on_any_threads(sh):
    write("moves.jsonl", "".join(record(SAME, f"{n}.jpg") for n in range(20)))
    for n in range(20):
        write(f"in/{n}.txt", "0 .1 .1 .9 .2 .4 .8\n" if n in (0, 13) else "0 .5 .5 .2 .2\n")
    runs = [sh(f"warpix labels --each moves.jsonl in -o out --json -j {j}").stdout for j in (1, 8)]
    assert runs[0] == runs[1]
    assert [r["file"] for r in map(json.loads, runs[0].splitlines()) if "warning" in r] == ["0.txt", "13.txt"]
    sh("warpix labels --each moves.jsonl in -o strict --strict", 3)
    assert len(list(Path("strict").iterdir())) == 18


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("--kind pose", 2, "needs --keypoints"),
        ("--kind obb --keypoints 2,2", 2, "is for --kind pose"),
        ("--keypoints 2,4", 2, "17,3"),
        ("--flip-index 0,0", 2, "from 0 to 1 once"),
        ("--keypoints 2,2 --flip-index 0,2,1", 2, "each of the 2 keypoints"),
        ("--draw check/", 2, "need each other"),
        ("--draw in/ --images in", 2, "another folder"),
        ("--draw check/ --images in", 3, "--images: in/a.jpg"),
        ("--keypoints 3,2", 3, "line 1: it has 9 fields"),
    ],
)
def test_flags_that_do_not_fit_are_refused(sh, flags, code, message):
    write("moves.jsonl", record(FLIP))
    write("in/a.txt", POSE)
    assert message in sh(f"warpix labels --each moves.jsonl in -o out {flags}", code).stderr
    assert not Path("out/a.txt").exists()


def test_pascal_voc_is_refused_by_naming_what_is_taken(sh):
    write("moves.jsonl", record(SAME))
    write("voc/a.xml", "<annotation><filename>a.jpg</filename></annotation>")
    for given in "voc", "voc/a.xml":
        assert re.search(
            "Pascal VOC.*YOLO.*COCO", sh(f"warpix labels --each moves.jsonl {given} -o out", 3).stderr
        )
    write("voc/a.txt", "0 .5 .5 .2 .2")
    write("voc/notes.json", '{"categories": []}')
    assert sh("warpix labels --each moves.jsonl voc -o out").stderr.count("passed over") == 2
    assert [path.name for path in Path("out").iterdir()] == ["a.txt"]


def test_points_that_a_chain_cut_off_are_emptied(sh):
    Image.new("L", (100, 50)).save("a.png")
    write("a.csv", "name,x,y\nkept,10,10\ncut,45,10\n")
    done = sh(
        "warpix transform --size 40x50 -m 1,0,0,0,1,0 a.png then transform --size 100x50 -m 1,0,5,0,1,0 -o images/ --json"
        "| warpix labels --each - a.csv -o out/ --json"
    )
    assert Path("out/a.csv").read_text() == "name,x,y\nkept,15,10\ncut,,\n"
    assert json.loads(done.stdout)["dropped"] == 1


@pytest.fixture
def tiles(sh):
    """Runs labels with four tiles of 60x60 on an image of 100x100."""
    corners = [(0, 0), (40, 0), (0, 40), (40, 40)]
    more = {"size": (100, 100), "output_size": (60, 60)}
    write(
        "tiles.jsonl",
        "".join(
            record([1, 0, -x, 0, 1, -y], copy=n, tile=(x, y), **more) for n, (x, y) in enumerate(corners)
        ),
    )
    return lambda words, code=0: sh(f"warpix labels --each tiles.jsonl {words}", code)


def test_boxes_come_back_from_tiles_once_and_whole(tiles):
    # In one tile, in all four, cut by one, larger than any, and two that lie on each other.
    boxes = [
        [0, 0.1, 0.1, 0.1, 0.1],
        [0, 0.5, 0.5, 0.1, 0.1],
        [1, 0.35, 0.2, 0.3, 0.1],
        [2, 0.5, 0.5, 0.8, 0.7],
    ]
    boxes += [[3, 0.5, 0.8, 0.1, 0.1], [3, 0.51, 0.81, 0.1, 0.1]]
    write("in/a.txt", "".join(" ".join(map(str, box)) + "\n" for box in boxes))
    tiles("in -o cut")
    assert [len(rows(f"cut/a_{x}_{y}.txt")) for y in (0, 40) for x in (0, 40)] == [4, 3, 4, 4]
    said = json.loads(tiles("--invert cut -o back --json").stdout)
    assert np.allclose(sorted(rows("back/a.txt")), boxes, atol=3e-6)
    assert (said["file"], said["tiles"], said["labels"], said["merged"]) == ("a.txt", 4, 6, 9)


def test_the_surest_prediction_stays_and_a_bad_tile_fails_its_image(tiles):
    write("seen/a_0_0.txt", "0 0.85 0.25 0.2 0.2 0.6\n1 0.85 0.25 0.2 0.2 0.3\n")
    write("seen/a_40_0.txt", "0 0.2 0.25 0.2 0.2 0.9\n")
    tiles("--invert seen -o back")
    assert rows("back/a.txt") == [[1, 0.51, 0.15, 0.12, 0.12, 0.3], [0, 0.52, 0.15, 0.12, 0.12, 0.9]]
    write("seen/a_0_40.txt", "0 0.2\n")
    assert "a_0_40.txt: line 1" in tiles("--invert seen -o again", 3).stderr
    assert not Path("again/a.txt").exists()


def test_points_go_to_their_tiles_and_back(tiles):
    write("in/a.csv", "x,y,n\n10,10,1\n50,20,2\n")
    tiles("in -o cut")
    assert Path("cut/a_40_0.csv").read_text() == "x,y,n\n10,20,2\n"
    tiles("--invert cut -o back")
    assert Path("back/a.csv").read_text() == Path("in/a.csv").read_text()


def test_many_points_go_to_many_tiles_quickly(sh):
    corners = [(x, y) for y in range(0, 400, 10) for x in range(0, 500, 10)]
    more = {"size": (500, 400), "output_size": (10, 10)}
    write(
        "t",
        "".join(
            record([1, 0, -x, 0, 1, -y], copy=n, tile=(x, y), **more) for n, (x, y) in enumerate(corners)
        ),
    )
    write(
        "in/a.csv", "file,x,y\n" + "".join(f"a.jpg,{x},{y}\n" for x in range(0, 500, 2) for y in range(400))
    )
    said = sh("timeout 20 warpix labels --each t in -o out.tar --json").stdout.splitlines()
    assert [(r["labels"], r["dropped"]) for r in map(json.loads, said)] == [(50, 99950)] * 2000
    assert sh("tar -xOf out.tar a_30_20.csv").stdout.splitlines()[1:] == [
        f"a_30_20.jpg,{x},{y}" for x in range(0, 10, 2) for y in range(10)
    ]


@pytest.fixture
def shard(sh):
    """in.tar holds the files of in/."""
    write("in/a.txt", "0 .5 .5 .4 .4\n1 .2 .3 .2 .2\n")
    write("in/a_0.txt", "2 .6 .4 .5 .5\n")
    write("in/a.csv", "x,y\n40,30\n")
    for name in "a", "a_0":
        Image.new("L", (96, 64)).save(f"in/{name}.png")
    sh("tar -C in --sort=name -cf in.tar .")


@pytest.mark.parametrize("step", ["crop --area .5:.8 --copies 2 --seed 1", "tile --size 48x32"])
def test_labels_in_an_archive_follow_their_own_copy_or_tile(sh, shard, step):
    sh(f"warpix {step} in.tar -o moved.tar --json > m")
    sh("""warpix labels --each m moved.tar -o out.tar --strict; mkdir out; tar -C out -xf out.tar
          diff <(tar -tf moved.tar) <(tar -tf out.tar)
          warpix labels --each m in -o expected; diff -r -x '*.png' out expected""")


def test_labels_beside_unmoved_images_get_a_warning(sh, shard):
    sh("mkdir moved; warpix transform --flip h in.tar -o moved/in.tar --json > m")
    assert "images in in.tar are copied as they are" in sh("warpix labels --each m in.tar -o out.tar").stderr
    sh("warpix labels --each m in.tar -o strict.tar --strict", 3)
    sh("""warpix labels --each m in.tar -o out/ --strict
          mv moved renamed; warpix labels --each m renamed/in.tar -o out.tar --strict""")


def test_members_without_a_record_are_copied(sh, shard):
    others = {"a.caption.txt": "a cat", "README.txt": "<?xml", "index.csv": "key,class\na,1\n"}
    for name, text in others.items():
        write("in/" + name, text)
    write("in/all.csv", "file,x,y\na.png,0,0\n")
    sh("tar -C in --sort=name -cf in.tar .; warpix transform --flip h in.tar -o moved.tar --json > m")
    assert sh("warpix labels --each m moved.tar -o out.tar").stderr.count("no record") == 3
    sh("diff <(tar -tf moved.tar) <(tar -tf out.tar)")
    for name, text in {**others, "all.csv": "file,x,y\na.png,95,0\n"}.items():
        assert sh("tar -xOf out.tar " + name).stdout == text
