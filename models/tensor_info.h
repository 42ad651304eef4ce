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
  /// The least size of each axis. Where it is below the model's `shape`, the axis is open.
  std::span<const int64_t> least_shape;
};

/// A size that the model leaves open, with the range that it was converted for.
struct DimensionInfo {
  std::string_view name;  ///< The source model's own bytes, or "INPUT:AXIS" where it gives none.
  int64_t low = 0;
  int64_t high = 0;
  bool from_data = false;  ///< A run decides it, and no input's shape.
  /// Whether converting with another flag could move that end. Otherwise the model allows no more.
  bool low_is_chosen = false;
  bool high_is_chosen = false;
};

}  // namespace omlite
