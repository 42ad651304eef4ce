#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// For each pair of classes i < j in order, the probability of i if it is one of the two: f32[N, pairs].
/// Gives the classes' probabilities f32[N, classes] as libsvm does, and scratch memory.
struct CouplePairs {
  static constexpr std::string_view kName = "CouplePairs";
  int64_t classes = 2;

  void Fields(FieldVisitor& visit) { visit("classes", classes); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
