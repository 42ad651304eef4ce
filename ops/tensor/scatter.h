#pragma once

#include <array>

#include "omlite/ops/op.h"

namespace omlite::ops {

/// data and i32 or i64 indices of the same rank give, for each index, the element at the index's own
/// position with the index in place of `axis`. Indices are as Gather's.
struct GatherElements {
  static constexpr std::string_view kName = "GatherElements";
  int64_t axis = 0;  ///< Not negative.

  void Fields(FieldVisitor& visit) { visit("axis", axis); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

/// The reverse: data, indices and updates give data with the updates put in, in row-major order. The indices
/// broadcast to the updates' shape.
struct ScatterElements {
  static constexpr std::string_view kName = "ScatterElements";
  enum class Kind : uint8_t { kReplace, kSum, kProduct, kMax, kMin };
  static constexpr std::array<std::string_view, 5> kKinds = {"replace", "sum", "product", "max", "min"};

  int64_t axis = 0;  ///< Not negative.
  Kind kind = Kind::kReplace;

  void Fields(FieldVisitor& visit) {
    visit("axis", axis);
    visit("kind", kind, kKinds);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
