"""stack's sigma-clip, focus, exposure and --skip-empty, beside NumPy, OpenCV and known answers."""

import warnings

import cv2
import numpy as np
import pytest
import tifffile

HEIGHT, WIDTH = 150, 224


def stacked(sh, flags, frames):
    for i, frame in enumerate(frames):
        np.save(f"frame{i:02}.npy", frame)
    sh(f"warpix stack {flags} frame*.npy -o out.npy; rm frame*.npy")
    return np.load("out.npy")


def blurred(image, sigma):
    return cv2.GaussianBlur(image, (0, 0), sigma) if sigma > 0 else image


def scene(seed):
    """Colour with detail at every scale, from 0 to 1."""
    random = np.random.default_rng(seed)
    layers = [s * blurred(random.normal(size=(HEIGHT, WIDTH, 3)), s) for s in (1, 3, 9, 20)]
    return cv2.normalize(sum(layers), None, 0, 1, cv2.NORM_MINMAX)


def as_bytes(image):
    return np.clip(np.round(255 * image), 0, 255).astype(np.uint8)


def with_borders(frames):
    """As align leaves them: all but the first are transparent along one side."""
    frames = [np.dstack([frame, np.full((HEIGHT, WIDTH), 255, np.uint8)]) for frame in frames]
    frames[1][:7] = 0
    frames[2][:, :9] = 0
    return frames


def clipped_mean(frames, sigmas, least):
    median = np.nanmedian(frames, axis=0)
    distance = np.abs(frames - median)
    deviation = np.maximum(1.482602218505602 * np.nanmedian(distance, axis=0), least)
    mean = np.nanmean(np.where(distance <= sigmas * deviation, frames, np.nan), axis=0)
    return np.where(np.isnan(mean), median, mean)


@pytest.mark.parametrize(("count", "sigmas"), [(1, 3), (2, 3), (5, 3), (6, 0.5), (10, 2.5), (37, 3)])
@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_sigma_clip_follows_its_definition(sh, count, sigmas, dtype, white):
    random = np.random.default_rng(count)
    shape = (count, 9, 31, 7)
    frames = (white * np.clip(0.4 + 0.01 * random.standard_t(2, shape), 0, 1)).astype(dtype)
    if white == 1:
        frames[random.random(shape) < 0.2] = np.nan
    with warnings.catch_warnings(action="ignore"):
        expected = clipped_mean(frames.astype(float), sigmas, least=white > 1) / white
    result = stacked(sh, f"--op sigma-clip --sigma {sigmas} --depth float --memory 4K", frames)
    np.testing.assert_allclose(result, expected, rtol=1e-6)


@pytest.mark.parametrize("count", [5, 7, 10])
def test_sigma_clip_removes_a_trail_and_is_quieter_than_the_median(sh, count):
    frames = np.random.default_rng(count).normal(2000, 50, (count, 60, 80)).astype(np.uint16)
    frames[1, 30] += 2000
    frames[3, :, 40] = 65535
    error = stacked(sh, "--op sigma-clip", frames) - 2000.0
    assert np.abs(error).max() < 150  # The trail would leave at least 200.
    assert error.std() < 0.96 * np.median(frames, axis=0).std()


@pytest.mark.parametrize("op", ["mean", "max", "min", "median"])
def test_skip_empty_leaves_out_nans_and_transparent_pixels(sh, op):
    random = np.random.default_rng(1)
    frames = random.integers(0, 256, (4, 12, 13, 4)).astype(np.uint8)
    frames[..., 3][random.random((4, 12, 13)) < 0.5] = 0
    floats = np.where(frames[..., 3:] > 0, frames[..., :3], np.nan).astype(np.float32)
    with warnings.catch_warnings(action="ignore"):
        expected = getattr(np, "nan" + op)(floats, axis=0)
    assert np.isnan(expected).any()
    np.testing.assert_allclose(stacked(sh, f"--op {op} --skip-empty", floats), expected, rtol=1e-6)
    rgba = np.dstack([np.floor(np.nan_to_num(expected) + 0.5), frames[..., 3].max(axis=0)])
    np.testing.assert_array_equal(stacked(sh, f"--op {op} --skip-empty", frames), rgba)


