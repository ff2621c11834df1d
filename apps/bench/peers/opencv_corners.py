"""The 2000 strongest corners in OpenCV. Arguments: harris, shi-tomasi or fast, and the threads."""

import sys

from peer import read_image, report, require


def main() -> None:
    cv2 = require("cv2")
    method = sys.argv[1]
    cv2.setNumThreads(int(sys.argv[2]))
    image = read_image()
    fast = cv2.FastFeatureDetector.create(20)

    def find() -> None:
        if method == "fast":
            fast.detect(image)
        else:
            cv2.goodFeaturesToTrack(image, 2000, 0.01, 0, useHarrisDetector=method == "harris")

    report(f"OpenCV {cv2.__version__}", find)


if __name__ == "__main__":
    main()
