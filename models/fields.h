#pragma once

// Reading the fields of a FlatBuffer that has passed its verifier.

#include <omlite_schema_generated.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "omlite/base/result.h"
#include "omlite/base/sizes.h"
#include "omlite/models/tensor_info.h"

namespace omlite::om {

inline std::string_view TextOf(const flatbuffers::String* text) {
  return text == nullptr ? std::string_view() : std::string_view(text->c_str(), text->size());
}

/// The verifier checks only that a vector's length is aligned, not its elements.
template <typename T>
Status CheckAligned(const flatbuffers::Vector<T>& vector) {
  if (vector.size() == 0 ||
      reinterpret_cast<uintptr_t>(vector.Data()) % alignof(std::remove_pointer_t<T>) == 0)
    return Ok();
  return Errorf(Code::kDamagedFile, "a list is misaligned");
}

template <typename T>
Result<std::span<const T>> NumbersOf(const flatbuffers::Vector<T>* vector) {
  if (vector == nullptr || vector->size() == 0) return std::span<const T>();
  OMLITE_TRY(CheckAligned(*vector));
  return std::span<const T>(vector->data(), vector->size());
}

/// The type, shape and size of a Tensor, Port or State.
template <typename Table>
Result<TensorInfo> TypeOf(const Table& table) {
  OMLITE_ASSIGN(const auto shape, NumbersOf(table.shape()));
  const DataType dtype = DataTypeFromNumber(table.dtype()).value_or(DataType::kUndefined);
  const std::optional<int64_t> bytes = CheckedBytes(dtype, shape);
  if (!bytes) return Errorf(Code::kDamagedFile, "a tensor has an unknown type or an impossible shape");
  return TensorInfo{
      .dtype = dtype, .shape = shape, .bytes = static_cast<size_t>(*bytes), .least_shape = shape};
}

/// Whether the range is aligned and inside a region of `limit` bytes, where 0 <= `limit`.
inline bool Fits(int64_t offset, int64_t bytes, int64_t limit, int64_t alignment) {
  return offset >= 0 && bytes >= 0 && offset <= limit && bytes <= limit - offset && offset % alignment == 0;
}

/// `status` with "`what` `index`: " before its message.
inline Status Within(const char* what, size_t index, const Status& status) {
  return status ? Ok() : Errorf(status.code(), "%s %zu: %s", what, index, status.message());
}

}  // namespace omlite::om
