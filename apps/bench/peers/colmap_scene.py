"""Reconstructs a scene by the recipe of docs/features.md, beside COLMAP's own SIFT and exhaustive matcher.

Every step has one thread, and times are CPU seconds: user plus system. It needs `warpix` and `colmap` on the
PATH. It exits with 1 unless warpix registers every image, with 90% of COLMAP's points, a reprojection error
within 5% of COLMAP's, and three times its speed.
"""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

Figures = dict[str, float]
ENVIRONMENT = {"QT_QPA_PLATFORM": "offscreen", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
MODEL_LINES = {"registered": "Registered images", "points": "Points", "error": "Mean reprojection error"}


def run(folder: Path, command: str) -> str:
    """The command's stdout and stderr."""
    done = subprocess.run(
        command.split(), cwd=folder, env=os.environ | ENVIRONMENT, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done.stdout + done.stderr


def seconds_of(folder: Path, command: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(folder, command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def reconstruct(folder: Path, images: Path, steps: dict[str, str]) -> Figures:
    """The seconds of each step, and the figures of the largest model."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "sparse").mkdir(parents=True)
    (folder / "images").symlink_to(images.resolve())
    figures = {name: seconds_of(folder, command) for name, command in steps.items()}
    figures["seconds"] = sum(figures.values())
    run(
        folder,
        "colmap mapper --database_path scene.db --image_path images --output_path sparse "
        "--Mapper.num_threads 1",
    )
    models = [dict.fromkeys(MODEL_LINES, 0.0)]
    for model in sorted((folder / "sparse").iterdir()):
        text = run(folder, f"colmap model_analyzer --path sparse/{model.name}")
        models.append(
            {key: float(re.findall(rf"{line}: ([\d.]+)", text)[0]) for key, line in MODEL_LINES.items()}
        )
    return figures | max(models, key=lambda model: model["registered"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder of photographs from one camera, and nothing else")
    parser.add_argument(
        "work", type=Path, help="a folder for this scene; COLMAP's own result in it is reused"
    )
    parser.add_argument("--features", default="--contrast 0.02 --max 8192", help="flags for warpix features")
    options = parser.parse_args()
    database = "--database_path scene.db"
    reader = f"{database} --image_path images --ImageReader.single_camera 1"
    matcher = f"{database} --SiftMatching.use_gpu 0 --SiftMatching.num_threads 1"
    one_core = "--device cpu -j 1 -f colmap"

    kept = options.work / "colmap.json"
    if not kept.exists():
        steps = {
            "features": f"colmap feature_extractor {reader} --SiftExtraction.use_gpu 0 "
            "--SiftExtraction.num_threads 1",
            "matching": f"colmap exhaustive_matcher {matcher}",
        }
        kept.write_text(json.dumps(reconstruct(options.work / "colmap", options.images, steps)))
    theirs = json.loads(kept.read_text())
    steps = {
        "features": f"warpix features {one_core} --ignore-orientation {options.features} images/ -o keys/",
        "matching": f"warpix match {one_core} --pairs all keys/ -o matches.txt",
        "feature import": f"colmap feature_importer {reader} --import_path keys",
        "verification": f"colmap matches_importer {matcher} --match_list_path matches.txt --match_type raw",
    }
    ours = reconstruct(options.work / "warpix", options.images, steps)

    print(f"{'':16}{'warpix':>10}{'COLMAP':>10}")
    for key, value in ours.items():
        print(f"{key:16}{value:10.4g}" + (f"{theirs[key]:10.4g}" if key in theirs else ""))
    conditions = {
        "every image": ours["registered"] == len(list(options.images.iterdir())),
        "the points": ours["points"] >= 0.9 * theirs["points"],
        "the error": ours["error"] <= 1.05 * theirs["error"],
        "the speed": 3 * ours["seconds"] <= theirs["seconds"],
    }
    if missed := [name for name, holds in conditions.items() if not holds]:
        sys.exit("missed: " + ", ".join(missed))


if __name__ == "__main__":
    main()
