"""The two nearest references of each query in OpenCV. Arguments: l2 or hamming, and the threads."""

import sys

from peer import read_image, report, require


def main() -> None:
    cv2 = require("cv2")
    cv2.setNumThreads(int(sys.argv[2]))
    queries, references = read_image(), read_image()
    if sys.argv[1] == "hamming":
        norm, result_type = cv2.NORM_HAMMING, cv2.CV_32S
    else:
        # OpenCV's SIFT gives floats, and its matcher has its fastest path for them.
        norm, result_type = cv2.NORM_L2, cv2.CV_32F
        queries, references = queries.astype("f4"), references.astype("f4")
    # This is BFMatcher's search, without the cost of making a Python object of each match.
    report(
        f"OpenCV {cv2.__version__}",
        lambda: cv2.batchDistance(queries, references, result_type, normType=norm, K=2),
    )


if __name__ == "__main__":
    main()
