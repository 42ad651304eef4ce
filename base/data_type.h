#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "omlite/base/export.h"

namespace omlite {

/// Element types, numbered as in ONNX. In memory, a type narrower than a byte takes one byte for each
/// element: integers are sign- or zero-extended, and a float sits in the low bits.
enum class DataType : uint8_t {
  kUndefined = 0,
  kF32 = 1,
  kU8 = 2,
  kI8 = 3,
  kU16 = 4,
  kI16 = 5,
  kI32 = 6,
  kI64 = 7,
  kBool = 9,
  kF16 = 10,
  kF64 = 11,
  kU32 = 12,
  kU64 = 13,
  kBf16 = 16,
  kF8E4M3Fn = 17,
  kF8E4M3Fnuz = 18,
  kF8E5M2 = 19,
  kF8E5M2Fnuz = 20,
  kU4 = 21,
  kI4 = 22,
  kF4E2M1 = 23,
  kF8E8M0 = 24,
  kU2 = 25,
  kI2 = 26,
  kF6E2M3 = 27,
  kF6E3M2 = 28,
};

/// The type with this ONNX number, if omlite has it.
OMLITE_API std::optional<DataType> DataTypeFromNumber(int64_t number);
/// The type that Name() calls `name`.
OMLITE_API std::optional<DataType> DataTypeFromName(std::string_view name);

/// "f32", "i64", "bool"... The text is static.
OMLITE_API const char* Name(DataType type);
/// Bytes that an element takes in memory; 0 for kUndefined.
OMLITE_API int64_t SizeOf(DataType type);
/// Bits that carry an element's value.
OMLITE_API int BitsOf(DataType type);
OMLITE_API bool IsFloat(DataType type);
OMLITE_API bool IsSignedInteger(DataType type);
OMLITE_API bool IsUnsignedInteger(DataType type);
inline bool IsInteger(DataType type) { return IsSignedInteger(type) || IsUnsignedInteger(type); }

/// The bits of an IEEE half-precision number.
struct Float16 {
  uint16_t bits;
};

/// The bits of a bfloat16 number.
struct BFloat16 {
  uint16_t bits;
};

/// The DataType of a C++ element type.
template <typename Element>
consteval DataType DataTypeOf() {
  using T = std::remove_cv_t<Element>;
  using enum DataType;
  if constexpr (std::is_same_v<T, float>) {
    return kF32;
  } else if constexpr (std::is_same_v<T, double>) {
    return kF64;
  } else if constexpr (std::is_same_v<T, Float16>) {
    return kF16;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return kBf16;
  } else if constexpr (std::is_same_v<T, bool>) {
    return kBool;
  } else {
    static_assert(std::is_integral_v<T>, "not an element type");
    constexpr DataType kBySize[2][4] = {{kU8, kU16, kU32, kU64}, {kI8, kI16, kI32, kI64}};
    return kBySize[std::is_signed_v<T> ? 1 : 0][__builtin_ctz(sizeof(T))];
  }
}

}  // namespace omlite
