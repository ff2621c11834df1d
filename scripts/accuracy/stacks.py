"""The public focus stack and exposure brackets, aligned and merged as the manual says. Peer: MergeMertens."""

import cv2
import numpy as np

from accuracy.bench import Bench

BLOCK = 32


def merged(bench: Bench, scene: str, operation: str) -> tuple[list[np.ndarray], np.ndarray]:
    """The aligned frames, and their stack."""
    folder, result = bench.folder / scene, bench.folder / f"{scene}.png"
    flags = ("--sequence", "--crop", "--interp", "cubic", "-f", "png", "--json")
    records = bench.records("align", *flags, bench.data / "scenes" / scene, "-o", f"{folder}/")
    frames = [np.asarray(cv2.imread(record["output"])) for record in records if record["status"] == "ok"]
    bench.check(f"{scene}: {len(frames)} of {len(records)} frames have a model", len(frames) == len(records))
    bench.records("stack", "--op", operation, folder, "-o", result)
    return frames, np.asarray(cv2.imread(str(result)))


def block_sharpness(picture: np.ndarray) -> np.ndarray:
    """The root mean square of the Laplacian."""
    energy = cv2.Laplacian(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.CV_64F) ** 2
    rows, columns = np.floor_divide(energy.shape, BLOCK)
    blocks = energy[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK)
    return np.sqrt(blocks.mean(axis=(1, 3)))


def evaluate(bench: Bench) -> None:
    frames, result = merged(bench, "focus", "focus")
    shares = block_sharpness(result) / np.max([block_sharpness(frame) for frame in frames], axis=0)
    least, low, median = np.quantile(shares, [0, 0.05, 0.5])
    text = f"least {least:.2f}, 5th percentile {low:.2f}, median {median:.2f}"
    bench.check(
        f"focus, sharpness over the best frame's in {shares.size} blocks: {text}",
        least >= 0.85 and low >= 0.98,
    )

    frames, result = merged(bench, "brackets", "exposure")
    # OpenCV weighs its first channel as red.
    peer = cv2.createMergeMertens().process([frame[..., ::-1].copy() for frame in frames])[..., ::-1]
    difference = np.abs(result - (255 * peer).round().clip(0, 255))
    text = f"mean {difference.mean():.2f}, greatest {difference.max():.0f}"
    bench.check(f"exposure, levels from MergeMertens: {text}", difference.mean() < 0.5)
