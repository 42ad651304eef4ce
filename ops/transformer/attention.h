#pragma once

#include "omlite/ops/math/expression.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// MatMul(Softmax(MatMul(q, keys)), values) as one kernel, in which the scores never reach global memory. The
/// inputs are those of the first MatMul, its epilogue's included, then the values. Made only where it runs on
/// the AI Core.
struct Attention {
  static constexpr std::string_view kName = "Attention";
  Expression epilogue;  ///< The first MatMul's: scale and mask.
  /// A row whose softmax is NaN, as when all of it is masked, gives zeros.
  bool guarded = false;

  void Fields(FieldVisitor& visit) {
    visit("epilogue", epilogue);
    visit("guarded", guarded);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Dim Macs(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  bool Accepts(const Usage& use, size_t operand, const Layout& layout) const;
  void Emit(KernelBuilder& k) const;

  /// The type of the scores.
  Result<ValueTypes> InferScores(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
