#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// (x - mean) / sqrt(variance + epsilon) * scale + bias along the last axis of x[..., C], with scale[C] and
/// bias[C].
struct LayerNorm {
  static constexpr std::string_view kName = "LayerNorm";
  float epsilon = 1e-5F;

  void Fields(FieldVisitor& visit) { visit("epsilon", epsilon); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  bool Accepts(const Usage& use, size_t operand, const Layout& layout) const;
  bool MayOverwrite(const Usage& use, size_t input) const;
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
