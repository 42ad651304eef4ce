#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// Softmax along the last axis.
struct Softmax {
  static constexpr std::string_view kName = "Softmax";

  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  bool Accepts(const Usage& use, size_t operand, const Layout& layout) const;
  bool MayOverwrite(const Usage& use, size_t input) const;
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
