#include "kernels/jpeg/scan_check.hpp"

namespace warpix {

void launch(const ScanCheckKernel& kernel, ThreadPool& /*threads*/) {
  for (int i = 0; i < kernel.pieceCount; ++i) {
    const ScanPiece piece = kernel.pieces[i];
    const ScanPlace from = piece.startsInterval ? ScanPlace{piece.begin} : kernel.walks[i - 1].to;
    kernel.walks[i] = walkScanPiece(*kernel.rules, kernel.words, piece, from);
  }
}

}  // namespace warpix
