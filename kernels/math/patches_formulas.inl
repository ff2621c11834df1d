// One pixel of a patch, for `Real` a float or a vector of floats.

/// Where a pixel of the patch lies in the input, from (wholeX, wholeY).
template <class Real>
WARPIX_HD void patchOffset(const PatchMap& map, Real column, float row, Real& x, Real& y) {
  const Real inverseDepth = 1.0F / (column * map.m[2][0] + (row * map.m[2][1] + 1.0F));
  x = (column * map.m[0][0] + row * map.m[0][1]) * inverseDepth + map.fractionX;
  y = (column * map.m[1][0] + row * map.m[1][1]) * inverseDepth + map.fractionY;
}

/// `reference(dx, dy)` is a neighbour of the pixel, and `input(dx, dy)` one of the four samples about its
/// image, which lies at the given fractions between them. Each side is measured from a sample at the patch's
/// corner, its base, which keeps faint texture on a bright ground.
template <class Real, class Reference, class Input>
WARPIX_HD void addPatchPixel(Reference reference, float referenceBase, Input input, float inputBase,
                             Real fractionX, Real fractionY, Real (&sums)[PatchSums::kTerms]) {
  const Real topLeft = input(0, 0);
  const Real bottomLeft = input(0, 1);
  const Real above = topLeft + (input(1, 0) - topLeft) * fractionX;
  const Real below = bottomLeft + (input(1, 1) - bottomLeft) * fractionX;
  const Real a = reference(0, 0) - referenceBase;
  const Real b = above - inputBase + (below - above) * fractionY;
  const Real x = (reference(1, 0) - reference(-1, 0)) * 0.5F;
  const Real y = (reference(0, 1) - reference(0, -1)) * 0.5F;
  const Real terms[] = {a, b, x, y, a * a, a * b, b * b, x * a, x * b, y * a, y * b, x * x, x * y, y * y};
  WARPIX_UNROLL
  for (int term = 0; term < PatchSums::kTerms; ++term) sums[term] = sums[term] + terms[term];
}
