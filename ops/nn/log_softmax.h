#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// The logarithm of the softmax along the last axis of f32. Made only where it runs on the AI Core.
struct LogSoftmax {
  static constexpr std::string_view kName = "LogSoftmax";

  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  bool Accepts(const Usage& use, size_t operand, const Layout& layout) const;
  static bool MayOverwrite(const Usage& /*use*/, size_t /*input*/) { return true; }
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
