#include "omlite/backend/aicpu/elements.h"

#include <limits>
#include "omlite/backend/aicpu/lanes.h"

namespace omlite::aicpu {
namespace {

template <typename Stored, typename Wide, typename Convert>
void Read(const TensorView& tensor, Stretch stretch, Wide* values, Convert convert) {
  const auto* stored = reinterpret_cast<const Stored*>(tensor.data);
  for (int64_t i = 0; i < stretch.count; ++i)
    values[i] = convert(stored[stretch.offset + (i * stretch.stride)]);
}

template <typename From, typename To>
void ConvertDense(const From* from, To* to, int64_t count) {
  constexpr int64_t kGroup = std::max<int64_t>(8, 32 / sizeof(From));
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): an i8 is a number.
  ForEachLane<kGroup>(count, [=](int64_t i) { to[i] = static_cast<To>(from[i]); });
}

template <typename Stored, typename Wide>
void Read(const TensorView& tensor, Stretch stretch, Wide* values) {
  if constexpr (std::is_integral_v<Stored> == std::is_integral_v<Wide>) {
    if (stretch.stride == 1 && stretch.count > 1) {
      return Vectorized<ConvertDense<Stored, Wide>>(ElementsOf<Stored>(tensor) + stretch.offset, values,
                                                    stretch.count);
    }
  }
  Read<Stored>(tensor, stretch, values, [](Stored value) { return static_cast<Wide>(value); });
}

template <typename Wide, typename Convert>
void Write(const TensorView& tensor, Stretch stretch, const Wide* values, Convert convert) {
  auto* stored = reinterpret_cast<decltype(convert(Wide{}))*>(tensor.data);
  for (int64_t i = 0; i < stretch.count; ++i)
    stored[stretch.offset + (i * stretch.stride)] = convert(values[i]);
}

/// Stores a dense stretch of a common type with a vectorized loop, and says whether it did.
template <typename Wide>
bool StoreDense(const TensorView& tensor, const Stretch& stretch, const Wide* values) {
  const auto as = [&]<typename Stored>(Stored) {
    if (tensor.dtype != DataTypeOf<Stored>()) return false;
    Vectorized<ConvertDense<Wide, Stored>>(values, ElementsOf<Stored>(tensor) + stretch.offset,
                                           stretch.count);
    return true;
  };
  if (stretch.stride != 1) return false;
  if constexpr (std::is_integral_v<Wide>) {
    return as(int64_t{}) || as(int32_t{});
  } else {
    return as(float{}) || as(double{});
  }
}

template <typename Bits>
void CopyBits(Bits* to, int64_t to_stride, const Bits* from, int64_t from_stride, int64_t count) {
  constexpr int64_t kGroup = 32 / sizeof(Bits);
  if (to_stride == 1 && from_stride == 0)
    return ForEachLane<kGroup>(count, [to, value = *from](int64_t i) { to[i] = value; });
  if (to_stride == 1 && from_stride == -1)
    return ForEachLane<kGroup>(count, [=](int64_t i) { to[i] = from[-i]; });
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
}

void LoadFloats(const TensorView& tensor, const Stretch& stretch, double* values) {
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
  if (StoreDense(tensor, stretch, values)) return;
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

void CopyLine(int64_t size, std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
              int64_t count) {
  if (count == 0) return;
  WithBitsType(size, [&]<typename Bits>(Bits) {
    Vectorized<CopyBits<Bits>>(reinterpret_cast<Bits*>(to), to_stride, reinterpret_cast<const Bits*>(from),
                               from_stride, count);
  });
}

template void Load(const TensorView&, const Stretch&, double*);
template void Load(const TensorView&, const Stretch&, int64_t*);
template void Load(const TensorView&, const Stretch&, uint64_t*);
template void Store(const TensorView&, const Stretch&, const double*, CastRules);
template void Store(const TensorView&, const Stretch&, const int64_t*, CastRules);
template void Store(const TensorView&, const Stretch&, const uint64_t*, CastRules);

}  // namespace omlite::aicpu
