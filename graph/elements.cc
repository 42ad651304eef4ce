#include "omlite/graph/elements.h"

#include <algorithm>
#include <cstring>

#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/tensor/views.h"

namespace omlite {

Tensor CastTo(const Tensor& tensor, DataType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  return ops::Op(ops::Elementwise{ops::Function::kCast, dtype, {.saturate = false}})
      .Evaluate({tensor})
      ->front();
}

Tensor ElementAt(const Tensor& tensor, int64_t index) {
  Tensor element({tensor.dtype(), {}});
  const int64_t size = SizeOf(tensor.dtype());
  std::ranges::copy(tensor.bytes().subspan(index * size, size), element.mutable_bytes().begin());
  return element;
}

Tensor Repeat(const Tensor& scalar, const Shape& shape) {
  Tensor result({scalar.dtype(), shape});
  const std::span<std::byte> bytes = result.mutable_bytes();
  for (auto next = bytes.begin(); next != bytes.end();) next = std::ranges::copy(scalar.bytes(), next).out;
  return result;
}

bool IsUniform(const Tensor& tensor) {
  const std::span<const std::byte> bytes = tensor.bytes();
  const int64_t size = SizeOf(tensor.dtype());
  return !bytes.empty() && std::memcmp(bytes.data(), bytes.data() + size, bytes.size() - size) == 0;
}

bool AreTransposes(const Tensor& a, const Tensor& b) {
  if (a.type().rank() != 2 || b.type() != TensorType{a.dtype(), {a.shape()[1], a.shape()[0]}}) return false;
  // Most that differ do so at once.
  const int64_t size = SizeOf(a.dtype());
  for (int64_t col = 0; a.shape()[0] > 0 && col < a.shape()[1]; ++col) {
    if (!std::ranges::equal(a.bytes().subspan(col * size, size),
                            b.bytes().subspan(col * a.shape()[0] * size, size)))
      return false;
  }
  const Result<ops::Tensors> transposed = ops::Op(ops::Transpose{{1, 0}}).Evaluate({a});
  return transposed && transposed->front() == b;
}

}  // namespace omlite
