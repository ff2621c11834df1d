"""OpenCV's keypoints and descriptors of one image. Arguments: sift or orb, the most keypoints, threads."""

import sys

from peer import read_image, report, require


def main() -> None:
    cv2 = require("cv2")
    method, count, threads = sys.argv[1:]
    cv2.setNumThreads(int(threads))
    image = read_image()
    finder = (cv2.SIFT_create if method == "sift" else cv2.ORB_create)(int(count))
    report(f"OpenCV {cv2.__version__}", lambda: finder.detectAndCompute(image, None))


if __name__ == "__main__":
    main()
