#pragma once

// The Vector unit computes in f32. These bring tiles of narrower types to it and back.

#include <functional>

#include "omlite/ops/builder/kernel_builder.h"
#include "omlite/ops/builder/window_view.h"

namespace omlite::ops {

inline bool IsHalf(DataType type) { return type == DataType::kF16 || type == DataType::kBf16; }
inline bool IsByte(DataType type) { return type == DataType::kI8 || type == DataType::kU8; }

/// `source` in f32: itself, or a temporary. The Vector unit must be able to read it.
Tile Widened(KernelBuilder& k, const Tile& source);
/// Rounds f32 to nearest even. Integers saturate.
void Narrow(KernelBuilder& k, const Tile& dst, const Tile& source);
/// As Write, but `body` gets a tile of f32, which is rounded once afterwards if `target` is narrower.
void WriteFloats(KernelBuilder& k, const Tile& target, const std::function<void(const Tile&)>& body);

/// For profiles that work in place: a temporary with the elements of `image`, less `zero_point`, as f32. With
/// `windows` it holds only the pixels that those touch, and they are changed to refer to it.
Tile WidenedImage(KernelBuilder& k, const Tile& image, int64_t zero_point, WindowView* windows);

/// A constant of any number type as f32.
Tensor AsFloats(const Tensor& tensor);

}  // namespace omlite::ops
