#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// Greedy non-maximum suppression, for each sample and class. boxes f32[B, N, 4] as two opposite corners,
/// scores f32[B, C, N], the most boxes to keep i64[], the overlap f32[] above which a box is dropped and,
/// optionally, the score f32[] that a box must exceed give: (sample, class, box) triples
/// i64[B * C * per_class, 3], their count i64[], and scratch memory. A box whose score is NaN is never kept.
struct SuppressBoxes {
  static constexpr std::string_view kName = "SuppressBoxes";
  Dim per_class = 0;  ///< No more are kept, whatever the input says.

  void Fields(FieldVisitor& visit) { visit("per_class", per_class); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
