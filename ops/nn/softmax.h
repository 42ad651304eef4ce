#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// Softmax along the last axis.
struct Softmax {
  static constexpr std::string_view kName = "Softmax";

  Result<Types> Infer(const Types& inputs) const;
  CpuCall OnCpu(const Types& inputs) const;

  Status RunsOnCore(const Signature& use) const;
  bool Accepts(const Signature& use, size_t operand, const Layout& layout) const;
  bool MayOverwrite(const Signature& use, size_t input) const;
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