@pytest.mark.parametrize("op", ["sigma-clip", "focus", "exposure", "median --skip-empty"])
def test_each_band_has_its_own_gaps(sh, op):
    frames = np.full((3, 20, 30, 3), 100, np.float32)
    frames[0, :9, :, 0] = frames[1, :, :12] = frames[:, 15, 20, 2] = -9999
    for i, frame in enumerate(frames):
        tifffile.imwrite(f"{i}.tif", frame, photometric="rgb", extratags=[(42113, "s", 0, "-9999")])
    sh(f"warpix stack --op {op} ?.tif -o out.tif")
    np.testing.assert_allclose(tifffile.imread("out.tif"), frames.max(axis=0), rtol=1e-6)


def test_sigma_needs_sigma_clip(sh):
    np.save("a.npy", np.zeros((2, 2), np.uint8))
    assert "--sigma has no effect" in sh("warpix stack --sigma 2 a.npy -o b.npy").stderr
    assert "above 0" in sh("warpix stack --op sigma-clip --sigma 0 a.npy -o b.npy", 2).stderr


@pytest.mark.parametrize(
    ("axes", "op", "warns"), [("ZCYX", "focus", True), ("TZYX", "focus", False), ("ZCYX", "max", False)]
)
def test_choosing_among_channels_is_warned_of(sh, axes, op, warns):
    tifffile.imwrite("a.tif", np.zeros((2, 2, 8, 8), np.uint8), imagej=True, metadata={"axes": axes})
    assert ("several channels" in sh(f"warpix stack --op {op} a.tif -o b.tif").stderr) == warns


def brackets():
    light = np.exp(7 * scene(2)) / 100
    return [as_bytes((light * time) ** (1 / 2.2)) for time in (1, 0.25, 4)]


@pytest.mark.parametrize("grey", [False, True])
def test_exposure_is_opencvs(sh, grey):
    frames = [frame[..., 1].copy() if grey else frame for frame in brackets()]
    expected = cv2.createMergeMertens().process(frames)
    assert np.abs(stacked(sh, "--op exposure --depth float", frames) - expected).mean() < 0.5 / 255
    assert np.abs(stacked(sh, "--op exposure", frames) - as_bytes(expected).astype(int)).mean() < 0.5


def test_exposure_is_not_darkened_by_empty_borders(sh):
    whole = stacked(sh, "--op exposure", brackets())
    result = stacked(sh, "--op exposure", with_borders(brackets()))
    assert (result[..., 3] == 255).all()
    assert np.abs(result[12:, 14:, :3] - whole[12:, 14:].astype(int)).mean() < 2


def focus_frames(sharp, count=5):
    """A tilted plane, of which each frame has one strip in focus."""
    strip = (np.arange(WIDTH) * count // WIDTH)[None, :, None]
    copies = [blurred(sharp, 1.5 * steps) for steps in range(count)]
    return [as_bytes(np.choose(np.abs(strip - i), copies)) for i in range(count)]


def sharpness_of_blocks(image):
    energy = cv2.Laplacian(image.astype(float), -1) ** 2
    return np.sqrt(energy[:128].reshape(4, 32, -1, 32, 3).mean(axis=(1, 3, 4)))


def test_focus_is_as_sharp_as_the_best_frame_everywhere(sh):
    sharp = scene(3)
    frames = focus_frames(sharp)
    result = stacked(sh, "--op focus", frames)
    assert cv2.PSNR(result, as_bytes(sharp)) > 40
    best = np.max([sharpness_of_blocks(frame) for frame in frames], axis=0)
    assert (sharpness_of_blocks(result) >= 0.98 * best).all()


def test_focus_does_not_take_empty_borders_for_detail(sh):
    sharp = scene(4)
    result = stacked(sh, "--op focus", with_borders(focus_frames(sharp)))
    assert (result[..., 3] == 255).all()
    assert cv2.PSNR(result[7:, :, :3].copy(), as_bytes(sharp[7:])) > 40


def test_focus_leaves_no_halo_beside_an_edge(sh):
    sharp = np.full((HEIGHT, WIDTH), 0.15)
    sharp[50:100, 60:150] = 0.9
    noise = np.random.default_rng(5).uniform(-2 / 255, 2 / 255, (3, HEIGHT, WIDTH))
    frames = [as_bytes(blurred(sharp, sigma) + n) for sigma, n in zip((10, 0, 4), noise, strict=True)]
    assert np.abs(stacked(sh, "--op focus", frames) - 255 * sharp).max() < 4
