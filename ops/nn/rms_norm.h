#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// x / sqrt(mean(x * x) + epsilon) along the last axis of f32, times a second input, if there is one, with an
/// element for each place on that axis. Made only where it runs on the AI Core.
struct RmsNorm {
  static constexpr std::string_view kName = "RmsNorm";
  float epsilon = 1e-5F;

  void Fields(FieldVisitor& visit) { visit("epsilon", epsilon); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  bool Accepts(const Usage& use, size_t operand, const Layout& layout) const;
  static bool MayOverwrite(const Usage& /*use*/, size_t input) { return input == 0; }
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
