#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// The i64 positions of the `k` largest or smallest elements along `axis`, best first. Of equal elements
/// the earlier comes first, and NaN is larger than any number.
struct TopK {
  static constexpr std::string_view kName = "TopK";
  int64_t axis = 0;  ///< Not negative.
  Dim k = 1;
  bool largest = true;

  void Fields(FieldVisitor& visit) {
    visit("axis", axis);
    visit("k", k);
    visit("largest", largest);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
