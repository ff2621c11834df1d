// What one point adds to the normal equations, for `Real` a double or a vector of doubles.

/// Each factor is summed times u u, u v, u, v v, v and 1, or some of those.
template <class Real>
struct PointTerms {
  Real u;
  Real v;
  Real factors[NormalSums::kFactors];
};

/// For a point at (u, v) in normalised coordinates, with the information matrix (xx, xy, yy). The residual is
/// that matrix times the wanted displacement, in pixels.
template <class Real>
WARPIX_HD PointTerms<Real> pointTerms(Real u, Real v, Real residualX, Real residualY, Real xx, Real xy,
                                      Real yy, Real score) {
  // Row r of the matrix moves the point along (1, 0), (0, 1) or (-u, -v); column c scales that by u, v or 1.
  const Real xw = 0.0 - (xx * u + xy * v);
  const Real yw = 0.0 - (xy * u + yy * v);
  return {u,
          v,
          {xx, xy, xw, yy, yw, 0.0 - (xw * u + yw * v), residualX, residualY,
           0.0 - (residualX * u + residualY * v), score}};
}
