"""The two nearest references of each query in PyTorch, on the GPU. Argument: l2 or hamming."""

import sys

from peer import read_image, report, require


def main() -> None:
    torch = require("torch")
    numpy = require("numpy")
    hamming = sys.argv[1] == "hamming"
    sides = [read_image(), read_image()]
    if hamming:
        # With bits as -1 and 1, the largest product belongs to the smallest distance.
        sides = [torch.from_numpy(numpy.unpackbits(side, axis=1)).cuda().half() * 2 - 1 for side in sides]
    else:
        sides = [torch.from_numpy(side).cuda().float() for side in sides]
    queries, references = sides

    def search() -> None:
        if hamming:
            torch.topk(queries @ references.T, 2)
        else:
            torch.topk(torch.cdist(queries, references), 2, largest=False)
        torch.cuda.synchronize()

    report(f"PyTorch {torch.__version__.split('+')[0]}", search)


if __name__ == "__main__":
    main()
