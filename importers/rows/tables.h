#pragma once

// Constants that the importer computes element by element.

#include <vector>

#include "omlite/importers/builder.h"

namespace omlite::importer {

/// Zeros for each element of `shape`. Refuses a shape past the limit on computed constants.
inline std::vector<double> BlankTable(const Shape& shape) {
  CheckComputable({DataType::kF64, shape});
  return std::vector<double>(Product(shape));
}

inline Value TableConstant(Builder& b, DataType type, const Shape& shape, const std::vector<double>& values) {
  return b.Constant(Converted(Tensor::Of(shape, values), type));
}

/// A constant whose element at row-major position i is `element(i)`.
template <typename Element>
Value Tabulate(Builder& b, DataType type, const Shape& shape, const Element& element) {
  std::vector<double> values = BlankTable(shape);
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = element(i);
  return TableConstant(b, type, shape, values);
}

}  // namespace omlite::importer
