#pragma once

#include "omlite/ops/builder/packed_weights.h"
#include "omlite/ops/math/expression.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// a[..., M, K] x b[..., K, N], both of rank 2 or more, with the leading axes broadcast. They have
/// one type, which is the product's, except that any two 8-bit integer types give i32.
struct MatMul {
  static constexpr std::string_view kName = "MatMul";
  /// Applied to the product, its input 0. Its other inputs follow a and b, and broadcast to the product's
  /// shape. It has steps only where the operator runs on the AI Core.
  Expression epilogue;
  int64_t zero_point = 0;  ///< Subtracted from a, which must then be an 8-bit integer that can hold it.
  /// Whether the model allows a to be rounded to 8 bits, with a scale for each block of packed weights.
  bool may_round = false;
  Packing packing;  ///< Of a constant b. Only where the operator runs on the AI Core.

  void Fields(FieldVisitor& visit) {
    visit("epilogue", epilogue);
    visit("zero_point", zero_point);
    visit("may_round", may_round);
    packing.Fields(visit);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Dim Macs(const ValueTypes& inputs) const;
  std::optional<CpuCall> OnCpu(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const;

  Status RunsOnCore(const Usage& use) const;
  bool Accepts(const Usage& use, size_t operand, const Layout& layout) const;
  bool MayOverwrite(const Usage& use, size_t input) const;
  void Emit(KernelBuilder& k) const;
};

}  // namespace omlite::ops
