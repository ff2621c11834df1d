"""Times OpenCV and PyTorch for warpix-bench, which starts this once (see python_peer.hpp).

A request is a line "IMAGE_COUNT FUNCTION ARGUMENT..." and that many images. The reply is a line
"PEER<tab>SECONDS" and the result as an image, or else one line that says what failed. An image is a line
"HEIGHT WIDTH CHANNELS SAMPLE_BYTES" and its samples.
"""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from peer import require, reuse_memory

MOST_RUNS = 9
ENOUGH_SECONDS = 0.25
# As on the other side, this many images take turns, so that none stays in a cache.
IMAGES_IN_TURN = 4
BAND_ROWS = 16

numpy = require("numpy")
cv2 = require("cv2")
OPENCV = f"OpenCV {cv2.__version__}"


class Run(NamedTuple):
    peer: str
    seconds: float
    result: Any


def timed(work: Callable[[], Any], peer: str = OPENCV, calls: int = 1) -> Run:
    """The median time of `work`, which must wait for its device, after one run to warm up."""
    result = work()
    runs: list[float] = []
    while len(runs) < 3 or (len(runs) < MOST_RUNS and sum(runs) < ENOUGH_SECONDS):
        start = time.perf_counter()
        work()
        runs.append(time.perf_counter() - start)
    return Run(peer, statistics.median(runs) / calls, result)


def timed_in_turn(image: Any, target: Any, work: Callable[[Any, Any], object]) -> Run:
    sources = [image.copy() for _ in range(IMAGES_IN_TURN)]
    run = timed(lambda: [work(source, target) for source in sources], calls=IMAGES_IN_TURN)
    return run._replace(result=target)


def warp(image: Any, threads: str, interpolation: str, *numbers: str) -> Run:
    cv2.setNumThreads(int(threads))
    matrix = numpy.array(numbers, "f8").reshape(3, 3)
    function, matrix = (cv2.warpPerspective, matrix) if matrix[2, :2].any() else (cv2.warpAffine, matrix[:2])
    size, flags = image.shape[1::-1], getattr(cv2, f"INTER_{interpolation.upper()}")
    return timed_in_turn(image, image.copy(), lambda source, to: function(source, matrix, size, to, flags))


def resize(image: Any, width: str, height: str, interpolation: str, threads: str) -> Run:
    cv2.setNumThreads(int(threads))
    size, flags = (int(width), int(height)), getattr(cv2, f"INTER_{interpolation.upper()}")
    target = cv2.resize(image, size)
    return timed_in_turn(image, target, lambda source, to: cv2.resize(source, size, to, 0, 0, flags))


def gaussian(image: Any, sigma: str, threads: str) -> Run:
    cv2.setNumThreads(int(threads))
    size = (8 * int(sigma) + 1,) * 2
    return timed_in_turn(
        image, image.copy(), lambda source, to: cv2.GaussianBlur(source, size, int(sigma), to)
    )


def sharpen(image: Any, threads: str) -> Run:
    cv2.setNumThreads(int(threads))
    kernel = numpy.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], "f4")
    return timed_in_turn(image, image.copy(), lambda source, to: cv2.filter2D(source, -1, kernel, to))


def stretch(image: Any, low: str, high: str, gamma: str, threads: str) -> Run:
    cv2.setNumThreads(int(threads))
    shares = numpy.interp(range(256), [float(low), float(high)], [0, 1])
    table = numpy.round(255 * shares ** (1 / float(gamma))).astype("u1")
    return timed_in_turn(image, image.copy(), lambda source, to: cv2.LUT(source, table, to))


def threshold(image: Any, level: str, threads: str) -> Run:
    cv2.setNumThreads(int(threads))

    def binarise(source: Any, to: Any) -> None:
        grey = source if source.ndim == 2 else cv2.cvtColor(source, cv2.COLOR_RGB2GRAY, to)
        cv2.threshold(grey, float(level), 255, cv2.THRESH_BINARY, to)

    return timed_in_turn(image, numpy.empty(image.shape[:2], "u1"), binarise)


def combine(image: Any, operation: str, threads: str) -> Run:
    cv2.setNumThreads(int(threads))
    other = image.copy()
    if operation == "add":
        return timed_in_turn(image, image.copy(), lambda source, to: cv2.add(source, other, to))
    return timed_in_turn(
        image, image.copy(), lambda source, to: cv2.addWeighted(source, 0.75, other, 0.25, 0, to)
    )


def integral(image: Any, threads: str) -> Run:
    """Doubles are OpenCV's one type that holds any image's sums. The result is their bits as integers."""
    cv2.setNumThreads(int(threads))
    target = numpy.empty((image.shape[0] + 1, image.shape[1] + 1))
    run = timed_in_turn(image, target, lambda source, to: cv2.integral(source, to, cv2.CV_64F))
    return run._replace(result=target[1:, 1:, None].astype("i8").view("u2"))


def canny(image: Any, low: str, high: str, threads: str) -> Run:
    cv2.setNumThreads(int(threads))
    return timed_in_turn(
        image, image.copy(), lambda source, to: cv2.Canny(source, int(low), int(high), to, 3, True)
    )


def median(image: Any, side: str, threads: str) -> Run:
    cv2.setNumThreads(int(threads))
    return timed_in_turn(image, image.copy(), lambda source, to: cv2.medianBlur(source, int(side), to))


