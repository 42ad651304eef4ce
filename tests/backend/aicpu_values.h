#pragma once

// Seeded tensors for calling AI CPU kernels directly.

#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernel.h"
#include "omlite/tests/support/check.h"

namespace omlite::aicpu {

using Longs64 = std::vector<int64_t>;

/// Owns exactly its elements' bytes, so that a sanitizer sees any access past them.
struct Array {
  Array(DataType type, Longs64 sizes)
      : dtype(type), shape(std::move(sizes)), bytes(Product(shape) * SizeOf(type), std::byte{0x5A}) {}

  int64_t count() const { return Product(shape); }
  TensorView view() const { return {dtype, shape, const_cast<std::byte*>(bytes.data())}; }
  int64_t Integer(int64_t at) const { return LoadOne<int64_t>(view(), at); }
  double Real(int64_t at) const { return LoadOne<double>(view(), at); }
  template <typename Wide>
  void Set(int64_t at, Wide value) {
    StoreOne(view(), at, value);
  }

  Longs64 Integers() const {
    Longs64 all(count());
    for (int64_t i = 0; i < count(); ++i) all[i] = Integer(i);
    return all;
  }

  DataType dtype;
  Longs64 shape;
  std::vector<std::byte> bytes;
};

/// Whole numbers from `low` up to `end`, times `step` if the type is a float.
inline Array Drawn(DataType type, Longs64 shape, int64_t low, int64_t end, std::mt19937_64& random,
                   double step = 1) {
  Array x(type, std::move(shape));
  for (int64_t i = 0; i < x.count(); ++i) {
    const int64_t value = low + static_cast<int64_t>(random() % (end - low));
    IsFloat(type) ? x.Set(i, static_cast<double>(value) * step) : x.Set(i, value);
  }
  return x;
}

/// Small numbers with many ties, mixed with the type's extremes, NaN, both zeros and numbers of any size.
inline Array Awkward(DataType type, Longs64 shape, std::mt19937_64& random) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double reals[] = {NAN, -NAN, kInfinity, -kInfinity, -0.0, 0.0, 1e-42, 1 + 0x1p-52, 0x1p31, -0x1p63};
  const int64_t integers[] = {INT64_MIN, INT64_MAX, INT32_MIN, INT32_MAX, -128, 127, 1 << 30};
  Array x = Drawn(type, std::move(shape), -4, 5, random);
  for (int64_t i = 0; i < x.count(); ++i) {
    const auto choice = random() % 8;
    const int64_t any = static_cast<int64_t>(random()) >> (random() % 64);
    if (choice > 2) continue;
    if (IsFloat(type)) {
      x.Set(i, choice == 0 ? reals[random() % std::size(reals)] : static_cast<double>(any) / 7);
    } else {
      x.Set(i, choice == 0 ? integers[random() % std::size(integers)] : any);
    }
  }
  return x;
}

inline Status RunKernel(KernelId id, const std::vector<const Array*>& inputs,
                        const std::vector<Array*>& outputs, const Longs64& ints,
                        const std::vector<double>& floats = {}) {
  std::vector<TensorView> views;
  views.reserve(inputs.size() + outputs.size());
  for (const Array* input : inputs) views.push_back(input->view());
  for (const Array* output : outputs) views.push_back(output->view());
  const std::span<const TensorView> all = views;
  const Call call{all.first(inputs.size()), all.last(outputs.size()), ints, floats};
  test::Must(FindKernel(id)->check(call));
  return FindKernel(id)->run(call);
}

/// The first element that differs, or -1. All NaNs are alike, but the two zeros are not.
inline int64_t FirstDifference(const Array& a, const Array& b) {
  const int64_t size = SizeOf(a.dtype);
  for (int64_t i = 0; i < a.count(); ++i) {
    if (std::memcmp(&a.bytes[i * size], &b.bytes[i * size], size) == 0) continue;
    if (!std::isnan(a.Real(i)) || !std::isnan(b.Real(i))) return i;
  }
  return -1;
}

/// The offset in a tensor of `shape` that position `at` of `whole` reads when it is broadcast.
inline int64_t BroadcastOffset(const Longs64& shape, const Longs64& whole, int64_t at) {
  int64_t offset = 0;
  int64_t stride = 1;
  for (size_t back = 1; back <= shape.size(); ++back) {
    const int64_t size = shape[shape.size() - back];
    offset += at % whole[whole.size() - back] % size * stride;
    at /= whole[whole.size() - back];
    stride *= size;
  }
  return offset;
}

}  // namespace omlite::aicpu
