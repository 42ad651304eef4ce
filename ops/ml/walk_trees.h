#pragma once

#include <array>

#include "omlite/ops/op.h"

namespace omlite::ops {

/// Takes each row of x[N, F] down each tree, and combines the weights of the leaves that it reaches into
/// f64[N, targets]. The other inputs are the tables of backend/aicpu/classical.h. An extreme passes over
/// weights that are NaN, and is 0 if there are no others.
struct WalkTrees {
  static constexpr std::string_view kName = "WalkTrees";
  enum class Kind : uint8_t { kSum, kMax, kMin };
  static constexpr std::array<std::string_view, 3> kKinds = {"sum", "max", "min"};

  Kind kind = Kind::kSum;
  int64_t targets = 1;

  void Fields(FieldVisitor& visit) {
    visit("kind", kind, kKinds);
    visit("targets", targets);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
