"""A homography in OpenCV for each row of x1, y1, x2, y2. Argument: the method, such as USAC_MAGSAC."""

import sys

from peer import read_image, report, require


def main() -> None:
    cv2 = require("cv2")
    method = getattr(cv2, sys.argv[1])
    problems = [(pairs[:, :2].copy(), pairs[:, 2:].copy()) for pairs in read_image()]

    def fit_all() -> None:
        for sources, targets in problems:
            cv2.findHomography(sources, targets, method, 3, maxIters=100000, confidence=0.999)

    report(f"OpenCV {cv2.__version__}", fit_all)


if __name__ == "__main__":
    main()
