#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// data[outer..., n, inner...] and i32 or i64 indices give [outer..., indices..., inner...]. A negative index
/// counts from the end, and one out of range fails the run.
struct Gather {
  static constexpr std::string_view kName = "Gather";
  int64_t axis = 0;  ///< Not negative.

  void Fields(FieldVisitor& visit) { visit("axis", axis); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  bool Accepts(const Usage& use, size_t operand, const Layout& layout) const;
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
