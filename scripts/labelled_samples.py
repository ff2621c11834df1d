#!/usr/bin/env python3
"""Writes data/labelled: three pictures of flat shapes, each with its mask and labels of every kind.

All come from the same vertices, and none has passed through warpix. Class n has index n + 1 in the mask,
and fills colour channel n of the picture. No class comes twice in a picture.
"""

import json
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

Array: TypeAlias = np.ndarray[Any, Any]
FOLDER = Path(__file__).resolve().parent.parent / "data" / "labelled"
CLASSES = {
    "crate": np.array([[-1, -0.7], [1, -0.7], [1, 0.7], [-1, 0.7]]),
    "cone": np.array([[0, -1], [0.9, 0.8], [-0.9, 0.8]]),
    "kite": np.array([[0, -1], [0.7, -0.3], [0, 1], [-0.7, -0.3]]),
}
COLOURS = np.array([[230, 60, 50], [50, 220, 70], [60, 80, 235]])
# The size of each picture, and the class, centre and radius of its objects.
PICTURES = {
    "dock": ((160, 120), [(0, 42, 44, 25), (1, 112, 40, 24), (2, 88, 88, 22)]),
    "field": ((128, 128), [(1, 44, 80, 30), (2, 96, 40, 26)]),
    "yard": ((120, 150), [(2, 36, 40, 28), (0, 86, 118, 30)]),
}


def covered(vertices: Array, x: Array, y: Array) -> Array:
    """Which points lie in a convex polygon that runs clockwise."""
    edges = zip(vertices, np.roll(vertices, -1, axis=0))
    return np.all([(b[0] - a[0]) * (y - a[1]) >= (b[1] - a[1]) * (x - a[0]) for a, b in edges], axis=0)


def path_for(kind: str, name: str) -> Path:
    (FOLDER / kind).mkdir(parents=True, exist_ok=True)
    return FOLDER / kind / name


def yolo_line(number: int, shares: Array) -> str:
    return " ".join([str(number), *(f"{share:.6f}" for share in shares.flat)]) + "\n"


def keypoints_of(vertices: Array) -> Array:
    """The middle, and halfway from there to the leftmost and the rightmost vertex."""
    middle = vertices.mean(axis=0)
    return np.array(
        [middle, *((middle + vertices[pick(vertices[:, 0])]) / 2 for pick in (np.argmin, np.argmax))]
    )


def coco_annotation(number: int, vertices: Array) -> dict[str, Any]:
    """`vertices` count from the picture's corner."""
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    x, y = vertices.T
    return {
        "category_id": number,
        "bbox": np.round([*low, *(high - low)], 2).tolist(),
        "segmentation": [vertices.round(2).flatten().tolist()],
        "area": round(float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2, 2),
        "keypoints": [value for point in keypoints_of(vertices).round(2).tolist() for value in (*point, 2)],
        "num_keypoints": 3,
        "iscrowd": 0,
    }


def write_picture(
    name: str, size: tuple[int, int], objects: list[tuple[int, int, int, int]]
) -> list[dict[str, Any]]:
    """Gives its COCO annotations, without ids."""
    y, x = np.mgrid[: size[1], : size[0]]
    picture = np.dstack([70 + 14 * ((x // 16 + y // 16) % 2)] * 3).astype(float)
    mask = np.zeros(x.shape, np.uint8)
    boxes, polygons, oriented, poses, points = "", "", "", "", "class,x,y\n"
    annotations = []
    offsets = [(dx / 4 - 0.375, dy / 4 - 0.375) for dx in range(4) for dy in range(4)]
    for number, centre_x, centre_y, radius in objects:
        class_name, outline = list(CLASSES.items())[number]
        vertices = outline * radius + [centre_x + 0.3, centre_y + 0.3]
        coverage = np.mean([covered(vertices, x + dx, y + dy) for dx, dy in offsets], axis=0)[..., None]
        picture += coverage * (COLOURS[number] - picture)
        mask[covered(vertices, x, y)] = number + 1
        shares = (vertices + 0.5) / size
        low, high = shares.min(axis=0), shares.max(axis=0)
        boxes += yolo_line(number, np.array([(low + high) / 2, high - low]))
        polygons += yolo_line(number, shares)
        oriented += yolo_line(number, np.array([low, [high[0], low[1]], high, [low[0], high[1]]]))
        poses += (
            boxes.splitlines()[-1] + "".join(f" {u:.6f} {v:.6f} 2" for u, v in keypoints_of(shares)) + "\n"
        )
        annotations.append(coco_annotation(number, vertices + 0.5))
        points += f"{class_name},{centre_x},{centre_y}\n"
    Image.fromarray(picture.round().astype(np.uint8)).save(
        path_for("images", f"{name}.jpg"), quality=92, subsampling=0
    )
    indexed = Image.fromarray(mask)
    indexed.putpalette([0, 0, 0, *COLOURS.flatten().tolist()])
    indexed.save(path_for("masks", f"{name}.png"))
    path_for("boxes", f"{name}.txt").write_text(boxes)
    path_for("polygons", f"{name}.txt").write_text(polygons)
    path_for("points", f"{name}.csv").write_text(points)
    path_for("oriented", f"{name}.txt").write_text(oriented)
    path_for("poses", f"{name}.txt").write_text(poses)
    return annotations


def main() -> None:
    coco: dict[str, list[dict[str, Any]]] = {"images": [], "annotations": []}
    for image_id, (name, (size, objects)) in enumerate(PICTURES.items(), 1):
        coco["images"].append(
            {"id": image_id, "file_name": f"{name}.jpg", "width": size[0], "height": size[1]}
        )
        for annotation in write_picture(name, size, objects):
            coco["annotations"].append(
                {"id": len(coco["annotations"]) + 1, "image_id": image_id, **annotation}
            )
    keypoints = ["middle", "left", "right"]
    coco["categories"] = [
        {"id": number, "name": name, "keypoints": keypoints} for number, name in enumerate(CLASSES)
    ]
    (FOLDER / "coco.json").write_text(json.dumps(coco) + "\n")


if __name__ == "__main__":
    main()
