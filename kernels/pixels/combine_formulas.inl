// Included by combine.hpp for scalars, and by combine.cpp for vectors.

struct CombineFormula {
  /// Add to Max. NaN on either side gives NaN.
  template <class Number>
  static WARPIX_HD Number exactly(CombineOp op, Number a, Number b) {
    if (op == CombineOp::Add) return a + b;
    if (op == CombineOp::Subtract) return a - b;
    if (op == CombineOp::Difference) return choose(a < b, b - a, a - b);
    if (op == CombineOp::Min) return choose(a <= b, a, choose(b < a, b, a + b));
    return choose(b <= a, a, choose(a < b, b, a + b));
  }

  /// Add to Blend.
  template <class Real>
  static WARPIX_HD Real arithmetic(CombineOp op, Real a, Real b, float white, float weight) {
    if (op == CombineOp::Multiply) return a * b / white;
    if (op == CombineOp::Divide) return a * white / b;
    return op == CombineOp::Blend ? a * (1 - weight) + b * weight : exactly(op, a, b);
  }

  /// From 0 to 1.
  template <class Pixels>
  static WARPIX_HD auto alphaOf(const ImageView& image, const Pixels& pixels) {
    if (!image.shape.hasAlpha()) return Pixels::all(1);
    return pixels.load(image, image.shape.channels - 1) / whiteOf(image.shape.type);
  }

  /// 0 where all channels are gaps, and otherwise 1.
  template <class Pixels>
  static WARPIX_HD auto coverageOf(const ImageView& image, const Pixels& pixels) {
    auto coverage = Pixels::all(mayHaveGaps(image.shape) ? 0 : 1);
    for (int c = 0; mayHaveGaps(image.shape) && c < image.shape.channels; ++c)
      coverage = choose(pixels.load(image, c) <= Pixels::all(INFINITY), Pixels::all(1), coverage);
    return coverage;
  }

  /// Where gaps become transparency, samples are read as they are.
  static WARPIX_HD ImageView ignoringGapsIf(bool ignores, ImageView image) {
    if (ignores) image.shape.hasNoData = false;
    return image;
  }

  /// In the source's units.
  template <class Pixels>
  static WARPIX_HD auto colourOf(const CombineKernel& kernel, const ImageView& image, const Pixels& pixels,
                                 int channel) {
    const auto sample = pixels.load(image, minOf(channel, image.shape.colourChannels() - 1));
    const SampleType type = kernel.source.shape.type;
    return image.shape.type == type ? sample : sample * whiteOf(type) / whiteOf(image.shape.type);
  }

  template <class Pixels>
  static WARPIX_HD void mask(const CombineKernel& kernel, const Pixels& pixels) {
    using Real = typename Pixels::Real;
    const Real zero = Pixels::all(0);
    Real keeps = zero;
    for (int c = 0; c < kernel.other.shape.colourChannels(); ++c) {
      const Real sample = pixels.load(kernel.other, c);
      keeps = choose(zero < sample, sample, choose(sample < zero, zero - sample, keeps));
    }
    keeps = choose(zero < alphaOf(kernel.other, pixels), keeps, zero);
    const ImageView source = ignoringGapsIf(kernel.target.shape.hasAlpha(), kernel.source);
    if (kernel.target.shape.hasAlpha()) keeps = choose(zero < coverageOf(kernel.source, pixels), keeps, zero);
    for (int c = 0; c < kernel.target.shape.channels; ++c) {
      const Real kept =
          c < source.shape.channels ? pixels.load(source, c) : Pixels::all(whiteOf(source.shape.type));
      pixels.store(kernel.target, c,
                   choose(zero < keeps, kept, Pixels::all(kernel.fill[minOf(c, 3)])) * kernel.scale);
    }
  }

  /// Blend, Over and Under: a mean in which alpha is weight. What has no weight adds nothing, even if it is
  /// NaN.
  template <class Pixels>
  static WARPIX_HD void composite(const CombineKernel& kernel, const Pixels& pixels) {
    using Real = typename Pixels::Real;
    const Real zero = Pixels::all(0);
    Real own = alphaOf(kernel.source, pixels);
    Real others = alphaOf(kernel.other, pixels);
    const bool hasAlpha = kernel.target.shape.hasAlpha();
    const bool seesThroughGaps = hasAlpha || kernel.op == CombineOp::Over;
    const ImageView other = ignoringGapsIf(seesThroughGaps, kernel.other);
    if (seesThroughGaps) others = others * coverageOf(kernel.other, pixels);
    if (kernel.op == CombineOp::Under) {
      own = own * kernel.weight;
      others = others * (1.0F - own);
    } else {
      others = others * kernel.weight;
      own = kernel.op == CombineOp::Blend && hasAlpha ? own * (1 - kernel.weight) : own * (1.0F - others);
    }
    const Real alpha = own + others;
    const int colours = kernel.target.shape.colourChannels();
    for (int c = 0; c < colours; ++c) {
      const Real a = colourOf(kernel, kernel.source, pixels, c);
      const Real b = colourOf(kernel, other, pixels, c);
      const Real sum = a * own + b * others;
      const Real mean = choose(others == zero, a, choose(own == zero, b, hasAlpha ? sum / alpha : sum));
      pixels.store(kernel.target, c, mean * kernel.scale);
    }
    if (hasAlpha) pixels.store(kernel.target, colours, alpha * whiteOf(kernel.target.shape.type));
  }

  /// The source's alpha is kept but for the other's gaps, and the other's alpha says how far the operation
  /// applies.
  template <class Pixels>
  static WARPIX_HD void calculate(const CombineKernel& kernel, const Pixels& pixels) {
    using Real = typename Pixels::Real;
    const ImageShape& shape = kernel.source.shape;
    const ImageView other = ignoringGapsIf(shape.hasAlpha(), kernel.other);
    const Real strength = alphaOf(other, pixels);
    const int colours = kernel.target.shape.colourChannels();
    for (int c = 0; c < colours; ++c) {
      const Real a = colourOf(kernel, kernel.source, pixels, c);
      Real value = arithmetic(kernel.op, a, colourOf(kernel, other, pixels, c), whiteOf(shape.type), 0);
      if (kernel.other.shape.hasAlpha()) {
        const Real partly = choose(strength < Pixels::all(1), a + (value - a) * strength, value);
        value = choose(Pixels::all(0) < strength, partly, a);
      }
      pixels.store(kernel.target, c, value * kernel.scale);
    }
    if (shape.hasAlpha())
      pixels.store(
          kernel.target, colours,
          pixels.load(kernel.source, shape.channels - 1) * coverageOf(kernel.other, pixels) * kernel.scale);
  }

  template <class Pixels>
  static WARPIX_HD void make(const CombineKernel& kernel, const Pixels& pixels) {
    if (kernel.op == CombineOp::Mask) return mask(kernel, pixels);
    kernel.op >= CombineOp::Blend ? composite(kernel, pixels) : calculate(kernel, pixels);
  }
};
