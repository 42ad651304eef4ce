#include "omlite/ops/nn/sliding.h"

#include <algorithm>

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/requirements.h"

namespace omlite::ops {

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
  if (Product(kernel) <= kMostTaps || RunsInPlace(profile, opcode)) return Ok();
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
  const Dim cycles = FloorDiv(Product(sizes) * (all.taps() + 4), 8);
  const int64_t wanted =
      CeilDiv(k.profile().in_order && cycles.high() < 60'000 ? 1 : k.profile().cores, Usual(sizes[0]));
  const SlidingSize size{.all = all, .pixels = Usual(sizes[1]), .channels = Usual(sizes[2]), .tiles = wanted};
  const int64_t tile_pixels = CoreOf(k).SlidingPixels(k, size);
  const PixelTiles pixels(all, tile_pixels);
  const int64_t channels = CoreOf(k).SlidingChannels(k, size, tile_pixels, Usual(pixels.count()));
  k.Parallel({sizes[0], pixels.count(), CeilDiv(sizes[2], channels)}, cycles, [&](const Scalars& index) {
    body(index[0], pixels.At(index[1]), PartOf(sizes[2], channels, index[2]));
  });
}

}  // namespace omlite::ops
