#!/usr/bin/env python3
"""Prints scikit-image's PSNR and SSIM for the pairs in tests/vision/compare/comparison_test.cpp, as rows of its table."""

import numpy as np
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

# Width, height, channels, sample type, white, the value of the brightest sample, the size of the noise.
CASES = [
    (11, 11, 1, "U8", 255, 255, 40),
    (150, 90, 3, "U8", 255, 255, 6),
    (67, 41, 4, "U8", 255, 255, 128),
    (40, 33, 2, "U16", 65535, 65535, 20),
    (33, 80, 3, "F32", 1, 1, 10),
    (48, 24, 1, "F32", 1, 1024, 3),
]


def main() -> None:
    for width, height, channels, name, white, top, noise in CASES:
        y, x, c = np.indices((height, width, channels))
        golden = (3 * x + 2 * y + 50 * c + 90 * (x // 8 % 2) * (y // 8 % 2)) % 256
        actual = np.clip(
            golden + (x * x * 7 + y * y * 13 + x * y * 5 + c * 11) % (2 * noise + 1) - noise, 0, 255
        )
        scale = top / 256 if name == "F32" else top // 255
        first, second = golden * float(scale), actual * float(scale)
        psnr = peak_signal_noise_ratio(first, second, data_range=white)
        ssim = structural_similarity(
            first,
            second,
            data_range=white,
            channel_axis=2,
            gaussian_weights=True,
            sigma=1.5,
            use_sample_covariance=False,
        )
        shape = f"{{{width}, {height}, {channels}, SampleType::{name}}}"
        print(f"{{{shape}, {scale}, {noise}, {psnr:.10f}, {ssim:.10f}}},")


if __name__ == "__main__":
    main()
