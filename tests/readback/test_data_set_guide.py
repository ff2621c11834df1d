"""Runs the commands of docs/datasets.md once, and checks each job's results."""

import json
import os
import re
import runpy
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from test_labels import rows
from test_training_sets import centre_crop, load, records

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/datasets.md").read_text()
NAMES = ("dock", "field", "yard")


def scrape(folder):
    folder.mkdir()
    Image.new("L", (32, 16), 90).save(folder / "grey.png")
    Image.new("CMYK", (32, 16), (0, 255, 255, 0)).save(folder / "cmyk.jpg", quality=100)
    Image.new("RGBA", (32, 16), (0, 0, 255, 128)).save(folder / "alpha.png")
    Image.fromarray(np.full((16, 32), 200 * 257, "u2")).save(folder / "deep.tif")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Make] = "camera"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (48.0, 8.0, 30.0)
    Image.new("RGB", (16, 32), (0, 128, 0)).save(folder / "phone.jpg", exif=exif)
    (folder / "page.jpg").write_text("<html>Not found</html>")
    (folder / "half.png").write_bytes((folder / "alpha.png").read_bytes()[:60])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    (folder / "data").symlink_to(ROOT / "data")
    scrape(folder / "scraped")
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL))
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-ec", script], cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    return folder


@pytest.fixture(autouse=True)
def among_results(results, monkeypatch):
    monkeypatch.chdir(results)


def test_cleaning():
    colours = {"grey": 90, "cmyk": (255, 0, 0), "alpha": (127, 127, 255), "deep": 200, "phone": (0, 128, 0)}
    assert sorted(os.listdir("out/clean")) == sorted(name + ".jpg" for name in colours)
    for name, colour in colours.items():
        image = Image.open(f"out/clean/{name}.jpg")
        assert (image.format, image.mode, image.size) == ("JPEG", "RGB", (32, 16))
        assert abs(np.asarray(image, int) - colour).max() <= 3
    assert Image.open("scraped/phone.jpg").getexif().get_ifd(ExifTags.IFD.GPSInfo)
    exif = Image.open("out/clean/phone.jpg").getexif()
    assert not exif.get_ifd(ExifTags.IFD.GPSInfo) and exif[ExifTags.Base.Make] == "camera"
    assert [record["file"] for record in records(Path("out/broken.jsonl").read_text())] == [
        "half.png",
        "page.jpg",
    ]


def test_classification():
    array = np.load("out/train.npy")
    assert array.shape == (3, 3, 224, 224) and array.dtype == np.float32
    assert abs(array.mean((0, 2, 3), "f8")).max() < 1e-4 and abs(array.std((0, 2, 3), "f8") - 1).max() < 1e-4
    total = json.loads(Path("out/total.json").read_text())
    for record in records(Path("out/train.jsonl").read_text()):
        image = Image.open(f"data/labelled/images/{record['file']}")
        resized = image.resize([int(256 * side / min(image.size)) for side in image.size], Image.BILINEAR)
        levels = (array[record["index"]].transpose(1, 2, 0) * total["unit_stddev"] + total["unit_mean"]) * 255
        assert abs(levels - centre_crop(np.asarray(resized), 224, 224)).max() < 1.01


def test_augmentation():
    assert [Image.open(path).size for path in Path("out/augmented/masks").iterdir()] == [(96, 96)] * 12


def test_tiles_give_their_images_and_masks_back():
    assert sorted(os.listdir("out/tiles/masks")) == sorted(os.listdir("out/tiles/images"))
    for name in NAMES:
        assert np.array_equal(load(f"out/whole/images/{name}.png"), load(f"data/labelled/images/{name}.jpg"))
        mask, whole = Image.open(f"data/labelled/masks/{name}.png"), Image.open(f"out/whole/masks/{name}.png")
        assert np.array_equal(whole, mask) and whole.getpalette() == mask.getpalette()


def test_labels_stay_on_their_objects():
    for name in NAMES:
        picture = np.asarray(Image.open(f"out/det/images/{name}.jpg"), int)
        drawn = [
            np.asarray(Image.open(f"out/det/{kind}/{name}.png"), int) for kind in ("check", "check-coco")
        ]
        for number, x, y, width, height in rows(f"out/det/labels/{name}.txt"):
            v, u = np.nonzero(picture[..., int(number)] - picture[..., int(number) - 1] > 80)
            box = 640 * np.array([x - width / 2, y - height / 2, x + width / 2, y + height / 2])
            assert np.allclose([u.min(), v.min(), u.max(), v.max()], box, atol=8)
            edge = np.s_[int(640 * y), int(box[2]) - 1 : int(box[2]) + 2]
            assert all(abs(marked[edge] - picture[edge]).max() > 50 for marked in drawn)
        for _, *numbers in rows(f"out/mirrored/poses/{name}.txt"):
            assert numbers[7] < numbers[4] < numbers[10]
        joined = sorted(rows(f"out/aerial/joined/{name}.txt"))
        assert np.allclose(joined, sorted(rows(f"data/labelled/boxes/{name}.txt")), atol=1e-5)
    assert (
        json.loads(Path("out/aerial/joined.json").read_text())["images"]
        == (json.loads(Path("data/labelled/coco.json").read_text())["images"])
    )


def test_a_shard_keeps_its_samples():
    with tarfile.open("out/small-labelled.tar") as shard:
        assert shard.getnames() == [name + extension for name in NAMES for extension in (".jpg", ".txt")]
        for name in NAMES:
            picture = np.asarray(Image.open(shard.extractfile(name + ".jpg")), int)
            boxes = np.loadtxt(shard.extractfile(name + ".txt"), ndmin=2)
            assert picture.shape == (96, 96, 3) and len(boxes) == len(rows(f"data/labelled/boxes/{name}.txt"))
            assert all(picture[int(96 * y), int(96 * x)].argmax() == number for number, x, y, *_ in boxes)


def test_pipes_from_python():
    Path("example.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    names = runpy.run_path("example.py")
    assert [(a.shape, a.min(), a.max()) for a in names["results"]] == [
        ((224, 224, 3), n, n) for n in range(40)
    ]
    assert len({tuple(record["matrix"]) for record in names["records"]}) == 40
