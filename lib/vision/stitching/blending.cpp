// Each pixel first comes from the image whose centre is nearest. Multiband blending (Burt and Adelson 1983)
// then works on how each image differs from that picture, so it changes nothing where the images agree.
#include "vision/stitching/blending.hpp"

#include <algorithm>
#include <bit>

#include "vision/geometry/warp.hpp"

namespace warpix::stitching {
namespace {

constexpr int kLongestPieceSide = 1152;
constexpr int kMostHalvings = 5;
/// Going down a pyramid and up again reaches this many pixels of its coarsest level.
constexpr int kPyramidReach = 4;
/// An image whose area shrinks below this share is averaged, and not only sampled.
constexpr double kAliasingShrink = 0.4;
constexpr int kProbeSpacing = 16;

/// From where `pose` puts an image to the square in which its outer edges are at -1 and 1.
Matrix3 toUnitSquare(Size size, const Matrix3& pose) {
  return Matrix3::scale(2.0 / size.width, 2.0 / size.height) *
         Matrix3::shift(-size.centre().x, -size.centre().y) * reversed(pose);
}

/// Planes from the finest on.
using Planes = std::vector<Image>;

fusion::Plane planeOf(const Image& image) { return {image.view()}; }
fusion::Plane planeOf(const Image& image, const Box& box, int level = 0) {
  return {partOf(image, {box.left >> level, box.top >> level, box.width >> level, box.height >> level})};
}

}  // namespace

/// Works on the piece and the margin that its pyramids reach. All boxes are aligned to their coarsest pixels.
class Blender::Piece {
 public:
  Piece(const Blender& blender, Stream& stream, const Box& piece)
      : blender_(blender),
        stream_(stream),
        halvings_(blender.halvings_),
        piece_(piece),
        region_(piece.grown(halvings_ == 0 ? 0 : kPyramidReach << halvings_)
                    .within({0, 0, blender.result_.width, blender.result_.height})
                    .aligned(1 << halvings_)),
        source_(blender.placed_[0].image->shape()),
        claims_(zeros(region_.size())) {
    for (int c = 0; c < source_.channels; ++c) picture_.push_back(zeros(region_.size()));
  }

  Image make() {
    std::vector<Placed> present;
    std::ranges::copy_if(blender_.placed_, std::back_inserter(present),
                         [&](const Placed& placed) { return !placed.box.within(region_).empty(); });
    if (blender_.blend_ != Blend::Feather && !Empties::of(source_, true).possible()) narrowToOwned(present);
    std::erase_if(present, [&](const Placed& placed) { return sourceBox(placed).empty(); });
    // Layers wait for the second pass as far as pieceBytes() allows.
    std::vector<std::optional<Layer>> kept;
    double area = 0;
    const bool corrects = blender_.blend_ == Blend::Multiband && present.size() > 1;
    for (const Placed& placed : present) {
      Layer layer = layerOf(placed);
      lay(layer);
      area += layer.box.area();
      kept.push_back(corrects && area <= 2 * region_.area() ? std::optional(std::move(layer)) : std::nullopt);
    }
    if (corrects) {
      corrections_.resize(source_.colourChannels());
      for (Planes& sums : corrections_) {
        for (int level = 0; level <= halvings_; ++level) sums.push_back(zeros(halved(region_.size(), level)));
      }
      for (size_t i = 0; i < present.size(); ++i)
        correct(kept[i] ? std::exchange(kept[i], {}).value() : layerOf(present[i]),
                nearOthers(present[i], present));
      for (const Planes& sums : corrections_) {
        for (int level = halvings_ - 1; level >= 0; --level)
          expand(planeOf(sums[level + 1]), planeOf(sums[level]),
                 fusion::Collapse<false>{planeOf(sums[level])});
      }
    }
    return result();
  }

 private:
  /// An image as it lies in a box of the region.
  struct Layer {
    Box box;
    Image priority;
    Planes channels;
  };

