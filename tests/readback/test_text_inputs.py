"""Kernels, matrices, tables and records as people write them, and the limits on their size."""

import json
import os
import pathlib

import numpy as np
import pytest
from PIL import Image


def weights_of(sh, text):
    """The kernel that a file is read as, from the response to an impulse."""
    impulse = np.zeros((9, 9), np.float32)
    impulse[4, 4] = 1
    np.save("dot.npy", impulse)
    pathlib.Path("k.txt").write_bytes(text.encode())
    sh("warpix convolve --kernel k.txt dot.npy -o out.npy")
    out = np.load("out.npy")
    return out[np.ix_(out.any(1), out.any(0))][::-1, ::-1].tolist()


SQUARE = np.array([[1, 2], [3, 4]])


@pytest.mark.parametrize(
    "text",
    [
        "1,2;3,4",
        "1 2; 3 4\n",
        "1,2;\r\n3,4;\r\n",
        "Blur [2x2]\n# by hand\n1,2;3,4\n",
        "[[1,2],[3,4]]",
        "K = [1 2\n     3 4];",
        "K = np.array([\n    [1, 2],\n    [3, 4],\n])\n",
        str(SQUARE),
        str(SQUARE * 1.0),
        repr(SQUARE.astype(np.float32)),
        json.dumps(SQUARE.tolist(), indent=1),
        "1;2\n3;4\n",
        "2x2 kernel\n1 2\n3 4\n",
        "Saved 2024-05-01 12:00\n1 2\n3 4\n",
        "sigma 1.5\n1,2\n3,4\n",
        "c0,c1\n1,2\n3,4\n",
    ],
)
def test_a_kernel_file_is_read_as_it_is_meant(sh, text):
    assert weights_of(sh, text) == SQUARE.tolist()


def test_decimal_commas_stay_where_semicolons_separate_cells(sh):
    assert weights_of(sh, "1,5;2,5\n3,5;4,5\n") == [[1.5, 2.5], [3.5, 4.5]]
    assert weights_of(sh, "0,5;1;0,5\n") == [[0.5, 1, 0.5]]


@pytest.mark.parametrize(
    "row",
    [
        "1/2 1/2 1/2",
        "1.0f, 2.0f, 1.0f",
        "\u20131 \u20132 \u20131",
        "\u00bd \u00bd 1",
        "cos(3) -sin(3) 0",
        "NA NA NA",
    ],
)
def test_a_first_row_that_cannot_be_read_is_no_title(sh, row):
    Image.new("L", (4, 4)).save("a.png")
    pathlib.Path("t.txt").write_text(f"A title\n{row}\n1 0 0\n0 1 0\n", encoding="utf-8")
    pathlib.Path("p.txt").write_text(f"A title\n{row} 1\n" + "1 0 0 1\n" * 5, encoding="utf-8")
    assert "line 2" in sh("warpix convolve --kernel t.txt a.png -o b.png", 2).stderr
    assert "line 2" in sh("warpix transform -m t.txt a.png -o b.png", 2).stderr
    assert "line 2" in sh("warpix homography p.txt", 3).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[1,2],\n[3,x]]", "line 2: 'x' is not a number"),
        ("[[1,2],\n[3]]", "line 2: row 2 has 1 number"),
        ("[[1,2],[3,4]", "line 1: the brackets do not pair up"),
        ("[[1 ... 2]\n [3 ... 4]]", "'...' is not a number"),
        ("0,25;0,5;0,25", "may mark decimals or columns"),
        ("1/4\n1\n1", "line 1: '1/4' is not a number"),
        (",,1\n1,2,3", "line 1: ',,1' is not a number"),
        ("no numbers", "found no row of numbers\n"),
    ],
)
def test_a_bad_kernel_file_is_named_by_its_line(sh, text, message):
    pathlib.Path("k.txt").write_text(text)
    assert message in sh("warpix convolve --kernel k.txt a.png -o b.png", 2).stderr


