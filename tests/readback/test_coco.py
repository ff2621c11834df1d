"""COCO files through `labels`, read back by pycocotools."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as masks
from pycocotools.coco import COCO

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
LABELLED = Path(__file__).resolve().parents[2] / "data/labelled"
IMAGE = {"id": 7, "file_name": "a.png", "width": 90, "height": 70}
RECORD = {"file": "a.png", "size": [90, 70], "output_size": [90, 70], "matrix": [-1, 0, 89, 0, 1, 0]}
MOVE = "warpix labels --each moves.jsonl in.json -o out.json"


def save(annotations, images=(IMAGE,), records=(RECORD,)):
    annotations = [{"id": n, "image_id": 7, "category_id": 1, **one} for n, one in enumerate(annotations, 10)]
    Path("in.json").write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": [{"id": 1}]})
    )
    Path("moves.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def compressed(pixels):
    rle = masks.encode(np.asfortranarray(pixels, np.uint8))
    return {**rle, "counts": rle["counts"].decode()}


def plain(pixels):
    changes = np.flatnonzero(np.diff(pixels.flatten("F"), prepend=0))
    return {"size": pixels.shape, "counts": np.diff([0, *changes, pixels.size]).tolist()}


@pytest.mark.parametrize(
    "steps",
    [
        "transform --flip h a.png",
        "transform -a -180:180 --scale 0.4:2.5 --copies 6 a.png",
        "resize --size 30x35 a.png",
        "resize --size 315x105 a.png",
        "transform -m 1,0.1,-3,0,1,2,0.004,-0.002,1 a.png",
        "transform -m 1,0,0,0,1,0,-0.0125,0,1 a.png",
        "transform --shift 20,9 --size 50x40 a.png then transform -a 30 --size 100x100",
    ],
)
def test_run_length_masks_get_the_pixels_of_mask(sh, steps):
    noise = np.random.default_rng(2).integers(0, 2, (70, 90))
    labels = noise.copy()
    labels[20:45, 15:50] = 2 * noise[20:45, 15:50]
    labels[:, 60:63] = labels[0, 0] = labels[-1, -1] = 1
    Image.fromarray(labels.astype(np.uint8)).save("a.png")
    forms = [(1, compressed), (2, compressed), (1, plain), (2, plain)]
    save(
        [
            {"segmentation": form(labels == n), "category_id": n, "bbox": [0, 0, 90, 70], "area": 1}
            for n, form in forms
        ]
    )
    sh(
        f"warpix {steps} -o images/ --json > moves.jsonl; warpix transform --each moves.jsonl --mask a.png -o masks/; {MOVE}"
    )
    coco = COCO("out.json")
    assert sorted(image["file_name"] for image in coco.imgs.values()) == sorted(
        p.name for p in Path("masks").iterdir()
    )
    for image in coco.imgs.values():
        expected = np.asarray(Image.open("masks/" + image["file_name"]))
        annotations = coco.imgToAnns[image["id"]]
        assert [type(one["segmentation"]["counts"]) for one in annotations] == [str, str, list, list]
        for one in annotations:
            assert np.array_equal(coco.annToMask(one), expected == one["category_id"])
            assert one["area"] == masks.area(coco.annToRLE(one))
            assert one["bbox"] == masks.toBbox(coco.annToRLE(one)).tolist()
        assert annotations[0]["segmentation"] == compressed(expected == 1)


def test_copies_get_ids_of_their_own_and_labels_stay_on_their_objects(sh):
    sh(
        f"warpix transform -a -90:90 --scale 1.2:2 --flip h --copies 4 --size 200x200 -f png {LABELLED}/images -o images/ --json > m"
    )
    sh(
        f"for j in 1 4; do warpix labels --each m --flip-index 0,2,1 {LABELLED}/coco.json -o $j.json -j $j; done; cmp 1.json 4.json"
    )
    coco = COCO("1.json")
    assert len(coco.imgs) == 12 and len(coco.anns) == len(coco.dataset["annotations"]) > 20
    for one in coco.anns.values():
        picture = np.asarray(Image.open("images/" + coco.imgs[one["image_id"]]["file_name"]), int)
        shown = picture[..., one["category_id"]] - picture[..., one["category_id"] - 1] > 80
        outline = np.reshape(one["segmentation"][0], (-1, 2))
        assert (coco.annToMask(one) != shown).sum() <= 2.5 * np.sqrt(shown.sum()) + 2
        assert abs(one["area"] - shown.sum()) <= 2.5 * np.sqrt(shown.sum()) + 2
        assert np.allclose(one["bbox"], [*outline.min(axis=0), *np.ptp(outline, axis=0)], atol=1e-5)
        points = np.reshape(one["keypoints"], (-1, 3))
        assert (
            one["num_keypoints"]
            == sum(shown[int(y), int(x)] for x, y, v in points if v)
            == (points[:, 2] > 0).sum()
        )


def test_boxes_keypoints_and_areas_by_value(sh):
    person = {
        "bbox": [10, 20, 30, 10],
        "area": 300,
        "keypoints": [12, 22, 2, 38, 25, 1, 0, 0, 0],
        "num_keypoints": 2,
    }
    mirrored = {**RECORD, "matrix": [-2, 0, 58.5, 0, 2, 0.5], "output_size": [90, 140], "output": "x/a.jpg"}
    save(
        [person, {"bbox": [70, 0, 5, 5]}, {"caption": "no place"}],
        [{**IMAGE, "file_name": "set/a.png"}],
        [mirrored],
    )
    said = json.loads(sh(MOVE + " --flip-index 1,0,2 --json").stdout)
    coco = COCO("out.json")
    assert coco.imgs == {7: {"id": 7, "file_name": "set/a.jpg", "width": 90, "height": 140}}
    assert [coco.anns[10][key] for key in person] == [[0, 40, 40, 20], 800, [0, 0, 0, 36, 44, 2, 0, 0, 0], 1]
    assert (list(coco.anns), said["labels"], said["dropped"]) == ([10, 12], 2, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unknown_fields_keep_their_text(sh, encoding):
    save([])
    odd = r'{"big": 123456789012345678901234567890, "x": [1.10, 1E+2, -0.0, NaN], "s": "caf\u00e9 é \"]\\"}'
    text = f"""{{"info": {odd},\r\n "images": [{{"id": "k", "file_name": "a.png", "more": {odd}}}],
        "annotations": [{{"image_id": "k", "bbox": [0, 0, 9, 9], "more": {odd}, "segmentation": null}}]}}"""
    Path("in.json").write_text(text, encoding)
    sh(MOVE)
    text = Path("out.json").read_text("utf-8")
    assert text.count(odd) == 3 and '"bbox":[81,0,9,9]' in text and '"segmentation":null' in text


def test_tiles_and_back(sh):
    pixels = np.zeros((70, 90), bool)
    pixels[5:20, 35:55] = True
    objects = [
        {"segmentation": compressed(pixels), "bbox": [35, 5, 20, 15], "area": 300},
        {"bbox": [10, 40, 70, 9], "area": 630},
    ]
    tiles = [
        {**RECORD, "copy": x // 30, "tile": [x, 0], "matrix": [1, 0, -x, 0, 1, 0], "output_size": [60, 70]}
        for x in (0, 30)
    ]
    save(objects, records=tiles)
    sh(MOVE + "; warpix labels --each moves.jsonl --invert out.json -o back.json")
    cut, back = COCO("out.json"), COCO("back.json")
    assert [(image["file_name"], image["width"]) for image in cut.imgs.values()] == [
        ("a_0_0.png", 60),
        ("a_30_0.png", 60),
    ]
    assert [one["bbox"] for one in cut.imgToAnns[2]] == [[5, 5, 20, 15], [0, 40, 50, 9]]
    assert back.imgs == {7: IMAGE}
    assert [
        {key: one[key] for key in given} for one, given in zip(back.imgToAnns[7], objects, strict=True)
    ] == objects


@pytest.mark.parametrize(
    ("annotation", "image", "message"),
    [
        ({}, {"id": 8, "file_name": "b.png"}, "no record for the image b.png"),
        ({}, {"id": 8, "file_name": "other/a.png"}, "would also be that of a.png"),
        ({}, {"id": 7, "file_name": "a.png"}, "images[1]: its id '7' is also"),
        ({}, {"id": 8}, 'images[1]: it has no "file_name"'),
        ({}, {**IMAGE, "id": 8, "width": 70, "height": 90}, "--ignore-orientation"),
        ({"image_id": 9}, None, "annotations[0]: no image has"),
        ({"bbox": [1, 2, 3, 4, 5]}, None, "annotations[0] (id 10): bbox: it has 5 numbers"),
        ({"bbox": [1, 2, 3, float("nan")]}, None, "'NaN' is not a number"),
        ({"segmentation": [1, 2, 3, 4, 5, 6]}, None, "a list of lists"),
        ({"segmentation": {"size": [90, 70], "counts": [6300]}}, None, "[70,90]"),
        ({"segmentation": {"size": [70, 90], "counts": [6000, 400]}}, None, "longer than the image"),
        ({"segmentation": {"size": [70, 90], "counts": "0o"}}, None, "cut short"),
        ({"keypoints": [1, 2]}, None, "triples"),
        ({"segments_info": []}, None, "panoptic"),
    ],
)
def test_a_bad_entry_is_named_and_the_old_output_stays(sh, annotation, image, message):
    save([annotation], [IMAGE, image] if image else [IMAGE])
    Path("out.json").write_text("old")
    assert message in sh(MOVE, 3).stderr
    assert Path("out.json").read_text() == "old"


def test_a_mask_counts_against_max_pixels(sh):
    save([{"segmentation": {"size": [70, 90], "counts": [0, 6300]}}])
    assert "--max-pixels" in sh(MOVE + " --max-pixels 6000", 3).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"images": [{"id": 1', "cut short"),
        ('{"images": [],\n"annotations": [1,]}', "line 2"),
        ('{"images": ' + "[" * 999, "nested"),
        ('[{"image_id": 1}]', "results need their images"),
        ('{"shapes": []}', "labels takes YOLO"),
    ],
)
def test_other_json_is_refused(sh, text, message):
    save([])
    Path("in.json").write_text(text)
    assert message in sh(MOVE, 3).stderr


def test_a_large_mask_goes_to_many_tiles_quickly(sh):
    pixels = np.random.default_rng(3).random((1000, 1000)) < 0.3
    corners = [(x, y) for y in range(0, 1000, 20) for x in range(0, 1000, 20)]
    tile = {"file": "a.png", "size": [1000, 1000], "output_size": [20, 20]}
    save(
        [{"segmentation": compressed(pixels), "area": 1}],
        [{**IMAGE, "width": 1000, "height": 1000}],
        [
            {**tile, "copy": n, "tile": [x, y], "matrix": [1, 0, -x, 0, 1, -y]}
            for n, (x, y) in enumerate(corners)
        ],
    )
    sh(f"timeout 20 {MOVE} --min-visible {120 / pixels.sum() + 5e-7}")
    parts = [pixels[y : y + 20, x : x + 20] for x, y in corners]
    assert [one["segmentation"] for one in json.loads(Path("out.json").read_text())["annotations"]] == [
        compressed(part) for part in parts if part.sum() >= 120
    ]