  static Size halved(Size size, int times) {
    return {divideRoundingUp(size.width, 1 << times), divideRoundingUp(size.height, 1 << times)};
  }
  static ImageShape planeShape(Size size) {
    return {size.width, size.height, 1, SampleType::F32, ChannelKind::Numbers};
  }

  Image zeros(Size size) const {
    Image plane = stream_.image(planeShape(size));
    stream_.zero(plane.row(0), plane.shape().storageBytes());
    return plane;
  }

  template <class Formula>
  void run(Size grid, const Formula& formula) const {
    stream_.run(fusion::GridKernel<Formula>{planeShape(grid), formula});
  }

  template <class Use>
  void expand(const fusion::Plane& coarse, const fusion::Plane& fine, const Use& use) const {
    run({coarse.view.shape.width, fine.view.shape.height},
        fusion::Expand<Use>{coarse, fine.view.shape.width, use});
  }

  /// The levels above `finest` are added to `storage`.
  std::vector<fusion::Plane> pyramidOf(const fusion::Plane& finest, Planes& storage) const {
    std::vector levels = {finest};
    for (int level = 1; level <= halvings_; ++level) {
      const Size size = halved({finest.view.shape.width, finest.view.shape.height}, level);
      levels.push_back(planeOf(storage.emplace_back(stream_.image(planeShape(size)))));
      run(size, fusion::Reduce<false>{levels[level - 1], levels[level]});
    }
    return levels;
  }

  /// Narrows each box to the surroundings of where its image has the highest priority. That is tried on a
  /// grid, and along the image's edges, where it may be alone in a thin strip.
  void narrowToOwned(std::vector<Placed>& images) const {
    std::vector<Matrix3> maps;
    std::vector<Point> probes;
    const Box area = region_.grown(kProbeSpacing);
    for (const Placed& placed : images) {
      const Matrix3& map = maps.emplace_back(toUnitSquare(sizeOf(*placed.image), placed.pose));
      const Matrix3 back = reversed(map);
      const int steps = 2 + (placed.box.width + placed.box.height) / kProbeSpacing;
      for (int i = 0; i <= steps; ++i) {
        constexpr double kEdge = 1 - 1e-9;
        const double along = kEdge * (2.0 * i / steps - 1);
        for (const Point edge : {Point{along, kEdge}, {along, -kEdge}, {kEdge, along}, {-kEdge, along}})
          probes.push_back(back.apply(edge));
      }
    }
    std::erase_if(probes, [&](Point at) {
      return at.x < area.left || at.y < area.top || at.x > area.right() || at.y > area.bottom();
    });
    for (int y = area.top; y <= area.bottom(); y += kProbeSpacing) {
      for (int x = area.left; x <= area.right(); x += kProbeSpacing) probes.push_back({double(x), double(y)});
    }
    std::vector<Polygon> owned(images.size());
    for (const Point probe : probes) {
      std::pair<double, size_t> best;
      for (size_t i = 0; i < maps.size(); ++i) {
        const auto [u, v] = maps[i].apply(probe);
        const double priority = std::max(0.0, 1 - std::fabs(u)) * std::max(0.0, 1 - std::fabs(v));
        if (maps[i].depthAt(probe) > 0 && priority > best.first) best = {priority, i};
      }
      if (best.first > 0) owned[best.second].push_back(probe);
    }
    for (size_t i = 0; i < images.size(); ++i) {
      const Box box = Box::around(owned[i]).grown(2 * kProbeSpacing + (kPyramidReach << halvings_));
      images[i].box = owned[i].empty() ? Box() : box.within(images[i].box);
    }
  }

  /// In the mosaic, with room for the image's pyramids to fade out.
  Box boxOf(const Placed& placed) const {
    return placed.box.grown(1 << halvings_).aligned(1 << halvings_).within(region_);
  }

