// One pixel of a patch, for `Real` a float or a vector of floats.

/// Where a pixel of the patch lies in the input, from (wholeX, wholeY).
template <class Real>
WARPIX_HD void patchOffset(const PatchMap& map, Real column, float row, Real& x, Real& y) {
  const Real inverseDepth = 1.0F / (column * map.m[2][0] + (row * map.m[2][1] + 1.0F));
  x = (column * map.m[0][0] + row * map.m[0][1]) * inverseDepth + map.fractionX;
  y = (column * map.m[1][0] + row * map.m[1][1]) * inverseDepth + map.fractionY;
}

/// `reference(dx, dy)` is a neighbour of the pixel, and `input(dx, dy)` one of the four samples about its
/// image, which lies at the given fractions between them. Each side's base, a sample at the patch's corner,
/// is subtracted so that faint texture on a bright ground is not lost to rounding.
template <class Real, class Reference, class Input>
WARPIX_HD void addPatchPixel(Reference reference, float referenceBase, Input input, float inputBase,
                             Real fractionX, Real fractionY, Real (&sums)[PatchSums::kTerms]) {
  const Real topLeft = input(0, 0);
  const Real bottomLeft = input(0, 1);
  const Real above = topLeft + (input(1, 0) - topLeft) * fractionX;
  const Real below = bottomLeft + (input(1, 1) - bottomLeft) * fractionX;
  const Real centre = reference(0, 0);
  const Real left = reference(-1, 0);
  const Real right = reference(1, 0);
  const Real up = reference(0, -1);
  const Real down = reference(0, 1);
  const Real signals[] = {(left + right) + (up + down) - centre * 4.0F, centre - referenceBase,
                          above - inputBase + (below - above) * fractionY, (right - left) * 0.5F,
                          (down - up) * 0.5F};
  WARPIX_UNROLL
  for (int i = 0; i < PatchSums::kSignals; ++i) {
    sums[i] = sums[i] + signals[i];
    WARPIX_UNROLL
    for (int j = 0; j <= i; ++j) {
      Real& sum = sums[PatchSums::productTerm(i, j)];
      sum = sum + signals[i] * signals[j];
    }
  }
}
