#include "omlite/ascend/hccl/reduction.h"

#include <cstring>
#include <iterator>

#include "omlite/base/narrow_float.h"

namespace omlite::hccl {
namespace {

using Parts = std::span<const std::span<const std::byte>>;

template <typename T>
auto LoadWide(const std::byte* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  if constexpr (std::is_class_v<T>) {
    return ToFloat(value);
  } else {
    return value;
  }
}

template <typename T>
T Narrowed(auto value) {
  if constexpr (std::is_class_v<T>) {
    return {EncodeNarrowFloat(DataTypeOf<T>(), value)};
  } else {
    return value;
  }
}

template <typename T>
T Combine(HcclReduceOp op, T a, T b) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  if (op == HCCL_REDUCE_SUM) return static_cast<T>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
  if (op == HCCL_REDUCE_PROD) return static_cast<T>(static_cast<Wrapping>(a) * static_cast<Wrapping>(b));
  if constexpr (std::is_floating_point_v<T>) {
    if (__builtin_isnan(b)) return b;
  }
  return (op == HCCL_REDUCE_MAX ? b > a : b < a) ? b : a;
}

template <typename T>
void ReduceAs(HcclReduceOp op, Parts parts, std::span<std::byte> result) {
  for (size_t offset = 0; offset < result.size(); offset += sizeof(T)) {
    auto total = LoadWide<T>(&parts[0][offset]);
    for (const auto part : parts.subspan(1)) total = Combine(op, total, LoadWide<T>(&part[offset]));
    const T value = Narrowed<T>(total);
    std::memcpy(&result[offset], &value, sizeof value);
  }
}

struct ElementType {
  DataType type;
  void (*reduce)(HcclReduceOp op, Parts parts, std::span<std::byte> result);
};

template <typename... T>
constexpr ElementType kTable[sizeof...(T)] = {{DataTypeOf<T>(), ReduceAs<T>}...};

/// In the order of HcclDataType.
constexpr auto& kElementTypes = kTable<int8_t, int16_t, int32_t, Float16, float, int64_t, uint64_t, uint8_t,
                                       uint16_t, uint32_t, double, BFloat16>;

}  // namespace

DataType FromHccl(HcclDataType type) {
  return static_cast<size_t>(type) < std::size(kElementTypes) ? kElementTypes[type].type
                                                              : DataType::kUndefined;
}

void Reduce(HcclReduceOp op, DataType type, Parts parts, std::span<std::byte> result) {
  for (const ElementType& element : kElementTypes)
    if (element.type == type) element.reduce(op, parts, result);
}

}  // namespace omlite::hccl
