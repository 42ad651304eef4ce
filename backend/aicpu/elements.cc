#include "omlite/backend/aicpu/elements.h"

#include <limits>

namespace omlite::aicpu {
namespace {

template <typename Stored, typename Wide, typename Convert>
void Read(const TensorView& tensor, Stretch stretch, Wide* values, Convert convert) {
  const auto* stored = reinterpret_cast<const Stored*>(tensor.data);
  for (int64_t i = 0; i < stretch.count; ++i)
    values[i] = convert(stored[stretch.offset + (i * stretch.stride)]);
}

template <typename Stored, typename Wide>
void Read(const TensorView& tensor, Stretch stretch, Wide* values) {
  Read<Stored>(tensor, stretch, values, [](Stored value) { return static_cast<Wide>(value); });
}

template <typename Wide, typename Convert>
void Write(const TensorView& tensor, Stretch stretch, const Wide* values, Convert convert) {
  auto* stored = reinterpret_cast<decltype(convert(Wide{}))*>(tensor.data);
  for (int64_t i = 0; i < stretch.count; ++i)
    stored[stretch.offset + (i * stretch.stride)] = convert(values[i]);
}

/// The common case of Read and Write, in fixed groups that the compiler can vectorize.
template <typename From, typename To>
void ConvertDense(const From* from, To* to, int64_t count) {
  constexpr int64_t kGroup = 8;
  int64_t done = 0;
  for (; done + kGroup <= count; done += kGroup) {
    for (int64_t i = 0; i < kGroup; ++i) to[done + i] = static_cast<To>(from[done + i]);
  }
  for (; done < count; ++done) to[done] = static_cast<To>(from[done]);
}

bool IsDenseF32(const TensorView& tensor, const Stretch& stretch) {
  return tensor.dtype == DataType::kF32 && stretch.stride == 1;
}
float* F32At(const TensorView& tensor, int64_t offset) {
  return reinterpret_cast<float*>(tensor.data) + offset;
}

/// Integers keep their low bits. Floats are clamped, and NaN gives 0.
template <typename Integer, typename Wide>
Integer ToInteger(Wide value) {
  if constexpr (std::is_floating_point_v<Wide>) {
    using Limits = std::numeric_limits<Integer>;
    if (IsNan(value)) return 0;
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
  }
  return static_cast<Integer>(value);
}

void LoadFloats(const TensorView& tensor, const Stretch& stretch, double* values) {
  if (IsDenseF32(tensor, stretch)) return ConvertDense(F32At(tensor, stretch.offset), values, stretch.count);
  const auto decode = [&](uint16_t bits) { return DecodeNarrowFloat(tensor.dtype, bits); };
  switch (tensor.dtype) {
    case DataType::kF32:
      return Read<float>(tensor, stretch, values);
    case DataType::kF64:
      return Read<double>(tensor, stretch, values);
    case DataType::kF16:
    case DataType::kBf16:
      return Read<uint16_t>(tensor, stretch, values, decode);
    default:
      return Read<uint8_t>(tensor, stretch, values, decode);
  }
}

/// Integers of 8 bits or fewer, extended to a byte.
template <typename Wide>
void StoreSmallIntegers(const TensorView& tensor, const Stretch& stretch, const Wide* values) {
  const int mask = (1 << BitsOf(tensor.dtype)) - 1;
  const int sign = IsSignedInteger(tensor.dtype) ? (mask + 1) / 2 : 0;
  Write(tensor, stretch, values,
        [=](Wide x) { return static_cast<uint8_t>(((ToInteger<int32_t>(x) & mask) ^ sign) - sign); });
}

}  // namespace

template <typename Wide>
void Load(const TensorView& tensor, const Stretch& stretch, Wide* values) {
  using enum DataType;
  switch (tensor.dtype) {
    case kBool:
      return Read<uint8_t>(tensor, stretch, values, [](uint8_t x) { return x != 0 ? 1 : 0; });
    case kU2:
    case kU4:
    case kU8:
      return Read<uint8_t>(tensor, stretch, values);
    case kI2:
    case kI4:
    case kI8:
      return Read<int8_t>(tensor, stretch, values);
    case kU16:
      return Read<uint16_t>(tensor, stretch, values);
    case kI16:
      return Read<int16_t>(tensor, stretch, values);
    case kU32:
      return Read<uint32_t>(tensor, stretch, values);
    case kI32:
      return Read<int32_t>(tensor, stretch, values);
    case kU64:
      return Read<uint64_t>(tensor, stretch, values);
    case kI64:
      return Read<int64_t>(tensor, stretch, values);
    default:
      if constexpr (std::is_floating_point_v<Wide>) return LoadFloats(tensor, stretch, values);
      __builtin_trap();
  }
}

template <typename Wide>
void Store(const TensorView& tensor, const Stretch& stretch, const Wide* values, CastRules rules) {
  using enum DataType;
  if (IsDenseF32(tensor, stretch)) return ConvertDense(values, F32At(tensor, stretch.offset), stretch.count);
  const auto write = [&](auto convert) { Write(tensor, stretch, values, convert); };
  const auto encode = [&](Wide x) { return EncodeNarrowFloat(tensor.dtype, static_cast<double>(x), rules); };
  switch (tensor.dtype) {
    case kF32:
      return write([](Wide x) { return static_cast<float>(x); });
    case kF64:
      return write([](Wide x) { return static_cast<double>(x); });
    case kF16:
    case kBf16:
      return write(encode);
    case kBool:
      return write([](Wide x) { return static_cast<uint8_t>(x != 0); });
    case kU16:
    case kI16:
      return write([](Wide x) { return static_cast<uint16_t>(ToInteger<int32_t>(x)); });
    case kU32:
      return write([](Wide x) { return ToInteger<uint32_t>(x); });
    case kI32:
      return write([](Wide x) { return ToInteger<int32_t>(x); });
    case kU64:
      return write([](Wide x) { return ToInteger<uint64_t>(x); });
    case kI64:
      return write([](Wide x) { return ToInteger<int64_t>(x); });
    default:
      if (IsInteger(tensor.dtype)) return StoreSmallIntegers(tensor, stretch, values);
      return write([&](Wide x) { return static_cast<uint8_t>(encode(x)); });
  }
}

template void Load(const TensorView&, const Stretch&, double*);
template void Load(const TensorView&, const Stretch&, int64_t*);
template void Load(const TensorView&, const Stretch&, uint64_t*);
template void Store(const TensorView&, const Stretch&, const double*, CastRules);
template void Store(const TensorView&, const Stretch&, const int64_t*, CastRules);
template void Store(const TensorView&, const Stretch&, const uint64_t*, CastRules);

}  // namespace omlite::aicpu