def sobel(image: Any, scale: str) -> Run:
    """The magnitude as floats, or times a `scale` other than 0 as bytes. Bands of rows stay in the cache."""
    cv2.setNumThreads(0)
    factor = float(scale)

    def magnitude(source: Any, target: Any) -> None:
        for top in range(0, len(source), BAND_ROWS):
            above = min(top, 1)
            grey = source[top - above : top + BAND_ROWS + 1]
            if grey.ndim == 3:
                grey = cv2.cvtColor(grey, cv2.COLOR_RGB2GRAY)
            dx, dy = (slope[above : above + BAND_ROWS].astype("f4") for slope in cv2.spatialGradient(grey))
            rows = target[top : top + BAND_ROWS]
            cv2.magnitude(dx, dy, dx if factor else rows)
            if factor:
                cv2.convertScaleAbs(dx, rows, factor)

    return timed_in_turn(image, numpy.empty(image.shape[:2], "u1" if factor else "f4"), magnitude)


def corners(image: Any, method: str, count: str) -> Run:
    cv2.setNumThreads(0)
    if method == "fast":
        run = timed(lambda: cv2.FastFeatureDetector.create(20).detect(image))
        return run._replace(result=cv2.KeyPoint.convert(run.result))
    harris = method == "harris"
    run = timed(lambda: cv2.goodFeaturesToTrack(image, int(count), 0.01, 0, useHarrisDetector=harris))
    return run._replace(result=run.result.reshape(-1, 2))


def features(image: Any, threads: str, method: str, count: str) -> Run:
    cv2.setNumThreads(int(threads))
    finder = (cv2.SIFT_create if method == "sift" else cv2.ORB_create)(int(count))
    run = timed(lambda: finder.detectAndCompute(image, None))
    return run._replace(result=cv2.KeyPoint.convert(run.result[0]))


def homographies(table: Any, method: str) -> Run:
    """Each row of the table is a problem, of x1, y1, x2, y2. Gives their numbers of inliers."""
    problems = [(pairs[:, :2].copy(), pairs[:, 2:].copy()) for pairs in table]

    def inliers(sources: Any, targets: Any) -> Any:
        return cv2.findHomography(sources, targets, getattr(cv2, method), 3, None, 100000, 0.999)[1].sum()

    run = timed(lambda: [inliers(*problem) for problem in problems], f"{OPENCV} {method}", len(problems))
    return run._replace(result=numpy.array([run.result], "f4"))


def opencv_nearest(queries: Any, references: Any, metric: str, threads: str) -> Run:
    """Gives each query's distances to its two nearest references."""
    cv2.setNumThreads(int(threads))
    if metric == "hamming":
        norm, result_type = cv2.NORM_HAMMING, cv2.CV_32S
    else:
        # OpenCV's SIFT gives floats, and its matcher has its fastest path for them.
        norm, result_type = cv2.NORM_L2, cv2.CV_32F
        queries, references = queries.astype("f4"), references.astype("f4")
    # This is BFMatcher's search, without the cost of making a Python object of each match.
    run = timed(lambda: cv2.batchDistance(queries, references, result_type, normType=norm, K=2))
    return run._replace(result=run.result[0].astype("f4"))


def torch_nearest(queries: Any, references: Any, metric: str) -> Run:
    """The same on the GPU."""
    torch = importlib.import_module("torch")
    hamming = metric == "hamming"
    if hamming:
        # With bits as -1 and 1, the largest product belongs to the smallest distance.
        bits = [numpy.unpackbits(side, axis=1) for side in (queries, references)]
        left, right = (torch.from_numpy(side).cuda().half() * 2 - 1 for side in bits)
    else:
        left, right = (torch.from_numpy(side).cuda().float() for side in (queries, references))

    def search() -> Any:
        best = torch.topk(left @ right.T if hamming else torch.cdist(left, right), 2, largest=hamming)
        torch.cuda.synchronize()
        return best.values

    run = timed(search, f"PyTorch {torch.__version__.split('+')[0]}")
    values = run.result.float().cpu().numpy()
    return run._replace(result=(left.shape[1] - values) / 2 if hamming else values)


PEERS: tuple[Callable[..., Run], ...] = (
    warp,
    resize,
    gaussian,
    sharpen,
    stretch,
    threshold,
    combine,
    integral,
    canny,
    median,
    sobel,
    corners,
    features,
    homographies,
    opencv_nearest,
    torch_nearest,
)


def read_image() -> Any:
    height, width, channels, sample_bytes = map(int, sys.stdin.buffer.readline().split())
    data = bytearray(sys.stdin.buffer.read(height * width * channels * sample_bytes))
    samples = numpy.frombuffer(data, {1: "u1", 2: "u2", 4: "f4"}[sample_bytes])
    return samples.reshape((height, width) if channels == 1 else (height, width, channels))


def reply_to(name: str, arguments: list[Any]) -> bytes:
    try:
        run = {peer.__name__: peer for peer in PEERS}[name](*arguments)
    except (ImportError, RuntimeError, AssertionError, cv2.error) as error:
        return f"{' '.join(str(error).split())[:500]}\n".encode()
    image = numpy.atleast_3d(run.result)
    header = f"{run.peer}\t{run.seconds}\n{' '.join(map(str, image.shape))} {image.itemsize}\n"
    return header.encode() + bytes(image.tobytes())


def main() -> None:
    reuse_memory()
    while request := sys.stdin.buffer.readline():
        count, name, *words = request.decode().split()
        sys.stdout.buffer.write(reply_to(name, [*(read_image() for _ in range(int(count))), *words]))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