  /// The part of that box which its overlaps with the others can change, in the region.
  Box nearOthers(const Placed& placed, std::span<const Placed> all) const {
    Polygon corners;
    for (const Placed& other : all) {
      const Box shared = placed.box.within(other.box).within(region_);
      if (&other == &placed || shared.empty()) continue;
      corners.push_back({double(shared.left), double(shared.top)});
      corners.push_back({double(shared.right()), double(shared.bottom())});
    }
    if (corners.empty()) return {};
    return Box::around(corners)
        .grown(kPyramidReach << halvings_)
        .aligned(1 << halvings_)
        .within(boxOf(placed))
        .from(region_);
  }

  /// The part of an image that lands in its box.
  Box sourceBox(const Placed& placed) const {
    if (placed.box.within(region_).empty()) return {};
    const Box box = boxOf(placed);
    const Matrix3 map = Matrix3::shift(-box.left, -box.top) * placed.pose;
    Polygon corners = overlapOn(sizeOf(*placed.image), map, box.size());
    if (corners.empty()) return {};
    const Matrix3 back = reversed(map);
    for (Point& corner : corners) corner = back.apply(corner);
    return Box::around(corners).grown(4).within(Box::of(sizeOf(*placed.image)));
  }

  Layer layerOf(const Placed& placed) const {
    const Box box = boxOf(placed), part = sourceBox(placed);
    const Size size = sizeOf(*placed.image);
    Image source(source_.resized(part.width, part.height));
    copyRows(partOf(*placed.image, part), source.view());
    const Matrix3 map = Matrix3::shift(-box.left, -box.top) * placed.pose;
    const bool shrinks = magnificationAt(map, size.centre()) < kAliasingShrink;
    const Image warped = warp(
        stream_, stream_.toDevice(std::move(source)), map * Matrix3::shift(part.left, part.top), box.size(),
        {shrinks ? Interpolation::Linear : Interpolation::Cubic, Border::Replicate, {}, shrinks});
    Layer layer{box.from(region_), stream_.image(planeShape(box.size()))};
    const Image brightening = stream_.image(planeShape(box.size()));

    fusion::PlaceImage place{{},
                             float(widenessOf(size)),
                             blender_.exposure_.vignetting,
                             planeOf(layer.priority),
                             planeOf(brightening)};
    std::ranges::copy(toUnitSquare(size, map).values, place.toImage);
    run(box.size(), place);
    withSampleType(source_.type, [&]<class T>(T) {
      const fusion::Frame<T> frame{warped.view(), Empties::of(source_, true)};
      if (frame.empties.possible()) run(box.size(), fusion::YieldGaps<T>{frame, planeOf(layer.priority)});
      for (int c = 0; c < source_.channels; ++c) {
        const fusion::Plane plane =
            planeOf(layer.channels.emplace_back(stream_.image(planeShape(box.size()))));
        c < source_.colourChannels()
            ? run(box.size(), fusion::EvenChannel<T>{frame, c, placed.gains[c], blender_.exposure_.shoulder,
                                                     planeOf(brightening), plane})
            : run(box.size(), fusion::TakeChannel<T, false>{frame, c, plane});
      }
    });
    return layer;
  }

  void lay(const Layer& layer) const {
    const bool feathers = blender_.blend_ == Blend::Feather;
    const fusion::Plane priority = planeOf(layer.priority), claims = planeOf(claims_, layer.box);
    for (int c = 0; c < source_.channels; ++c) {
      const fusion::Plane image = planeOf(layer.channels[c]), picture = planeOf(picture_[c], layer.box);
      feathers ? run(layer.box.size(), fusion::LayChannel<true>{image, priority, claims, picture})
               : run(layer.box.size(), fusion::LayChannel<false>{image, priority, claims, picture});
    }
    run(layer.box.size(), fusion::RaiseClaims{feathers, priority, claims});
  }