def test_matrices_and_kernels_come_from_stdin(sh):
    np.save("a.npy", np.array([[1, 2, 3]], np.uint8))
    sh("echo '1,0,1;0,1,0' | warpix transform -m - a.npy -o moved.npy")
    sh("echo 2 | warpix convolve --kernel - a.npy -o doubled.npy")
    assert np.load("moved.npy").tolist() == [[0, 1, 2]]
    assert np.load("doubled.npy").tolist() == [[2, 4, 6]]
    assert "only once" in sh("echo 2 | warpix convolve --kernel - - -o b.npy", 2).stderr


def test_names_and_cells_that_are_not_utf8_keep_their_bytes(sh):
    names = [b"caf\xe8.png", b"caf\xe9.png"]
    os.mkdir("in")
    picture = Image.fromarray(np.random.default_rng(1).integers(0, 256, (24, 24), np.uint8)).resize((96, 96))
    picture.save("ref.png")
    for name in names:
        picture.save(os.fsdecode(b"in/" + name))
    sh("warpix match -r ref.png in -f csv | warpix homography -f csv > fits.csv")
    assert [line.split(b",")[0] for line in pathlib.Path("fits.csv").read_bytes().splitlines()[1:]] == names
    sh("warpix transform --each fits.csv in -o out --json > records.jsonl")
    records = [
        json.loads(line) for line in pathlib.Path("records.jsonl").read_text(encoding="utf-8").splitlines()
    ]
    assert [bytes.fromhex(record["output_hex"]) for record in records] == [b"out/" + name for name in names]

    pathlib.Path("points.csv").write_bytes(
        b"file,x,y,esp\xe8ce\ncaf\xe8.png,1,2,\x93\xe9\x94\ncaf\xe9.png,3,4,\x80\n"
    )
    sh("warpix transform --shift 1,0 in -o out --json | warpix labels --each - points.csv -o moved.csv")
    moved = b"file,x,y,esp\xe8ce\ncaf\xe8.png,2,2,\x93\xe9\x94\ncaf\xe9.png,4,4,\x80\n"
    assert pathlib.Path("moved.csv").read_bytes() == moved


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("warpix compare /dev/zero a.png", 3, "/dev/zero: the file is larger than 256 MiB"),
        ("warpix convolve --kernel /dev/zero a.png -o b.png", 2, "larger than 128 MiB"),
        ("warpix transform -m - a.png -o b.png < /dev/zero", 2, "larger than 16 MiB"),
        ("warpix transform --each /dev/zero a.png -o b.png", 2, "larger than 256 MiB"),
        ("warpix homography /dev/zero", 3, "larger than 256 MiB"),
    ],
)
def test_endless_input_meets_a_limit(sh, line, code, message):
    Image.new("L", (4, 4)).save("a.png")
    assert message in sh(line, code).stderr


def test_records_have_limits_that_long_lists_of_corners_meet(sh):
    np.save("a.npy", np.array([[1, 2, 3]], np.uint8))

    def run(field, code):
        pathlib.Path("r.jsonl").write_text(f'{{"file":"a.npy","corners":{field},"matrix":[1,0,1,0,1,0]}}\n')
        return sh("warpix transform --each r.jsonl a.npy -o b.npy", code).stderr

    run(json.dumps([[1, 2, 0.5]] * 100_000), 0)
    assert np.load("b.npy").tolist() == [[0, 1, 2]]
    assert "line 1 is longer than 64 MiB" in run("[" + "1," * 2**25 + "1]", 2)
    assert "nests deeper than 256" in run("[" * 300 + "]" * 300, 2)
    pathlib.Path("r.jsonl").write_text("{}\n" * (2**22 + 1))
    assert "more than 4194304 records" in sh("warpix transform --each r.jsonl a.npy -o b.npy", 2).stderr
    pathlib.Path("pairs.csv").write_text("1" * 2**21)
    assert "line 1 is longer than 1 MiB" in sh("warpix homography pairs.csv", 3).stderr
