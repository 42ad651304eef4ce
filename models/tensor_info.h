#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "omlite/base/data_type.h"

namespace omlite {

/// An input, output or state of a model: dense and row-major. The name and shape belong to the model.
struct TensorInfo {
  std::string_view name;  ///< The source model's own bytes: escape them before showing them.
  DataType dtype = DataType::kUndefined;
  std::span<const int64_t> shape;
  size_t bytes = 0;
  /// Each run decides the shape of this output, and `shape` and `bytes` are its bounds.
  bool sized_by_data = false;
};

}  // namespace omlite
