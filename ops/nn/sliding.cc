#include "omlite/ops/nn/sliding.h"

#include <algorithm>

#include "omlite/ops/builder/requirements.h"

namespace omlite::ops {
namespace {

int64_t Usual(const Dim& size) { return std::max<int64_t>(size.typical(), 1); }

/// Rows are cut first, and channels only if that leaves fewer than `tiles`.
int64_t PixelsOnCpu(const KernelBuilder& k, const WindowView& all, const Shape& shape, int64_t tiles) {
  const int64_t cached = std::max(VectorTileElements(k, 0, 0) / shape[2], Usual(all.x.out_size));
  const int64_t share = CeilDiv(shape[1], tiles);
  return all.y.out_size == 1 ? std::max<int64_t>(share, 28)
                             : std::max(std::min(share, cached), Usual(all.x.out_size));
}

/// A narrow image is widened for each tile, so tiles are tall enough that few rows are widened twice.
int64_t PixelsToWiden(const KernelBuilder& k, const WindowView& all, const Shape& shape, int64_t tiles) {
  const int64_t tall =
      std::min(CeilDiv(5 * all.y.kernel, all.y.stride), Usual(all.y.out_size)) * Usual(all.x.out_size);
  return std::min(std::max(PixelsOnCpu(k, all, shape, tiles), all.y.out_size == 1 ? 1 : tall),
                  std::max<int64_t>(VectorTileElements(k, 0, 0) / 12, 1));
}

/// A chip loads the rows between two tiles twice, so it cuts many channels first.
int64_t PixelsOnChip(const WindowView& all, const Shape& shape, int64_t tiles) {
  const int64_t share = CeilDiv(shape[1], tiles / std::clamp<int64_t>(shape[2] / 96, 1, tiles));
  return all.y.out_size == 1 ? std::max<int64_t>(share, 28) : RoundUp(share, Usual(all.x.out_size));
}

}  // namespace

Dims ImageShape(const Dims& shape) {
  return {shape[0], Product(std::span(shape).subspan(1, shape.size() - 2)), shape.back()};
}

GlobalTensor AsImages(const GlobalTensor& tensor) {
  return tensor.With(*tensor.layout.Reshaped(ImageShape(tensor.dims())));
}

Status RequireImages(const Window& window, const Ints& kernel) {
  constexpr int64_t kLimit = int64_t{1} << 24;
  if (kernel.empty() || kernel.size() > 2)
    return FallsBack("it has no tile program for {} spatial axes", kernel.size());
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    if (std::max({Product(kernel), window.stride(axis), window.dilation(axis),
                  window.pad_before(axis).high()}) > kLimit) {
      return FallsBack("its window is too large");
    }
  }
  return Ok();
}

Status RequireSteadyWindowSum(const Profile& profile, isa::Opcode opcode, const Ints& kernel) {
  constexpr int64_t kMostTaps = 1024;
  if (Product(kernel) <= kMostTaps || (profile.in_place && profile.has(opcode))) return Ok();
  return FallsBack("the Vector unit's sum of more than {} taps would drift", kMostTaps);
}

WindowView AllWindows(const Window& window, const Ints& kernel, const Dims& input, const Dims& output) {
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
      rows_(PairedPart(all.y.out_size, FloorDiv(pixels, all.x.out_size))),
      cols_(all.x.out_size.is_fixed() ? Min(pixels, all.x.out_size) : PairedPart(all.x.out_size, pixels)) {
  all_.most_pixels = pixels;
}

WindowView PixelTiles::At(const Scalar& index) const {
  WindowView view = all_;
  view.rows = PartOf(all_.y.out_size, rows_, index / across());
  view.cols = PartOf(all_.x.out_size, cols_, index % across());
  return view;
}

void ForChannelTiles(KernelBuilder& k, const WindowView& all,
                     const std::function<void(const Scalar&, const WindowView&, const Range&)>& body) {
  const Dims sizes = ImageShape(k.output().dims());
  const Shape shape = {Usual(sizes[0]), Usual(sizes[1]), Usual(sizes[2])};
  const Dim cycles = FloorDiv(Product(sizes) * (all.taps() + 4), 8);
  const int64_t wanted =
      CeilDiv(k.profile().in_order && cycles.high() < 60'000 ? 1 : k.profile().cores, shape[0]);
  const bool on_cpu = k.profile().in_place;
  const bool widens = on_cpu && k.input(0).dtype != DataType::kF32;
  const int64_t size = widens   ? PixelsToWiden(k, all, shape, wanted)
                       : on_cpu ? PixelsOnCpu(k, all, shape, wanted)
                                : PixelsOnChip(all, shape, wanted);
  const PixelTiles pixels(all, size);
  const int64_t slices =
      on_cpu ? CeilDiv(wanted, Usual(pixels.count())) : std::max<int64_t>(wanted / Usual(pixels.count()), 1);
  int64_t channels = EvenPart(shape[2], CeilDiv(shape[2], slices) + 15, 16);
  if (widens)
    channels = EvenPart(
        shape[2],
        std::min(channels + 16, 2 * VectorTileElements(k, 0, 0) / size / (all.y.stride * all.x.stride)), 32);
  k.Parallel({sizes[0], pixels.count(), CeilDiv(sizes[2], channels)}, cycles, [&](const Scalars& index) {
    body(index[0], pixels.At(index[1]), PartOf(sizes[2], channels, index[2]));
  });
}

}  // namespace omlite::ops
