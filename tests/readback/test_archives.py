import io
import os
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from results import records


def picture(seed, size=(24, 16), kind="PNG"):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


def pack(path, members, form=tarfile.PAX_FORMAT):
    with tarfile.open(path, "w", format=form) as tar:
        for name, contents in members.items():
            info = tarfile.TarInfo(name)
            info.mtime = 1700000000.5
            if isinstance(contents, bytes):
                info.size = len(contents)
                tar.addfile(info, io.BytesIO(contents))
            else:
                info.type, info.linkname = contents
                tar.addfile(info)


def unpack(path):
    with tarfile.open(path) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def pixels(contents):
    return np.asarray(Image.open(io.BytesIO(contents)))


SHARD = {
    "z.cls": b"7",
    "z.png": picture(1),
    "z.meta.json": b"{}",
    "deep/" + "long-" * 20 + "/caf\u00e9.png": picture(2, (400, 300)),
    "._z.png": b"resource fork",
    "a.png": picture(3),
    "a.bin": bytes(range(256)) * 3000,
    "a.txt": b"",
}


@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT])
def test_other_members_keep_their_places(sh, form):
    pack("in.tar", SHARD, form)
    done = sh("warpix rotate -a 90 in.tar -o out.tar --json; warpix rotate -a 90 in.tar -o again.tar -j 1")
    images = [name for name in SHARD if name.endswith(".png") and name[0] != "."]
    assert [(r["file"], r["output"]) for r in records(done)] == [(name, "out.tar/" + name) for name in images]
    written = unpack("out.tar")
    assert list(written) == list(SHARD)
    for name, contents in SHARD.items():
        if name in images:
            assert np.array_equal(pixels(written[name]), np.rot90(pixels(contents)))
        else:
            assert written[name] == contents
    assert Path("out.tar").read_bytes() == Path("again.tar").read_bytes()


def test_an_archive_stands_for_a_folder_on_either_side(sh):
    pack("in.tar", SHARD)
    sh("""
        mkdir in; tar -C in -xf in.tar; tar -C in -cf gnu.tar .
        for job in 'resize --width 9 -f tif' 'sobel -f jpg' 'corners -f csv'; do
          rm -rf a b c; mkdir c
          warpix $job in -o a/; warpix $job gnu.tar -o b/; warpix $job in -o c.tar; tar -C c -xf c.tar
          diff -r a b; diff -r a c
        done""")


def test_each_copy_is_a_sample_with_its_own_labels(sh):
    pack("in.tar", {"b.cls": b"2", "a.cls": b"1", "a.png": picture(1), "b.png": picture(2), "a.txt": b"cat"})
    sh("warpix rotate -a 0:9 --copies 2 in.tar -o out.tar")
    written = unpack("out.tar")
    assert (
        " ".join(written) == "a_0.png a_0.cls a_0.txt a_1.png a_1.cls a_1.txt b_0.png b_0.cls b_1.png b_1.cls"
    )
    assert [written[name] for name in ("a_1.cls", "a_1.txt", "b_0.cls")] == [b"1", b"cat", b"2"]


def test_shards_keep_samples_together(sh):
    pack("in.tar", {f"{i}.{ext}": picture(i) for i in range(12) for ext in ("png", "seg.png", "meta.json")})
    sh("for k in 0 1 2; do warpix rotate -a 90 in.tar --shard $k/3 -o $k.tar; done")
    parts = [list(unpack(f"{k}.tar")) for k in range(3)]
    assert sum(map(len, parts)) == 36
    assert all(len(part) == 3 * len({name.split(".")[0] for name in part}) for part in parts)


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("../up.png", picture(1), "leaves the output folder"),
        ("/root.txt", b"text", "leaves the output folder"),
        ("soft.png", (tarfile.SYMTYPE, "a.png"), "a link"),
        ("hard.png", (tarfile.LNKTYPE, "a.png"), "a link"),
        ("fifo.png", (tarfile.FIFOTYPE, ""), "not a regular file"),
    ],
)
def test_a_bad_member_fails_alone(sh, name, contents, cause):
    pack("in.tar", {"a.png": picture(1), name: contents, "z.png": picture(2)})
    for output in ("out/", "out.tar"):
        done = sh(f"warpix rotate -a 90 in.tar -o {output} --json", 3)
        assert [r["status"] for r in records(done)] == ["ok", "error", "ok"]
        assert cause in done.stderr
    assert list(unpack("out.tar")) == ["a.png", "z.png"]
    assert sh("find . -name '*.png' | sort").stdout.split() == ["./out/a.png", "./out/z.png"]


