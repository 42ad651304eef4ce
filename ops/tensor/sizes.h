#pragma once

// Operators that carry sizes to data, and data to sizes.

#include "omlite/ops/op.h"

namespace omlite::ops {

/// i64[count]: 0, 1, 2... It has no inputs.
struct Iota {
  static constexpr std::string_view kName = "Iota";
  Dim count;

  void Fields(FieldVisitor& visit) { visit("count", count); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  static CpuCall OnCpu(const ValueTypes& /*inputs*/) { return {aicpu::KernelId::kIota}; }
};

/// i64[n]: the values of n sizes. It has no inputs.
struct SizeValues {
  static constexpr std::string_view kName = "SizeValues";
  Dims sizes;

  void Fields(FieldVisitor& visit) { visit("sizes", sizes); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& /*inputs*/) const { return {aicpu::KernelId::kNumbers, sizes}; }
};

/// Gives `variable`, which is from data, the value of its input i64[], and fails the run outside its range.
/// It has no results: what uses the variable, in its own graph or a body inside that, runs after it. One node
/// defines each.
struct Size {
  static constexpr std::string_view kName = "Size";
  Dim variable;

  void Fields(FieldVisitor& visit) { visit("variable", variable); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
