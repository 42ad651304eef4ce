#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// (x - mean) / sqrt(variance + epsilon) * scale + bias along the last axis of x[..., C], with scale[C] and
/// bias[C].
struct LayerNorm {
  static constexpr std::string_view kName = "LayerNorm";
  float epsilon = 1e-5F;

  void Fields(FieldVisitor& visit) { visit("epsilon", epsilon); }
  Result<Types> Infer(const Types& inputs) const;
  CpuCall OnCpu(const Types& inputs) const;

  Status RunsOnCore(const Signature& use) const;
  bool Accepts(const Signature& use, size_t operand, const Layout& layout) const;
  bool MayOverwrite(const Signature& use, size_t input) const;
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
