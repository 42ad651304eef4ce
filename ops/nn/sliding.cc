#include "omlite/ops/nn/sliding.h"

#include <algorithm>

#include "omlite/ops/builder/requirements.h"

namespace omlite::ops {
namespace {

/// Rows are cut first, and channels only if that leaves fewer than `tiles`.
int64_t PixelsOnCpu(const KernelBuilder& k, const WindowView& all, const Shape& shape, int64_t tiles) {
  const int64_t cached = std::max(VectorTileElements(k, 0, 0) / shape[2], all.x.out_size);
  const int64_t share = CeilDiv(shape[1], tiles);
  return all.y.out_size == 1 ? std::max<int64_t>(share, 28)
                             : std::max(std::min(share, cached), all.x.out_size);
}

/// A narrow image is widened for each tile, so tiles are tall enough that few rows are widened twice.
int64_t PixelsToWiden(const KernelBuilder& k, const WindowView& all, const Shape& shape, int64_t tiles) {
  const int64_t tall = std::min(CeilDiv(5 * all.y.kernel, all.y.stride), all.y.out_size) * all.x.out_size;
  return std::min(std::max(PixelsOnCpu(k, all, shape, tiles), all.y.out_size == 1 ? 1 : tall),
                  std::max<int64_t>(VectorTileElements(k, 0, 0) / 12, 1));
}

/// A chip loads the rows between two tiles twice, so it cuts many channels first.
int64_t PixelsOnChip(const WindowView& all, const Shape& shape, int64_t tiles) {
  const int64_t share = CeilDiv(shape[1], tiles / std::clamp<int64_t>(shape[2] / 96, 1, tiles));
  return all.y.out_size == 1 ? std::max<int64_t>(share, 28) : RoundUp(share, all.x.out_size);
}

}  // namespace

Shape ImageShape(const Shape& shape) {
  return {shape[0], Product(std::span(shape).subspan(1, shape.size() - 2)), shape.back()};
}

GlobalTensor AsImages(const GlobalTensor& tensor) {
  return tensor.With(*tensor.layout.Reshaped(ImageShape(tensor.shape())));
}

Status RequireImages(const Window& window, const Shape& kernel) {
  constexpr int64_t kLimit = int64_t{1} << 24;
  if (kernel.empty() || kernel.size() > 2)
    return FallsBack("it has no tile program for {} spatial axes", kernel.size());
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    if (std::max({Product(kernel), window.stride(axis), window.dilation(axis),
                  std::abs(window.pad_before(axis))}) > kLimit) {
      return FallsBack("its window is too large");
    }
  }
  return Ok();
}

Status RequireSteadyWindowSum(const Profile& profile, isa::Opcode opcode, const Shape& kernel) {
  constexpr int64_t kMostTaps = 1024;
  if (Product(kernel) <= kMostTaps || (profile.in_place && profile.has(opcode))) return Ok();
  return FallsBack("the Vector unit's sum of more than {} taps would drift", kMostTaps);
}

WindowView AllWindows(const Window& window, const Shape& kernel, const Shape& input, const Shape& output) {
  const auto along = [&](size_t axis) {
    return WindowAxis{kernel[axis],    window.stride(axis), window.dilation(axis), window.pad_before(axis),
                      input[axis + 1], output[axis + 1]};
  };
  const WindowAxis y = kernel.size() == 2 ? along(0) : WindowAxis{.in_size = 1};
  const WindowAxis x = along(kernel.size() - 1);
  return {y, x, {0, y.out_size}, {0, x.out_size}};
}

PixelTiles::PixelTiles(const WindowView& all, int64_t pixels)
    : all_(all),
      size_{EvenPart(all_.y.out_size, pixels / all_.x.out_size), std::min(pixels, all_.x.out_size)} {}

WindowView PixelTiles::At(const Scalar& index) const {
  WindowView view = all_;
  view.rows = PartOf(all_.y.out_size, size_.rows, index / across());
  view.cols = PartOf(all_.x.out_size, size_.cols, index % across());
  return view;
}

void ForChannelTiles(KernelBuilder& k, const WindowView& all,
                     const std::function<void(const Scalar&, const WindowView&, const Range&)>& body) {
  const Shape shape = ImageShape(k.output().shape());
  const int64_t cycles = Product(shape) * (all.taps() + 4) / 8;
  const int64_t wanted = CeilDiv(k.profile().in_order && cycles < 60'000 ? 1 : k.profile().cores, shape[0]);
  const bool on_cpu = k.profile().in_place;
  const bool widens = on_cpu && k.input(0).dtype != DataType::kF32;
  const int64_t size = widens   ? PixelsToWiden(k, all, shape, wanted)
                       : on_cpu ? PixelsOnCpu(k, all, shape, wanted)
                                : PixelsOnChip(all, shape, wanted);
  const PixelTiles pixels(all, size);
  const int64_t slices =
      on_cpu ? CeilDiv(wanted, pixels.count()) : std::max<int64_t>(wanted / pixels.count(), 1);
  int64_t channels = EvenPart(shape[2], CeilDiv(shape[2], slices) + 15, 16);
  if (widens)
    channels = EvenPart(
        shape[2],
        std::min(channels + 16, 2 * VectorTileElements(k, 0, 0) / size / (all.y.stride * all.x.stride)), 32);
  k.Parallel({shape[0], pixels.count(), CeilDiv(shape[2], channels)}, cycles, [&](const Scalars& index) {
    body(index[0], pixels.At(index[1]), PartOf(shape[2], channels, index[2]));
  });
}

}  // namespace omlite::ops
