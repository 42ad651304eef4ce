#include "omlite/graph/elements.h"

#include <algorithm>
#include <cstring>

#include "omlite/ops/math/elementwise.h"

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

}  // namespace omlite
