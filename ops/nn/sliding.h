#pragma once

// What the tile programs of Conv and Pool share: tensors [N, spatial..., C] with one or two spatial axes,
// seen as a batch of images.

#include "omlite/ops/builder/kernel_builder.h"
#include "omlite/ops/builder/vector_stage.h"
#include "omlite/ops/builder/window_view.h"
#include "omlite/ops/nn/window.h"

namespace omlite::ops {

/// [N, pixels, C].
Dims ImageShape(const Dims& shape);
GlobalTensor AsImages(const GlobalTensor& tensor);

/// Ok if the window instructions can describe this.
Status RequireImages(const Window& window, const Ints& kernel);

/// Ok unless the profile lacks the instruction, and adding this many taps one by one would drift.
Status RequireSteadyWindowSum(const Profile& profile, isa::Opcode opcode, const Ints& kernel);
/// The windows of all of the output. One spatial axis is the width.
WindowView AllWindows(const Window& window, const Ints& kernel, const Dims& input, const Dims& output);

/// An output cut into rectangles of about a given number of pixels, and no more.
class PixelTiles {
 public:
  PixelTiles(const WindowView& all, int64_t pixels);

  Dim count() const { return CeilDiv(all_.y.out_size, rows_) * across(); }
  WindowView At(const Scalar& index) const;

 private:
  Dim across() const { return CeilDiv(all_.x.out_size, cols_); }

  WindowView all_;
  Dim rows_;
  Dim cols_;
};

/// For work on each channel alone: calls `body` with the image, windows and channels of each tile, in
/// parallel.
void ForChannelTiles(KernelBuilder& k, const WindowView& all,
                     const std::function<void(const Scalar&, const WindowView&, const Range&)>& body);

}  // namespace omlite::ops