  /// Adds the Laplacian pyramid of the layer's difference, weighted by the Gaussian one of what it owns.
  void correct(const Layer& layer, const Box& box) const {
    if (box.empty()) return;
    const Size size = box.size();
    const Box inLayer = box.from(layer.box);
    const fusion::Plane priority = planeOf(layer.priority, inLayer);
    const Image owned = stream_.image(planeShape(size));
    run(size, fusion::MarkOwned{priority, planeOf(claims_, box), planeOf(owned)});
    Planes weightStorage;
    const std::vector<fusion::Plane> weights = pyramidOf(planeOf(owned), weightStorage);
    // Zeros above the coarsest level make that one like the others.
    const Image beyond = zeros(halved(size, halvings_ + 1));
    for (int c = 0; c < source_.colourChannels(); ++c) {
      const fusion::Plane difference = planeOf(layer.channels[c], inLayer);
      run(size, fusion::SubtractPicture{difference, priority, planeOf(picture_[c], box)});
      Planes storage;
      std::vector<fusion::Plane> levels = pyramidOf(difference, storage);
      levels.push_back(planeOf(beyond));
      for (int level = 0; level <= halvings_; ++level) {
        expand(levels[level + 1], levels[level],
               fusion::AddDetail<false>{levels[level], weights[level],
                                        planeOf(corrections_[c][level], box, level)});
      }
    }
  }

  Image result() const {
    Image target = stream_.image(blender_.result_.resized(piece_.width, piece_.height));
    const Box own = piece_.from(region_);
    const Image zeroRow = zeros({piece_.width, 1});
    const fusion::Plane nothing{{zeroRow.view().data, 0, planeShape(piece_.size())}};
    for (int c = 0; c < target.channels(); ++c) {
      const bool added = c >= source_.channels;
      withSampleType(target.type(), [&]<class T>(T) {
        const T gap = emptySample<T>(target.shape());
        run(piece_.size(),
            fusion::PutMosaic<T>{added ? nothing : planeOf(picture_[c], own),
                                 size_t(c) < corrections_.size() ? planeOf(corrections_[c][0], own) : nothing,
                                 planeOf(claims_, own), target.view(), c, added ? 1.0F : 0.0F,
                                 float(toSample<T>(blender_.fill_.at(c))), float(gap),
                                 float(NoData::of(target.shape()).avoidedBy(gap))});
      });
    }
    return target;
  }

  const Blender& blender_;
  Stream& stream_;
  int halvings_;
  Box piece_;
  Box region_;
  ImageShape source_;
  Image claims_;
  /// For each channel.
  Planes picture_;
  std::vector<Planes> corrections_;
};

Blender::Blender(Views views, const Poses& poses, const Exposure& exposure, Blend blend,
                 const ImageShape& result, const PixelValues& fill)
    : exposure_(exposure), blend_(blend), result_(result), fill_(fill) {
  int shortest = kMaxSide;
  for (size_t i = 0; i < views.size(); ++i) {
    if (!poses[i]) continue;
    const Box box = Box::around(mappedOutline(views[i]->size(), poses[i].value()));
    placed_.push_back({&views[i]->image, poses[i].value(), box, exposure.gains[i]});
    shortest = std::min({shortest, box.width, box.height});
  }
  // The coarsest pixel is about a twentieth of an image.
  if (blend == Blend::Multiband)
    halvings_ = std::clamp(int(std::bit_width(unsigned(shortest / 14))) - 1, 1, kMostHalvings);
}

Size Blender::pieceSize() const {
  const auto shareOf = [](int side) {
    return divideRoundingUp(side, divideRoundingUp(side, kLongestPieceSide));
  };
  return {shareOf(result_.width), shareOf(result_.height)};
}

std::vector<Box> Blender::pieces() const {
  std::vector<Box> pieces;
  const Box whole{0, 0, result_.width, result_.height};
  const Size size = pieceSize();
  for (int top = 0; top < whole.height; top += size.height) {
    for (int left = 0; left < whole.width; left += size.width)
      pieces.push_back(Box{left, top, size.width, size.height}.within(whole));
  }
  return pieces;
}

uint64_t Blender::pieceBytes() const {
  return uint64_t(Box::of(pieceSize()).grown(kPyramidReach << halvings_).area()) *
         (30 + 22 * result_.channels + 3 * result_.pixelBytes());
}

Image Blender::make(Stream& stream, const Box& piece) const { return Piece(*this, stream, piece).make(); }

}  // namespace warpix::stitching
