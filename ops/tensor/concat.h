#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// The inputs joined along `axis`, which is not negative. The partition has each part written in its place,
/// by its producer or by a Copy.
struct Concat {
  static constexpr std::string_view kName = "Concat";
  int64_t axis = 0;

  void Fields(FieldVisitor& visit) { visit("axis", axis); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
