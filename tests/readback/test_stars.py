"""--features stars from the command line, on a night whose hot pixels outnumber and outshine its stars."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from results import records

HEIGHT, WIDTH = 180, 240
CORNERS = np.array([[0, 0, 1], [WIDTH, 0, 1], [0, HEIGHT, 1], [WIDTH, HEIGHT, 1]], float).T
HOT = 20000 * (np.random.default_rng(0).random((HEIGHT, WIDTH)) < 0.005)


def pose(time, speed=1):
    """From a frame to the first: the sky turns about a pole that is out of view."""
    cos, sin = np.cos(0.02 * speed * time), np.sin(0.02 * speed * time)
    return np.array(
        [[cos, -sin, 100 - 100 * cos - 300 * sin], [sin, cos, -300 - 100 * sin + 300 * cos], [0, 0, 1]]
    )


def starlight(matrix, seed=1):
    random = np.random.default_rng(seed)
    x, y, _ = np.linalg.inv(matrix) @ [*random.uniform(-450, 450, (2, 900)), np.ones(900)]
    across, down = (np.exp(-((np.arange(n) - at[:, None]) ** 2) / 4.5) for at, n in ((x, WIDTH), (y, HEIGHT)))
    return 1000 + (down.T * random.uniform(500, 6000, 900)) @ across


def shoot(name, light):
    Path(name).parent.mkdir(exist_ok=True)
    noise = np.random.default_rng(list(name.encode())).normal(0, 30, light.shape)
    tifffile.imwrite(name, (light + HOT + noise).astype(np.uint16))


def error_of(record, truth):
    found = np.reshape(record["matrix"], (3, 3)) @ CORNERS
    return np.abs(found / found[2] - truth @ CORNERS).max()


@pytest.mark.parametrize("model", ["homography", "similarity"])
@pytest.mark.parametrize("speed", [0, 0.05, 3])
def test_the_sky_is_followed_however_little_it_moves(sh, model, speed):
    shoot("a.tif", starlight(pose(0)))
    shoot("b.tif", starlight(pose(1, speed)))
    (record,) = records(sh(f"warpix homography --features stars --model {model} -r a.tif b.tif"))
    assert error_of(record, pose(1, speed)) < 0.1
    assert record["found_by"] == "stars"


def test_another_sky_or_a_cloud_on_the_same_sensor_has_no_model(sh):
    shoot("a.tif", starlight(pose(0)))
    shoot("other.tif", starlight(pose(0), seed=2))
    shoot("cloud.tif", np.full((HEIGHT, WIDTH), 3000))
    found = records(sh("warpix homography --features stars -r a.tif other.tif cloud.tif", 1))
    assert [record["status"] for record in found] == ["no-model"] * 2


def test_a_sequence_follows_the_sky_out_of_the_first_view(sh):
    for time in range(12):
        shoot(f"night/{time}.tif", starlight(pose(time, 3)))
    found = records(sh("warpix homography --sequence --features stars night"))
    assert max(error_of(record, pose(time, 3)) for time, record in enumerate(found)) < 0.3
    assert records(sh("warpix homography --sequence --features stars night -j 1")) == found


def test_the_recipe_removes_hot_pixels_and_a_trail(sh):
    for time in range(9):
        shoot(
            f"night/{time}.tif",
            starlight(pose(time)) + 9000 * (time == 4) * (np.arange(HEIGHT) == 90)[:, None],
        )
    sh(
        "warpix align --features stars -r night/0.tif night/ --interp cubic --fill transparent"
        " | warpix stack --op sigma-clip --depth 16 -o sky.tif"
    )
    result = tifffile.imread("sky.tif")
    assert (result[..., 1] == 65535).all()
    # At the edges, too few frames cover the sky to outvote a hot pixel.
    error = (result[..., 0] - starlight(pose(0)))[30:-30, 60:-60]
    assert np.abs(error).max() < 400
    assert error.std() < 20