def test_every_cut_is_noticed(sh):
    pack("whole.tar", {"a.png": picture(1), "a.cls": b"1", "b.png": picture(2)}, tarfile.GNU_FORMAT)
    whole = Path("whole.tar").read_bytes()
    for size in range(0, len(whole.rstrip(b"\0")) + 512, 256):
        Path("in.tar").write_bytes(whole[:size])
        assert "in.tar" in sh("warpix rotate -a 90 in.tar -o out/", 3).stderr


def test_nothing_is_lost_to_a_run_that_fails(sh):
    pack("in.tar", {"a.png": picture(1), "a.npy": b"broken"})
    pack("clash.tar", {"a.png": picture(1), "a.json": b"{}"})
    assert "also an input" in sh("warpix rotate -a 90 in.tar -o in.tar", 2).stderr
    assert "both" in sh("warpix corners clash.tar -f json -o out.tar", 2).stderr
    assert (
        "decompress"
        in sh("echo older > out.tar; gzip -k in.tar; warpix sobel in.tar.gz -o out.tar", 3).stderr
    )
    sh("warpix rotate -a 90 -n clash.tar -o out.tar")
    assert Path("out.tar").read_text() == "older\n"


def test_compare_takes_archives_for_folders(sh):
    pack("golden.tar", {"a.png": picture(1), "b.png": picture(2), "a.cls": b"1"})
    pack("actual.tar", {"a.cls": b"1", "b.png": picture(3), "a.png": picture(1)})
    done = sh("warpix compare golden.tar actual.tar --diff diffs.tar --json", 1)
    assert [(r["file"], r["status"]) for r in records(done)] == [
        ("a.cls", "ok"),
        ("a.png", "ok"),
        ("b.png", "differs"),
    ]
    assert list(unpack("diffs.tar")) == ["b.png"]
    sh("mkdir golden; tar -C golden -xf golden.tar; warpix compare golden golden.tar")
    assert "--update" in sh("warpix compare golden.tar actual.tar --update", 2).stderr


def test_labels_move_inside_a_shard_that_keeps_the_rest(sh):
    pack("in.tar", {"a.png": picture(1), "a.txt": b"0 0.25 0.5 0.2 0.2\n", "a.json": b'{"id":7}'})
    sh("""warpix transform --flip h in.tar -o flipped.tar --json > moves.jsonl
          warpix labels --each moves.jsonl flipped.tar -o out.tar""")
    written = unpack("out.tar")
    assert list(written) == ["a.png", "a.txt", "a.json"]
    assert [float(number) for number in written["a.txt"].split()] == [0, 0.75, 0.5, 0.2, 0.2]
    assert written["a.json"] == b'{"id":7}' and written["a.png"] == unpack("flipped.tar")["a.png"]


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="no folder in memory")
def test_a_large_archive_is_the_same_in_memory_on_disk_and_in_a_pipe(sh):
    members = {"a.png": picture(1)} | {
        f"{i}.bin": np.random.default_rng(i).bytes(900_000 + i) for i in range(40)
    }
    pack("in.tar", members)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        sh(f"""mkfifo pipe.tar; cat pipe.tar > piped &
               for output in pipe.tar disk.tar {memory}/a.tar; do warpix convert in.tar -o $output; done; wait
               cmp piped disk.tar; cmp disk.tar {memory}/a.tar""")
    assert unpack("disk.tar") | {"a.png": picture(1)} == members


def test_dots_in_a_stem_and_second_images(sh):
    pack("dots.tar", {f"x.rf.{i}.{ext}": picture(i) for i in range(12) for ext in ("png", "txt")})
    sh("warpix crop --area 0.5:1 --copies 1 dots.tar --shard 0/2 -o out.tar --strict")
    sh("warpix crop --area 0.5:1 --copies 1 dots.tar --shard 0/2 -o out/")
    stems = sorted(path.stem for path in Path("out").iterdir())
    assert 0 < len(stems) < 12
    assert sorted(unpack("out.tar")) == [stem + ext for stem in stems for ext in (".png", ".txt")]
    pack("masks.tar", {"a.png": picture(1), "a.seg.png": picture(2)})
    assert "masks.tar/a.seg.png is taken for" in sh("warpix sobel masks.tar -o out.tar --strict", 2).stderr


def test_a_run_that_stops_early_leaves_the_older_archive(sh):
    pack("in.tar", {"a.png": picture(1), "b.png": b"broken", "c.png": picture(2)})
    done = sh("echo older > out.tar; warpix convert in.tar --fail-fast -j 1 -o out.tar", 3)
    assert "out.tar is incomplete" in done.stderr and Path("out.tar").read_text() == "older\n"
