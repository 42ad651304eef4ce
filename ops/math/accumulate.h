#pragma once

#include <array>

#include "omlite/ops/op.h"

namespace omlite::ops {

/// Running totals along `axis`; each includes its own element.
struct Accumulate {
  static constexpr std::string_view kName = "Accumulate";
  enum class Kind : uint8_t { kSum, kProduct };
  static constexpr std::array<std::string_view, 2> kKinds = {"sum", "product"};

  Kind kind = Kind::kSum;
  int64_t axis = 0;  ///< Not negative.

  void Fields(FieldVisitor& visit) {
    visit("kind", kind, kKinds);
    visit("axis", axis);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
