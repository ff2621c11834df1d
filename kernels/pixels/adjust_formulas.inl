// Included by adjust.hpp for scalars, and by adjust.cpp for vectors.

/// Every step keeps NaN.
struct AdjustFormula {
  template <class Pixels, class Real>
  static WARPIX_HD Real clipped(const AdjustKernel& kernel, Real value) {
    const Real black = Pixels::all(0);
    const Real white = Pixels::all(kernel.white());
    return choose(value < black, black, choose(white < value, white, value));
  }

  /// The steps before contrast.
  template <class Pixels, class Real>
  static WARPIX_HD Real brightened(const AdjustKernel& kernel, Real sample) {
    Real value = sample - kernel.low;
    if (kernel.span != kernel.white()) value = value * kernel.white() / kernel.span;
    if (kernel.clips) value = clipped<Pixels>(kernel, value);
    return kernel.brightness == 1 ? value : clipped<Pixels>(kernel, value * kernel.brightness);
  }

  /// The steps before saturation.
  template <class Pixels, class Real>
  static WARPIX_HD Real toned(const AdjustKernel& kernel, Real sample) {
    const Real value = brightened<Pixels>(kernel, sample);
    if (kernel.contrast == 1) return value;
    return clipped<Pixels>(kernel, value * kernel.contrast + (1 - kernel.contrast) * kernel.meanGrey);
  }

  template <class Pixels, class Real>
  static WARPIX_HD Real curved(const AdjustKernel& kernel, Real value) {
    const float white = kernel.white();
    if (const float exponent = kernel.exponent; exponent != 1)
      value = Pixels::each(value / white, [=](float share) { return signedPower(share, exponent); }) * white;
    return kernel.inverts ? white - value : value;
  }

  template <class Pixels, class Real>
  static WARPIX_HD Real lookedUp(const AdjustKernel& kernel, Real value, int channel) {
    const AdjustKernel::Table& table = kernel.table;
    if (table.rows == 0) return value;
    const float* column = table.values + (table.columns == 1 ? 0 : channel);
    const Real entry = Pixels::each(value, [&](float level) {
      return std::isnan(level)
                 ? level
                 : column[size_t(int(clampTo(level + 0.5F, 0.0F, kernel.white())) * table.columns)];
    });
    const float white = whiteOf(kernel.target.shape.type);
    return white == table.white ? entry : entry * white / table.white;
  }

  /// All steps, where channels do not mix.
  template <class Pixels, class Real>
  static WARPIX_HD Real alone(const AdjustKernel& kernel, Real sample, int channel) {
    return lookedUp<Pixels>(kernel, curved<Pixels>(kernel, toned<Pixels>(kernel, sample)), channel);
  }

  template <class Pixels>
  static WARPIX_HD void mix(const AdjustKernel& kernel, const Pixels& pixels) {
    using Real = typename Pixels::Real;
    constexpr float kRed = kGreyWeights[0], kGreen = kGreyWeights[1], kBlue = kGreyWeights[2];
    Real rgb[3];
    for (int c = 0; c < 3; ++c) rgb[c] = toned<Pixels>(kernel, pixels.load(kernel.source, c));
    const Real grey = (1 - kernel.saturation) * (kRed * rgb[0] + kGreen * rgb[1] + kBlue * rgb[2]);
    for (Real& value : rgb) {
      if (kernel.saturation != 1) value = clipped<Pixels>(kernel, value * kernel.saturation + grey);
      value = curved<Pixels>(kernel, value);
    }
    if (kernel.table.takesLuma)
      rgb[0] = rgb[1] = rgb[2] = 0.299F * rgb[0] + 0.587F * rgb[1] + 0.114F * rgb[2];
    for (int c = 0; c < 3; ++c) pixels.store(kernel.target, c, lookedUp<Pixels>(kernel, rgb[c], c));
  }

  template <class Pixels>
  static WARPIX_HD void make(const AdjustKernel& kernel, const Pixels& pixels) {
    const ImageShape& from = kernel.source.shape;
    const int colours = kernel.target.shape.colourChannels();
    if (kernel.mixesChannels()) {
      mix(kernel, pixels);
    } else {
      for (int c = 0; c < colours; ++c) {
        const auto sample = pixels.load(kernel.source, minOf(c, from.colourChannels() - 1));
        pixels.store(kernel.target, c, alone<Pixels>(kernel, sample, c));
      }
    }
    if (!from.hasAlpha()) return;
    const float scale = whiteOf(kernel.target.shape.type) / whiteOf(from.type);
    pixels.store(kernel.target, colours, pixels.load(kernel.source, from.channels - 1) * scale);
  }
};
