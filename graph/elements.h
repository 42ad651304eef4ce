#pragma once

// Reading and making constants of any element type.

#include <cstdint>

#include "omlite/base/tensor.h"

namespace omlite {

/// Converted as by a Cast that does not saturate.
Tensor CastTo(const Tensor& tensor, DataType dtype);
/// One element, as a scalar.
Tensor ElementAt(const Tensor& tensor, int64_t index);
/// `scalar` repeated to `shape`, which must be valid for its type.
Tensor Repeat(const Tensor& scalar, const Shape& shape);
/// Whether there are elements, and all have the same bits.
bool IsUniform(const Tensor& tensor);
/// Whether both are matrices, and one has the bits of the other's transpose.
bool AreTransposes(const Tensor& a, const Tensor& b);

}  // namespace omlite
